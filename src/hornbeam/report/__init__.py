"""Plots and the offline HTML report."""

from hornbeam.report.page import view, write_report
from hornbeam.report.plots import figures

__all__ = ["figures", "view", "write_report"]
