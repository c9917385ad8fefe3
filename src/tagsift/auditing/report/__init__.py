"""``report.html``, and what its review shows."""
