"""Reading cells as missing values, numbers, dates and categories."""
