"""A network, a count model of the same text and a memory of what was just read, as one model."""
