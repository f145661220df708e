"""Word statistics of a corpus."""
