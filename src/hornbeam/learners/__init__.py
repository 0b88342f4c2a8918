"""Settings and a matrix in, a predictor out."""
