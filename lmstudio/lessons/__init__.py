"""Worksheets, of which the lessons are the built-in ones: their data, runs and arithmetic."""
