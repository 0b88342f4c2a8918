"""The command line: argument parsing and printing only."""

from hornbeam.cli.app import main

__all__ = ["main"]
