"""Everything that a summary needs, as counts that add up over the parts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagsift._arrays import Array, Matrix, values_at
from tagsift._sums import AddsUp
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE, TagVerdicts, Verdicts
from tagsift.auditing.parts import Part, drawn
from tagsift.auditing.scoring import ScoredPart
from tagsift.solvers.judge import Judge

CUTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
CHANGES = ("agreed", "overruled", "newly_dropped", "newly_kept", "newly_sure", "dropped_before")
_BINS = 20


@dataclass(frozen=True)
class Counts(AddsUp):
    """The last axis of `verdicts`, `doubt`, `histogram` and `missing` follows `VERDICTS`."""

    rows: int
    rows_without_tags: int  # in the cleaned copy
    rows_unreadable: int  # whose picture could not be read
    verdicts: Array  # (n_labels, 3)
    doubt: Array  # (n_labels, 3): the sum of 1 - confidence
    histogram: Array  # (n_bins, 3)
    missing: Array  # (n_labels, 3): turned down, suggested, added
    rejected: int  # candidates that a person dropped
    at_cuts: Array  # the tags dropped and the rows emptied: as it is, and then at each of CUTS
    changes: Array  # what the checks changed, as in CHANGES
    dropped_beside: Matrix  # CSR [a, b]: rows that lose a and have b
    kept_beside: Matrix  # CSR [a, b]: rows that have both
    beside_truth: list[Array]  # for some candidates: whether true, whether kept, the confidence
    labellers: Any  # `LabellerCounts`, or 0


def count(
    judge: Judge, share: float, part: Part, scored: ScoredPart, verdicts: Verdicts, before: Verdicts
) -> Counts:
    """`before` are the verdicts without any check. A `share` of the rows is held to its truth."""
    shape, given, missing = verdicts.shape, verdicts.given, verdicts.missing
    kept, is_open = verdicts.kept().astype(np.int64), given.checked == 0
    # A tag that is given in place of another leaves that other one missing.
    held = kept + missing.matrix(shape, missing.verdict == UNSURE)
    bins = np.clip(given.confidence * _BINS, 0, _BINS - 1).astype(int)
    # A checked tag would flatter the model.
    known = given[is_open & drawn(given.rows + part.start, share) & (part.data.truth is not None)]
    is_true = values_at(part.data.truth, known.rows, known.tags) > 0
    return Counts(
        rows=shape[0],
        rows_without_tags=int((kept.sum(axis=1) == 0).sum()),
        rows_unreadable=int(scored.unreadable.sum()),
        verdicts=_by_verdict(given, given.tags, shape[1]),
        doubt=_by_verdict(given, given.tags, shape[1], 1 - given.confidence),
        histogram=_by_verdict(given, bins, _BINS),
        missing=_by_verdict(missing, missing.tags, shape[1]),
        rejected=int((given.checked < 0).sum()),
        at_cuts=np.array([_losses(verdicts, given.dropped_below(cut)) for cut in (None, *CUTS)]),
        changes=_changes(before.given.verdict, given.verdict, is_open),
        dropped_beside=(given.matrix(shape, given.verdict == DROP).T @ held).tocsr(),
        kept_beside=(held.T @ held).tocsr(),
        beside_truth=[np.array([is_true, known.verdict != DROP, known.confidence])],
        labellers=judge.labellers(scored.lines, given.checked) or 0,
    )


def _changes(before: Array, after: Array, is_open: Array) -> Array:
    was_dropped, is_dropped = before == DROP, after == DROP
    on_checked = ~is_open & [was_dropped == is_dropped, was_dropped != is_dropped]
    newly_sure = (before == UNSURE) & (after == KEEP)
    on_others = is_open & [is_dropped > was_dropped, is_dropped < was_dropped, newly_sure]
    return np.vstack([on_checked, on_others, was_dropped]).sum(axis=1)


def _losses(verdicts: Verdicts, dropped: Array) -> tuple[int, int]:
    """The tags that are `dropped`, and the rows that lose their last one."""
    given, missing = verdicts.given, verdicts.missing
    is_emptied = np.zeros(verdicts.shape[0], bool)
    is_emptied[given.rows[dropped]] = True
    is_emptied[given.rows[~dropped]] = is_emptied[missing.rows[missing.verdict == KEEP]] = False
    return dropped.sum(), is_emptied.sum()


def _by_verdict(lines: TagVerdicts, groups: Array, n_groups: int, weights: Any = None) -> Array:
    slots = 3 * groups.astype(np.int64) + lines.verdict
    return np.bincount(slots, weights, 3 * n_groups).reshape(n_groups, 3)
