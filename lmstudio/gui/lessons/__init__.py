"""The lessons in the window: the panel, and what its button does to the tabs."""
