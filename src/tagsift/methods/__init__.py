"""The estimators: one a file, on one small base, listed in one registry."""
