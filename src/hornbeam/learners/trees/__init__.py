"""Learning decision trees and random forests."""
