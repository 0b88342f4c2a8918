"""From a table to a model, with the automatic choice."""
