"""What a person answered: read from files, and matched to rows and tags."""

from tagsift.auditing.checks.answers import Checks
from tagsift.auditing.checks.reading import Verified, read_checks, read_verified
from tagsift.auditing.checks.spot_check import draw_spot_check, random_prefix

__all__ = ["Checks", "Verified", "draw_spot_check", "random_prefix", "read_checks", "read_verified"]
