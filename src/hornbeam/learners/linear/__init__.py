"""Learning linear models."""
