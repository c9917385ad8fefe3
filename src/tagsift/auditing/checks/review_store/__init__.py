"""Reading the file in which ``tagsift review`` keeps every answer. `review.store` writes it."""

from tagsift.auditing.checks.review_store.reading import STORE, is_review_store, read_review_store

__all__ = ["STORE", "is_review_store", "read_review_store"]
