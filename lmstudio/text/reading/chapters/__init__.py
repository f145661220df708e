"""Finding the chapters of a book. Start at `finding.py`."""
