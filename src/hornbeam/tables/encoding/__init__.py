"""From typed columns to a schema, a matrix and labels."""
