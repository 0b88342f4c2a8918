"""Plots and the offline HTML report."""
