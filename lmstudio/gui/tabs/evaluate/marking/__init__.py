"""A class's handed-in work: all of it at a glance, by question, and by student."""
