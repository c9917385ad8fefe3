"""Everything that a summary needs, as counts that add up over the parts."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift._parts import in_random_share
from tagsift._sums import AddsUp
from tagsift.auditing.source import Part
from tagsift.judge import Answers, Judge, Pairs, Reason, Rules, Verdict, decide
from tagsift.judge.crowd import LabellerCounts
from tagsift.judge.judgement import apply_judge
from tagsift.judge.measuring import Totals
from tagsift.judge.opinion import OPINION
from tagsift.methods.sift_fitting import score_sums

CUTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Losses(AddsUp):
    """What some verdicts take away."""

    dropped: int
    rows_emptied: int
    totals: Totals

    @classmethod
    def of(cls, pairs: Pairs) -> "Losses":
        is_emptied = (pairs.row_sums(pairs.given) > 0) & (pairs.row_sums(pairs.kept) == 0)
        return cls(int((pairs.given & ~pairs.kept).sum()), int(is_emptied.sum()), Totals.of(pairs))


@dataclass(frozen=True)
class Counts(AddsUp):
    """The last axis of `given`, `missing` and `doubt` follows `Verdict`."""

    events: Counter[str]  # single numbers, by their names in the summary
    given: Array  # (n_tags, 3)
    missing: Array  # (n_tags, 3)
    doubt: Array  # (n_tags, 3): the expected number of wrong uses
    score_sums: Array
    losses: Losses
    at_cuts: Array  # of `Losses`, for each of `CUTS`
    together: sparse.csr_array  # [a, b]: the rows that were given both
    truth: Array  # the true tags: among the given, among the kept, and in all
    beside_truth: list[Array]  # for some unanswered given tags: true, kept, and the probability
    labellers: LabellerCounts | None


@dataclass(frozen=True)
class Counting:
    """Counts one part. A `truth_share` of the rows is compared with any truth column."""

    judge: Judge
    rules: Rules
    unaided: Judge | None  # if there are answers
    truth_share: float

    def __call__(self, part: Part, pairs: Pairs, unjudged: Pairs) -> Counts:
        given, n_tags = pairs.where(pairs.given), pairs.n_tags
        missing = pairs.where(~pairs.given & (pairs.verdict != Verdict.DROP))
        # No cut can bring in a tag that is neither given nor likely, unless it replaces a label.
        in_play = pairs if self.judge.one_label else pairs.where(pairs.given | pairs.kept)
        at_cuts = (decide(in_play, self.judge, replace(self.rules, drop_below=cut)) for cut in CUTS)
        matrix = given.matrix(np.ones(len(given), int))
        events = _events(pairs, self.judge.one_label)
        if self.unaided is not None:
            events.update(
                _changes(apply_judge(self.unaided, Answers(), self.rules, unjudged), given)
            )
        truth = part.data.truth
        is_true = pairs.at(truth) > 0
        # An answered tag would flatter the model.
        is_shown = pairs.given & (pairs.answer == 0) & (truth is not None)
        is_shown &= in_random_share(pairs.index, self.truth_share)[pairs.rows]
        return Counts(
            events=events,
            given=_by_verdict(given, given.tags, n_tags),
            missing=_by_verdict(missing, missing.tags, n_tags),
            doubt=_by_verdict(given, given.tags, n_tags, 1 - given.probability),
            score_sums=score_sums(given),
            losses=Losses.of(pairs),
            at_cuts=np.array([Losses.of(each) for each in at_cuts]),
            together=(matrix.T @ matrix).tocsr(),
            truth=np.array(
                [
                    is_true[pairs.given].sum(),
                    is_true[pairs.kept].sum(),
                    0 if truth is None else truth.sum(),
                ]
            ),
            beside_truth=[np.array([is_true, pairs.kept, pairs.probability])[:, is_shown]],
            labellers=LabellerCounts.of(pairs, self.judge.crowd),
        )


def worth_a_look(pairs: Pairs) -> Array:
    """Marks the unanswered rows where the evidence goes against the tags."""
    is_open, given = pairs.answer == 0, pairs.given
    is_doubted = pairs.is_scored & (pairs.verdict != np.where(given, Verdict.KEEP, Verdict.DROP))
    is_outscored = ~given & pairs.best_of_rows(pairs.evidence["score"], pairs.is_scored)
    is_outscored &= pairs.row_sums(given & ~pairs.is_scored)[pairs.rows] == 0
    return (pairs.row_sums(is_open & (is_doubted | is_outscored)) > 0) & pairs.is_informed


def _events(pairs: Pairs, one_label: bool) -> Counter[str]:
    given, kept, is_whole = pairs.given, pairs.kept, pairs.row_drawn != 0
    has_tags, is_changed = pairs.row_sums(kept) > 0, pairs.row_sums(kept != given) > 0
    marks = {
        "rows_changed": is_changed,
        "rows_to_look_at": worth_a_look(pairs),
        "rows_without_tags": ~has_tags,
        "rows_unreadable": pairs.is_blank,
        "rows_checked": is_whole,
        "replaced": given & ~kept & has_tags[pairs.rows] & one_label,
        "too_general": given & (pairs.reason == Reason.TOO_GENERAL),
        # Of a whole row, the tags that it rightly lacks are no checks of their own.
        "checked": (pairs.answer != 0) & (given | (pairs.answer > 0) | ~is_whole[pairs.rows]),
        "rejected": given & (pairs.answer < 0),
    }
    if OPINION in pairs.evidence:
        marks["rows_with_opinion"] = pairs.row_sums(~np.isnan(pairs.evidence[OPINION])) > 0
    return Counter({name: int(marked.sum()) for name, marked in marks.items()})


def _changes(unaided: Pairs, given: Pairs) -> dict[str, int]:
    before, is_open = unaided.verdict[unaided.given], given.answer == 0
    was_dropped, is_dropped = before == Verdict.DROP, given.verdict == Verdict.DROP
    marks = {
        "agreed": ~is_open & (was_dropped == is_dropped),
        "overruled": ~is_open & (was_dropped != is_dropped),
        "newly_dropped": is_open & is_dropped & ~was_dropped,
        "newly_kept": is_open & was_dropped & ~is_dropped,
        "newly_sure": is_open & (before == Verdict.UNSURE) & (given.verdict == Verdict.KEEP),
        "dropped_before": was_dropped,
    }
    return {name: int(marked.sum()) for name, marked in marks.items()}


def _by_verdict(pairs: Pairs, groups: Array, n_groups: int, weights: Array | None = None) -> Array:
    slots = 3 * groups.astype(np.int64) + pairs.verdict
    return np.bincount(slots, weights, 3 * n_groups).reshape(n_groups, 3)
