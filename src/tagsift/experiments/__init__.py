"""Cross-validation, comparisons of methods, and the published tables."""
