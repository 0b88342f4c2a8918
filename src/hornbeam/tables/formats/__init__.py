"""Opening a source, and each format other than delimited text."""
