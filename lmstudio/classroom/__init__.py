"""Handing an assignment out, handing work in, and marking it."""
