"""Ranking columns, searching splits, and growing and pruning trees."""
