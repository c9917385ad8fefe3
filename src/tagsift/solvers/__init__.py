"""Plain functions from arrays to arrays, shared by the methods."""
