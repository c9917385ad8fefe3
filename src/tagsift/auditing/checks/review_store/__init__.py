"""The file in which ``tagsift review`` keeps every answer, and which an audit can read."""

from tagsift.auditing.checks.review_store.reading import Review, is_review_store, read_review_store
from tagsift.auditing.checks.review_store.store import STORE, Store

__all__ = ["STORE", "Review", "Store", "is_review_store", "read_review_store"]
