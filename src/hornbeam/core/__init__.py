"""What every layer shares: schema, target, errors, limits and small utilities."""
