"""Models and results as text, pictures and HTML."""
