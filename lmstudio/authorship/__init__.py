"""Who wrote a text: by Cosine Delta, or by a model for each candidate."""
