"""Fitted trees and linear models as plain data. They predict and never learn."""
