"""Rules and per-row explanations in the user's own columns and units."""
