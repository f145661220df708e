"""One step of a recurrent cell as a diagram, made from its equations."""
