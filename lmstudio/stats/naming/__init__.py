"""Telling names from other words, with nothing to download."""
