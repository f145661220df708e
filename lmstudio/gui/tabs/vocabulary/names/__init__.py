"""Who is in the text."""
