"""A network and a count model of the same text, as one model."""
