"""Choosing a model and its settings, and scoring that choice honestly."""
