"""A recurrent network whose cell is equations that the user typed. Start at `network.py`."""
