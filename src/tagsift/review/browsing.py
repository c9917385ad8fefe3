"""Which rows pass the filters of the screen that lists them."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tagsift._arrays import Array
from tagsift.auditing.judging.verdicts import DROP, KEEP, VERDICTS
from tagsift.review.session import Session

Show: TypeAlias = Literal["all", "drop", "unsure", "keep", "checked", "open", "missing"]


class Listed(NamedTuple):
    rows: Array
    is_exact: bool


def list_rows(session: Session, query: str, tag: int | None, labeller: str, show: Show) -> Listed:
    """In the file's order; or, with a `tag`, the most suspect first and the checked last."""
    passes, is_exact = session.search.rows(query)
    if labeller:
        passes &= session.search.labelled_by(labeller, tag)
    if tag is None and show == "all":
        return Listed(np.flatnonzero(passes), is_exact)
    rows, tags, keys = _tags_shown(session, show)
    chosen = passes[rows] if tag is None else passes[rows] & (tags == tag)
    if tag is None:
        return Listed(np.unique(rows[chosen]), is_exact)
    return Listed(rows[chosen][np.argsort(keys[chosen], kind="stable")], is_exact)


def _tags_shown(session: Session, show: Show) -> tuple[Array, Array, Array]:
    """Rows, tags, and keys to sort them by."""
    opinion = session.opinion
    given, missing = opinion.given, opinion.missing
    if show == "missing":
        return missing.rows, missing.tags, -missing.confidence
    with session.lock:
        answers = session.ledger.answers()
    added = [cell for cell, value in answers.others.items() if value > 0]
    added_rows, added_tags = np.array(added, int).reshape(-1, 2).T
    values = np.append(answers.values, np.ones(len(added)))
    verdicts = np.append(given.verdict, np.full(len(added), KEEP))
    verdicts = np.select([values > 0, values < 0], [KEEP, DROP], verdicts)
    if show in VERDICTS:
        chosen = verdicts == VERDICTS.index(show)
    else:
        chosen = {"all": np.ones(len(values), bool), "checked": values != 0, "open": values == 0}[
            show
        ]
    rows, tags = np.append(given.rows, added_rows), np.append(given.tags, added_tags)
    keys = np.where(values, np.inf, np.append(given.confidence, np.ones(len(added))))
    return rows[chosen], tags[chosen], keys[chosen]
