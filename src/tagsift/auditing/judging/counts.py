"""Everything that a summary needs, as counts that add up over the parts."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE, VERDICTS, TagVerdicts, Verdicts

BINS = 20
CUTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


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
    at_cuts: Array  # (len(CUTS), 2): the tags that would be dropped, and the rows emptied
    dropped_beside: Matrix  # CSR [a, b]: rows that lose a and have b
    kept_beside: Matrix  # CSR [a, b]: rows that have both

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))


def count(verdicts: Verdicts) -> Counts:
    (n_rows, n_labels), given, missing = verdicts.shape, verdicts.given, verdicts.missing
    kept = verdicts.kept().astype(np.int64)
    # A tag that is given in place of another leaves that other one missing.
    held = kept + missing[missing.verdict == UNSURE].matrix(verdicts.shape)
    bins = np.clip(given.confidence * BINS, 0, BINS - 1).astype(int)
    at_cuts = [given.dropped_below(cut) for cut in CUTS]
    return Counts(
        rows=n_rows,
        rows_emptied=_emptied(verdicts, given.verdict == DROP),
        rows_without_tags=int((kept.sum(axis=1) == 0).sum()),
        verdicts=_by_verdict(given, given.tags, n_labels),
        doubt=_by_verdict(given, given.tags, n_labels, 1 - given.confidence),
        checked=np.bincount(given.verdict[given.checked != 0], minlength=len(VERDICTS)),
        histogram=_by_verdict(given, bins, BINS),
        missing=_by_verdict(missing, missing.tags, n_labels),
        at_cuts=np.array([(dropped.sum(), _emptied(verdicts, dropped)) for dropped in at_cuts]),
        dropped_beside=(given[given.verdict == DROP].matrix(verdicts.shape).T @ held).tocsr(),
        kept_beside=(held.T @ held).tocsr(),
    )


def count_changes(before: TagVerdicts, after: TagVerdicts) -> Counter[str]:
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
    return Counter({kind: int(chosen.sum()) for kind, chosen in kinds.items()})


def _emptied(verdicts: Verdicts, dropped: Array) -> int:
    given, missing = verdicts.given, verdicts.missing
    is_emptied = np.zeros(verdicts.shape[0], bool)
    is_emptied[given.rows[dropped]] = True
    is_emptied[given.rows[~dropped]] = is_emptied[missing.rows[missing.verdict == KEEP]] = False
    return int(is_emptied.sum())


def _by_verdict(
    lines: TagVerdicts, groups: Array, n_groups: int, weights: Array | None = None
) -> Array:
    slots = groups.astype(np.int64) * len(VERDICTS) + lines.verdict
    return np.bincount(slots, weights, n_groups * len(VERDICTS)).reshape(n_groups, len(VERDICTS))
