"""What is known about each document: its author, its year, its chapter. Start at `field.py`."""
