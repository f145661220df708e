"""From files to token ids: read, clean, tokenize, number and split."""
