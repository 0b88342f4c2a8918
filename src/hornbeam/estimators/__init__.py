"""Thin scikit-learn faces on the learners and steps."""
