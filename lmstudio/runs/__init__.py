"""Run folders, model files, and the one entry point that trains and records."""
