"""What a person answered: read from files, and matched to rows and tags."""

from tagsift.auditing.checks.reading import (
    Checks,
    Verified,
    as_sources,
    make_sheets,
    read_checks,
    read_verified,
)

__all__ = ["Checks", "Verified", "as_sources", "make_sheets", "read_checks", "read_verified"]
