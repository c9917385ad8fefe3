"""What random checks show, as in prediction-powered inference (Angelopoulos et al. 2023).

The pairs that nobody answered fall in four groups, by whether they were given and whether they
are kept. Every figure follows from the number of true pairs in each. That number is the judge's
own expectation, corrected by its errors on random checks that it did not see. So a wrong judge
widens an interval, but does not move it. Intervals come from the Bayesian bootstrap (Rubin 1981).
"""

from dataclasses import dataclass, replace
from typing import NotRequired, TypedDict

import numpy as np

from tagsift._arrays import Array
from tagsift._sums import AddsUp
from tagsift.judge.answers import Drawn
from tagsift.judge.deciding import decide
from tagsift.judge.judgement import Judgement, without_answers
from tagsift.judge.pairs import Pairs

LEFT_OUT, ADDED, DROPPED, STAYING = range(4)
_DRAWS = 1000
# A run of checks with no mistake may still hide some. So beside the real checks stand imagined
# ones of this weight: in each group, one that the judge overrates and one that it underrates.
_IMAGINED_WEIGHT = 0.3
# The checks also decide which tags are changed, so the true pairs divide between the changed and
# the unchanged less surely than held-out errors suggest. `benchmarks.repair` shows the coverage.
_WIDENING_OF_CHANGES = 0.2
# Rows that could not be drawn may differ from the others. Their part of an interval is as wide as
# if only so many of them had been checked.
_CHECKS_ON_UNSAMPLED = 4


class Figure(TypedDict):
    """An estimate and its 90% interval."""

    estimate: float
    low: float
    high: float


class TagQuality(TypedDict):
    precision: Figure
    recall: Figure
    f1: Figure


class TaggerQuality(TypedDict):
    """The F1 on the checked rows of a tagger trained on the given tags, and on the repaired."""

    rows: int
    before: Figure
    after: Figure
    gain: Figure


class Measured(TypedDict):
    """``summary["measured"]``. The keys that are not required need random whole rows."""

    checks: int
    checks_to_halve: int
    wrong_share: Figure
    drop_precision: Figure | None
    right_dropped: Figure
    remaining: Figure
    rows: NotRequired[int]
    before: NotRequired[TagQuality]
    after: NotRequired[TagQuality]
    gain: NotRequired[Figure]
    tagger: NotRequired[TaggerQuality]


@dataclass(frozen=True)
class Totals(AddsUp):
    """Sums over the decided pairs, for each of the four groups."""

    unanswered: Array
    expected: Array  # how many of those the judge takes to be true
    answered: Array
    confirmed: Array

    @classmethod
    def of(cls, pairs: Pairs) -> "Totals":
        groups, is_open = _groups(pairs), pairs.answer == 0
        weights = is_open, pairs.probability * is_open, ~is_open, pairs.answer > 0
        return cls(*(np.bincount(groups, each, 4) for each in weights))


def measure(
    judgement: Judgement, totals: Totals, unsampled: tuple[float, float] = (0, 0)
) -> Measured | None:
    """What the random checks show, or None if there are none. The `totals` are of all pairs.

    `unsampled` has the shares of the rows, and of the given tags, that could not be drawn.
    """
    checked = judgement.checked
    is_random = (checked.drawn == Drawn.AT_RANDOM) & checked.given
    is_random_row = checked.row_drawn == Drawn.AT_RANDOM
    of_rows = is_random_row[checked.rows]
    if not (is_random.any() or is_random_row.any()):
        return None
    unaided = without_answers(checked, judgement.judge, judgement.rules)
    # An answer moves its own pair to 0 or 1, and may move the other pairs of its row too.
    decided = decide(checked, judgement.judge, judgement.rules)
    corrections = np.eye(4)[_groups(unaided)] * (decided.probability - unaided.probability)[:, None]
    errors = corrections * (checked.answer != 0)[:, None]
    errors += _errors_on_replacements(judgement, unaided, decided)
    n_given = (totals.unanswered + totals.answered)[DROPPED:].sum()

    by_row = np.column_stack([checked.row_sums(column) for column in errors.T])[is_random_row]
    samples = [(by_row, judgement.census.n_rows), (errors[is_random & ~of_rows], n_given)]
    n_checks = [int((is_random & of_rows).sum()), int((is_random & ~of_rows).sum())]
    from_rows, from_tags = (
        _true_counts(totals, corrections.sum(axis=0), *each, share)
        for each, share in zip(samples, unsampled, strict=True)
    )
    # Where both sheets were answered, the one with more given tags measures those.
    larger = int(n_checks[1] > n_checks[0])
    measured = _about_given_tags(totals, (from_rows, from_tags)[larger], n_checks[larger])
    if len(by_row):
        before, after = (
            _quality(totals, from_rows, groups) for groups in ([DROPPED, STAYING], [ADDED, STAYING])
        )
        measured["rows"] = len(by_row)
        measured["before"], measured["after"] = _figures(*before), _figures(*after)
        measured["gain"] = figure(after[2] - before[2])
    return measured


def bootstrap_weights(strengths: Array) -> Array:
    """Weights for a mean: first in proportion to the `strengths`, then in random draws."""
    weights = np.vstack(
        [strengths, np.random.default_rng(0).gamma(strengths, size=(_DRAWS, len(strengths)))]
    )
    return weights / weights.sum(axis=1, keepdims=True)


def figure(values: Array) -> Figure:
    """From an estimate, followed by its draws."""
    low, high = np.quantile(values[1:], [0.05, 0.95]).tolist()
    estimate = float(values[0])
    return Figure(estimate=estimate, low=min(low, estimate), high=max(high, estimate))


def _groups(pairs: Pairs) -> Array:
    return 2 * pairs.given + pairs.kept


def _errors_on_replacements(judgement: Judgement, unaided: Pairs, decided: Pairs) -> Array:
    """Rejecting a label may bring in a rival, whose error then belongs with the added tags.

    The random rows show that error, when they are decided with only their given tags answered.
    """
    checked = judgement.checked
    is_left_out, is_random = _groups(unaided) == LEFT_OUT, checked.row_drawn == Drawn.AT_RANDOM
    n_brought = (is_left_out & decided.kept & (checked.answer == 0)).sum()
    as_if = replace(checked, answer=checked.answer * checked.given)
    as_if = decide(as_if, judgement.judge, judgement.rules)
    shows = is_left_out & as_if.kept & is_random[checked.rows]
    weight = n_brought / max(shows.sum(), 1) * is_random.sum() / judgement.census.n_rows
    errors = weight * shows * ((checked.answer > 0) - as_if.probability)
    return np.outer(errors, np.eye(4)[ADDED] - np.eye(4)[LEFT_OUT])


def _true_counts(
    totals: Totals, corrected: Array, errors: Array, population: float, unsampled: float
) -> Array:
    """The true pairs among each group's unanswered ones: an estimate, followed by its draws.

    The random checks' `errors` estimate the judge's total error, on answered pairs too. Taking
    away what answers have `corrected` leaves no bias, however the other answers were chosen.
    """
    imagined = np.vstack([np.eye(4), -np.eye(4)])
    strengths = np.full(len(imagined), _IMAGINED_WEIGHT)
    # Until a tag that stays is seen to be wrong, a whole imagined check stands for such tags.
    strengths[4 + STAYING] = max(_IMAGINED_WEIGHT, 1 + errors[:, STAYING].clip(max=0).sum())
    weights = bootstrap_weights(np.r_[np.ones(len(errors)), strengths])
    means = weights @ np.vstack([errors, imagined])
    spread = (means - means[0]) * np.sqrt(max(1 - len(errors) / population, 0))
    moved = _WIDENING_OF_CHANGES * spread[:, [ADDED, DROPPED]]
    spread[:, [ADDED, DROPPED]] += moved
    spread[:, [LEFT_OUT, STAYING]] -= moved
    if unsampled:
        few = np.sqrt(max(len(errors) / _CHECKS_ON_UNSAMPLED, 1))
        spread = (1 - unsampled) * spread + unsampled * few * (means - means[0])
    centre = errors.sum(axis=0) / max(len(errors), 1)
    counts = totals.expected + population * (centre + spread) - corrected
    # A true tag may be missing from the table too, so the first group has no upper limit.
    return counts.clip(0, np.r_[np.inf if totals.unanswered.any() else 0, totals.unanswered[1:]])


def _about_given_tags(totals: Totals, true: Array, n_checks: int) -> Measured:
    wrong, known_wrong = totals.unanswered - true, totals.answered - totals.confirmed
    n_open, n_dropped = totals.unanswered[DROPPED:].sum(), totals.unanswered[DROPPED]
    n_given = max(n_open + totals.answered[DROPPED:].sum(), 1)
    return Measured(
        checks=n_checks,
        checks_to_halve=int(min(3 * n_checks, n_open)),  # An interval narrows as their root.
        wrong_share=figure((wrong + known_wrong)[:, DROPPED:].sum(axis=1) / n_given),
        drop_precision=figure(wrong[:, DROPPED] / n_dropped) if n_dropped else None,
        right_dropped=figure(true[:, DROPPED].round()),
        remaining=figure(wrong[:, STAYING].round()),
    )


def _quality(totals: Totals, true: Array, groups: list[int]) -> tuple[Array, Array, Array]:
    """The precision, recall and F1 of the tags in some `groups`."""
    true = true + totals.confirmed
    hits, n_true = true[:, groups].sum(axis=1), true.sum(axis=1).clip(1)
    n_tags = max((totals.unanswered + totals.answered)[groups].sum(), 1)
    return hits / n_tags, hits / n_true, 2 * hits / (n_tags + n_true)


def _figures(precision: Array, recall: Array, f1: Array) -> TagQuality:
    return TagQuality(precision=figure(precision), recall=figure(recall), f1=figure(f1))
