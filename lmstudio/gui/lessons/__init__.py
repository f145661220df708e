"""Worksheets and lessons in the window: the student's panel, and the teacher's editor."""
