"""Tags for new rows."""
