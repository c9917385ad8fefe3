"""Which rows pass the filters of the screen that lists them."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel, Field

from tagsift._arrays import Array
from tagsift.judge import Pairs, Verdict
from tagsift.review.session import Session

Show: TypeAlias = Literal[
    "all", "given", "drop", "add", "unsure", "missing", "answered", "open", "skipped"
]


class Filters(BaseModel):
    q: str = Field("", max_length=500)
    tag: int | None = None
    labeller: str = ""
    show: Show = "all"


class Listed(NamedTuple):
    rows: Array
    is_exact: bool  # whether the query was taken as an id or a row's number
    n_unfiltered: int  # the rows that the query alone finds


def marks(pairs: Pairs, show: Show) -> Array:
    """The pairs that a filter shows. The counts on other screens are of the same marks."""
    given, is_answered = pairs.given, pairs.answer != 0
    match show:
        case "given":
            return given
        case "drop":
            return given & ~pairs.kept
        case "add":
            return ~given & pairs.kept
        case "unsure" | "missing":
            return (given == (show == "unsure")) & (pairs.verdict == Verdict.UNSURE)
        case "answered":
            return is_answered & (given | pairs.kept | (pairs.row_drawn == 0)[pairs.rows])
        case "open":
            return ~is_answered & (given | pairs.kept)
        case _:
            return given | pairs.kept


def list_rows(session: Session, pairs: Pairs, filters: Filters) -> Listed:
    """In the file's order; or, with a tag, the most suspect first and the answered last."""
    passes, is_exact = session.search.rows(filters.q, pairs)
    n_found, tag = int(passes.sum()), filters.tag
    if filters.labeller:
        passes &= session.search.labelled_by(filters.labeller, tag)
    if filters.show == "skipped":
        with session.lock:
            passes &= np.isin(pairs.index, list(session.ledger.skipped))
    if tag is None:
        if filters.show not in ("all", "skipped"):
            passes &= pairs.row_sums(marks(pairs, filters.show)) > 0
        return Listed(np.flatnonzero(passes), is_exact, n_found)
    at = np.flatnonzero((pairs.tags == tag) & marks(pairs, filters.show) & passes[pairs.rows])
    surprise = np.abs(pairs.probability[at] - pairs.given[at])
    return Listed(pairs.rows[at[np.lexsort((-surprise, pairs.answer[at] != 0))]], is_exact, n_found)
