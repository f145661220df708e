"""The language models: a folder to each family, and `families.py` to list them."""
