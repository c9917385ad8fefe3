"""What an answer is expected to mend: on its own row, and through what the judge learns."""

import numpy as np

from tagsift._arrays import Array
from tagsift.judge import Drawn, Judgement, Pairs
from tagsift.judge.judgement import without_answers

BATCH = 50
# What the judge gains from n rows grows about as n / (n + this), on public sets.
_ROWS_FOR_HALF = 55
# Errors imagined on both sides of a ratio, so that a few answers do not move it far.
_IMAGINED_ERRORS = 5


def risk_of(pairs: Pairs) -> Array:
    """The probability that the cleaned copy is wrong about each pair."""
    return np.where(pairs.kept, 1 - pairs.probability, pairs.probability) * (pairs.answer == 0)


def errors_of_rows(pairs: Pairs) -> Array:
    """The errors that an answer on each row would mend there, and on the row's exact copies."""
    errors = pairs.row_sums(risk_of(pairs))
    if pairs.copy_of is None:
        return errors
    _, firsts, sizes = np.unique(pairs.copy_of, return_index=True, return_counts=True)
    n_copies = np.zeros(len(errors))
    n_copies[firsts] = sizes
    return errors * n_copies


def taught_by_rows(pairs: Pairs) -> Array:
    """About how many errors on other rows an answer on each row would mend.

    The judge learns an offset for each tag, given or missing, whose variance v falls as answers
    come in. One more, on a pair with doubt d = p (1 - p), takes d v^2 / (1 + d v) off it. That
    mends errors among the tag's pairs near the cut, which d^2 picks out.
    """
    groups, teaches = 2 * pairs.tags + pairs.given, pairs.drawn >= Drawn.BLINDLY
    doubt = pairs.probability * (1 - pairs.probability)
    n_open, total, at_stake, n_taught = (
        np.bincount(groups, weights, 2 * pairs.n_tags)
        for weights in (pairs.answer == 0, doubt, doubt**2, teaches)
    )
    variance = (1 / (1 + n_taught * total / n_open.clip(1)))[groups]
    return pairs.row_sums(at_stake[groups] * doubt * variance**2 / (1 + doubt * variance))


def forecast(judgement: Judgement, pairs: Pairs, errors: float) -> float:
    """The rise in tag F1 from `BATCH` more rows, on which the judge expects so many `errors`."""
    checked = judgement.checked
    unseen = without_answers(checked, judgement.judge, judgement.rules)
    teaches = checked.drawn >= Drawn.BLINDLY
    found = ((checked.answer > 0) != unseen.kept)[teaches].sum()
    errors *= (found + _IMAGINED_ERRORS) / (risk_of(unseen)[teaches].sum() + _IMAGINED_ERRORS)

    is_changed = (pairs.kept != pairs.given) & (pairs.answer == 0)
    mended = max((1 - 2 * risk_of(pairs)[is_changed]).sum(), 0)
    n_rows = max(len(np.unique(checked.rows[teaches])), BATCH)
    growth = BATCH * _ROWS_FOR_HALF / (n_rows * (n_rows + BATCH + _ROWS_FOR_HALF))
    return float((errors + mended * growth) / max(pairs.kept.sum() + pairs.probability.sum(), 1))
