"""What an answer is expected to add to the tag F1: on its own row, and through what it teaches."""

import numpy as np

from tagsift._arrays import Array
from tagsift.judge import Drawn, Judgement, Pairs
from tagsift.judge.judgement import without_answers

BATCH = 50
# Rows are drawn in proportion to a power of their worth: this over their number, or at least 2.
_ROWS_FOR_POWER, _LEAST_POWER = 30_000, 2
# On public sets, what the judge gains from n rows grows about as n / (n + this).
_ROWS_FOR_HALF = 30
# Errors imagined on both sides of a ratio, so that a few answers do not move it far.
_IMAGINED_ERRORS = 5


def risk_of(pairs: Pairs) -> Array:
    """The probability that the cleaned copy is wrong about each pair."""
    return np.where(pairs.kept, 1 - pairs.probability, pairs.probability) * (pairs.answer == 0)


def worth_of_pairs(pairs: Pairs) -> Array:
    """The rise in F1 that an answer on each pair is expected to bring by itself.

    F1 is 2 hits / (kept + true). One wrong tag less adds F1 / (kept + true), and one missing tag
    less adds (2 - F1) / (kept + true).
    """
    f1, size = _expected_f1(pairs, pairs.kept)
    return risk_of(pairs) * np.where(pairs.kept, f1, 2 - f1) / size


def with_copies(pairs: Pairs, worth: Array) -> Array:
    """An answer on a row holds for its exact copies, so the first of them has the worth of all."""
    if pairs.copy_of is None:
        return worth
    _, firsts, groups = np.unique(pairs.copy_of, return_index=True, return_inverse=True)
    return np.bincount(firsts[groups], worth, len(worth))


def order_of_asking(worth: Array) -> Array:
    """Rows in a random order that strongly favours those of most `worth`.

    The very worst rows mend most by themselves, but they are alike, and teach the judge less than
    a varied choice does. The more rows there are, the more the teaching counts.
    """
    power = max(_ROWS_FOR_POWER / len(worth), _LEAST_POWER)
    # Weighted sampling without replacement (Efraimidis and Spirakis 2006).
    luck = np.random.default_rng(0).exponential(size=len(worth)) ** (1 / power)
    return np.argsort(-(worth / luck).astype(np.float32))


def forecast(judgement: Judgement, pairs: Pairs, worth: float) -> float:
    """The rise in F1 from `BATCH` more rows, to which the judge gives this `worth` in all."""
    checked = judgement.checked
    unseen = without_answers(checked, judgement.judge, judgement.rules)
    teaches = checked.drawn >= Drawn.BLINDLY
    found = ((checked.answer > 0) != unseen.kept)[teaches].sum()
    worth *= (found + _IMAGINED_ERRORS) / (risk_of(unseen)[teaches].sum() + _IMAGINED_ERRORS)

    only_answered = np.where(pairs.answer == 0, pairs.given, pairs.kept)
    by_judge = max(_expected_f1(pairs, pairs.kept)[0] - _expected_f1(pairs, only_answered)[0], 0)
    n_rows = max(len(np.unique(checked.rows[teaches])), BATCH)
    growth = BATCH * _ROWS_FOR_HALF / (n_rows * (n_rows + BATCH + _ROWS_FOR_HALF))
    return float(worth + by_judge * growth)


def _expected_f1(pairs: Pairs, tags: Array) -> tuple[float, float]:
    """The F1 of the marked `tags`, and its denominator."""
    size = max(float(tags.sum() + pairs.probability.sum(dtype=float)), 1)
    return 2 * float(pairs.probability[tags].sum(dtype=float)) / size, size
