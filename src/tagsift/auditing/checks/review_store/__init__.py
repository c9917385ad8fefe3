"""The file in which ``tagsift review`` keeps every answer."""

from tagsift.auditing.checks.review_store.database import (
    STORE,
    Action,
    Store,
    StoreError,
    is_review_store,
)
from tagsift.auditing.checks.review_store.placing import Cell, Placer, Unplaced
from tagsift.auditing.checks.review_store.standing import Answer, Standing
from tagsift.auditing.checks.review_store.verdicts import read_review_store, verdicts_table

__all__ = [
    "STORE",
    "Action",
    "Answer",
    "Cell",
    "Placer",
    "Standing",
    "Store",
    "StoreError",
    "Unplaced",
    "is_review_store",
    "read_review_store",
    "verdicts_table",
]
