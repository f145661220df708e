"""The lessons, for the window's panel and for docs/lessons.md alike."""
