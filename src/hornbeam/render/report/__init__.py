"""Plots and the offline HTML report."""

from hornbeam.render.report.page import view, write_report
from hornbeam.render.report.plots import figures

__all__ = ["figures", "view", "write_report"]
