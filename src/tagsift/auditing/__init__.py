"""Verdicts on a data set's tags, the cleaned copy, and the report to review them in."""

from tagsift.auditing.result import Audit
from tagsift.auditing.running import audit
from tagsift.auditing.tagging.training import train

__all__ = ["Audit", "audit", "train"]
