"""A recurrent cell as equations, which are data and never run as Python. Start at `tree.py`."""
