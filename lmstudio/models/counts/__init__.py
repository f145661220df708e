"""N-gram models, which only count."""
