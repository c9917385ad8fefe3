"""Everything that a summary needs, as counts that add up over parts of the rows."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE, VERDICTS, Cells, Judgement

BINS = 20


@dataclass(frozen=True)
class Counts:
    """The last axis of `verdicts`, `doubt`, `histogram` and `missing` follows `VERDICTS`."""

    rows: int
    rows_emptied: int  # had a tag, and have none in the cleaned copy
    rows_without_tags: int  # have no tag in the cleaned copy
    verdicts: Array  # (n_labels, 3)
    doubt: Array  # (n_labels, 3): the sum of 1 - confidence
    checked: Array  # (3,): candidates that a person checked
    histogram: Array  # (BINS, 3)
    missing: Array  # (n_labels, 3): turned down, suggested, added
    dropped_beside: Matrix  # CSR [a, b]: rows that lose a and have b
    kept_beside: Matrix  # CSR [a, b]: rows that have both

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))


def count(judgement: Judgement) -> Counts:
    """Count one part of the rows, or all of them."""
    (n_rows, n_labels), given, missing = judgement.shape, judgement.given, judgement.missing
    kept = judgement.kept().astype(np.int64)
    untagged = kept.sum(axis=1) == 0
    # A tag that is given in place of another leaves that other one missing.
    held = kept + missing[missing.verdict == UNSURE].matrix(judgement.shape)
    bins = np.clip(given.confidence * BINS, 0, BINS - 1).astype(int)
    return Counts(
        rows=n_rows,
        rows_emptied=int(untagged[np.unique(given.rows)].sum()),
        rows_without_tags=int(untagged.sum()),
        verdicts=_by_verdict(given, given.tags, n_labels),
        doubt=_by_verdict(given, given.tags, n_labels, 1 - given.confidence),
        checked=np.bincount(given.verdict[given.checked != 0], minlength=len(VERDICTS)),
        histogram=_by_verdict(given, bins, BINS),
        missing=_by_verdict(missing, missing.tags, n_labels),
        dropped_beside=(given[given.verdict == DROP].matrix(judgement.shape).T @ held).tocsr(),
        kept_beside=(held.T @ held).tocsr(),
    )


def count_changes(before: Cells, after: Cells) -> dict[str, int]:
    """Compare the candidates' verdicts without a person's checks and with them."""
    was_dropped, is_dropped = before.verdict == DROP, after.verdict == DROP
    others = after.checked == 0
    kinds = {
        "agreed": ~others & (was_dropped == is_dropped),
        "overruled": ~others & (was_dropped != is_dropped),
        "newly_dropped": others & is_dropped & ~was_dropped,
        "newly_kept": others & was_dropped & ~is_dropped,
        "newly_sure": others & (before.verdict == UNSURE) & (after.verdict == KEEP),
        "dropped_before": was_dropped,
    }
    return {kind: int(chosen.sum()) for kind, chosen in kinds.items()}


def _by_verdict(cells: Cells, groups: Array, n_groups: int, weights: Array | None = None) -> Array:
    slots = groups.astype(np.int64) * len(VERDICTS) + cells.verdict
    return np.bincount(slots, weights, n_groups * len(VERDICTS)).reshape(n_groups, len(VERDICTS))
