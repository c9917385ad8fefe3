"""``tagsift review``: a local web app whose judge refits after every answer.

A request goes from `server` through `guards` to `routes`. Those change the `session`, and show it
through `views`. Only `auditor` calls the audit.
"""
