"""The Vocabulary tab."""
