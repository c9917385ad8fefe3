"""How often a tag is given where it does not apply.

Rows where a tag is surely absent still carry it at the noise rate, so the candidates' rate
flattens out at the lowest scores. That floor is all that tells noise from rarity.
"""

from itertools import pairwise

import numpy as np

from tagsift._arrays import Array
from tagsift.judge import FEWEST_USES

_LOWEST_SHARES = (0.2, 0.3, 0.45)
HIGHEST_RATE = 0.97
_FEWEST_TOP_CELLS = 100
# From no trust in the floor to full trust.
_TRUE_AT_THE_TOP = (0.5, 0.8)
_TIMES_THE_FLOOR = (5, 10)
# The floor's share of all uses, from where clean tags can give such a floor to where they cannot.
LOW_FLOOR = (0.12, 0.2)
_UNSEEN_USES = 1.2


def pooled_rate(expected: Array, tags: Array) -> tuple[float, float]:
    """The candidates' rate in the lowest-scored cells, and how far, 0 to 1, it is sure to be noise.

    With weak features the floor may as well be true tags that they cannot see. It is believed
    where the highest-scored cells are nearly all true, or tower over it.
    """
    counts = [int(share * tags.size) + 1 for share in _LOWEST_SHARES]
    rate = _rate_in_lowest(expected, tags, counts[0])
    # More cells give a steadier floor, unless the rate has plainly begun to climb in them.
    for fewer, more in pairwise(counts):
        wider = _rate_in_lowest(expected, tags, more)
        if wider - rate >= 2 * np.sqrt(wider * (1 - wider) * (1 / fewer - 1 / more)):
            break
        rate = wider
    rate = min(rate, HIGHEST_RATE)

    n_true = tags.size * (float(tags.mean(dtype=float)) - rate) / (1 - rate)
    top = _rate_in_lowest(-expected, tags, max(int(n_true / 10), _FEWEST_TOP_CELLS))
    nearly_all_true = np.interp((top - rate) / (1 - rate), _TRUE_AT_THE_TOP, [0, 1])
    towers = np.interp(top / (rate + 1e-9), _TIMES_THE_FLOOR, [0, 1])
    return rate, float(max(nearly_all_true, towers))


def _rate_in_lowest(scores: Array, tags: Array, count: int) -> float:
    """Cells that tie for the last positions share them."""
    count = min(count, scores.size)
    cut = np.partition(scores, count - 1, axis=None)[count - 1]
    below, tied = scores < cut, scores == cut
    given = (tags * below).sum(dtype=float) + (count - below.sum()) * tags[tied].mean(dtype=float)
    return float(given / count)


def beside_rare_tags(false_uses: float, uses: Array, n_common: int) -> float:
    """Lower a floor, given in uses a tag, that may be only the cut-off between rare and common.

    Rare tags just under such a floor belong to it. Those far under it are beyond the noise's reach.
    """
    near = uses[(false_uses / 4 <= uses) & (uses < min(false_uses, FEWEST_USES))]
    weight = n_common / 20
    return float((near.sum() + weight * false_uses) / (len(near) + weight))


def unseen_rate(true: Array, rate: Array, mean: Array) -> Array:
    """The part of each tag's floor, `rate`, that is taken for true uses which the features miss.

    Any tag has a few of those: about the square root of its uses, or none if the probabilities
    that it is `true` split its rows into two clear groups. A high floor shows that noise is real,
    so only a low one is doubted.
    """
    uses = true.sum(axis=0) + 1e-9
    overlap = (true * (1 - true)).sum(axis=0) / uses
    # In small data a floor can be high by chance, so two standard errors are taken off.
    n_counted = _LOWEST_SHARES[1] * len(true) * rate.sum()
    height = rate.sum() * (1 - 2 / np.sqrt(n_counted)) / (mean.sum() + 1e-9)
    doubt = np.interp(height, LOW_FLOOR, [_UNSEEN_USES, 0])
    unseen = doubt * overlap**2 * np.sqrt(uses) / len(true)
    return np.minimum(unseen, 0.9 * rate).astype(np.float32)


def true_shares(mean: Array, rate: Array, n_rows: int) -> Array:
    """The share of rows where each tag is true, kept above 0 by its sampling error."""
    share = (mean - rate) / (1 - rate)
    variance = rate / (1 - rate) / n_rows
    edge = 1 / (n_rows + 2)
    return ((share + np.sqrt(share**2 + 4 * variance)) / 2).clip(edge, 1 - edge)


def omission_odds(true: Array, tags: Array) -> float:
    """The odds that a true tag was left out, from the cells that are most surely true."""
    n_surest = int(true.sum() / 2) + 1
    given = n_surest * _rate_in_lowest(-true, tags, n_surest)
    return (n_surest - given + 1) / (given + 1)


def own_omission_odds(true: Array, tags: Array) -> Array:
    """The same for each tag, from the gaps among its surest rows that `true` cannot explain."""
    odds = np.zeros(true.shape[1])
    for tag, chances in enumerate(true.T):
        n_surest = int(chances.sum() / 2) + 1
        surest = np.argpartition(-chances, n_surest - 1)[:n_surest]
        given, expected = tags[surest, tag].sum(), (1 - chances[surest]).sum()
        odds[tag] = (n_surest - given - expected - np.sqrt(expected)) / (given + 1)
    return odds
