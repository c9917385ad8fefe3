"""The ways of storing a table. Each is read into a `Table`, and written back with edits."""
