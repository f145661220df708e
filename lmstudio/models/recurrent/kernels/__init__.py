"""Faster ways to compute on a CPU what torch's own layers compute. The tests compare the two."""
