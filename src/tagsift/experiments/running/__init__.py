"""Running cells in worker processes, and storing each so that a run can resume."""
