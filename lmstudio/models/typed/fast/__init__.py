"""A faster way to compute what the equations say. The tests compare the two."""
