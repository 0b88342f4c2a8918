"""Walking trees, for predictions, importances and Shapley values."""
