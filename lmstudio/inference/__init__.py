"""Using a model: score, sample, compare and inspect."""
