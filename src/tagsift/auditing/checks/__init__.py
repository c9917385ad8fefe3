"""What a person answered: read from files, and matched to rows and tags."""

from tagsift.auditing.checks.finding_rows import Found, Match, RememberedRow, find_rows
from tagsift.auditing.checks.random_order import (
    fresh_seed,
    random_prefix,
    random_row_order,
    random_tag_order,
)
from tagsift.auditing.checks.reading import (
    Checks,
    Verified,
    as_sources,
    read_checks,
    read_verified,
)
from tagsift.auditing.checks.row_keys import row_keys
from tagsift.auditing.checks.sheets import make_sheets

__all__ = [
    "Checks",
    "Found",
    "Match",
    "RememberedRow",
    "Verified",
    "as_sources",
    "find_rows",
    "fresh_seed",
    "make_sheets",
    "random_prefix",
    "random_row_order",
    "random_tag_order",
    "read_checks",
    "read_verified",
    "row_keys",
]
