"""``tagsift review``: a local web app whose judge refits after every answer.

A request goes from `server` through `guards` to `routes`. Those change the `session`, and show it
through `cards` and `views`. The `ledger` has what people said, and an `assessment` what the judge
makes of it.
"""
