"""Scores from rows that a model did not learn from."""
