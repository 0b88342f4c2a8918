"""From a table to a dataset, its folds, and a fitted model."""
