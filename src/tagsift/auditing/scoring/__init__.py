"""A score for each candidate, made without its own row."""
