"""Which documents are alike."""
