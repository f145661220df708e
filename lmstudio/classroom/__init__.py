"""One file that hands an assignment out, and one that hands it in."""
