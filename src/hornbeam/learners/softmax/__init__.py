"""The numerical work of logistic regression: its objective, and minimising it."""
