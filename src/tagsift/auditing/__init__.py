"""The audit: which tags are wrong or missing, a repaired copy, and proof that it is better."""

from tagsift.auditing.result import Audit, audit
from tagsift.auditing.tagging.training import train

__all__ = ["Audit", "audit", "train"]
