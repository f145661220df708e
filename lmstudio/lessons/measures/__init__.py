"""What a number can be checked against. Every file here is loaded; see `evidence.measure`."""
