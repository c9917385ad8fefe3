"""How often a tag is given where it does not apply.

Rows where a tag is surely absent still carry it at the noise rate, so the candidates' rate
flattens out at the lowest scores. That floor is all that tells noise from rarity.
"""

import numpy as np

from tagsift._arrays import Array

_LOWEST_SHARE = 0.2
HIGHEST_RATE = 0.97


def pooled_rate(expected: Array, tags: Array) -> tuple[float, float]:
    """The candidates' rate in the lowest-scored cells, and how well scores then find true tags.

    The second is the AUC for the true tags that this rate implies. Where it is low, the floor
    may as well be true tags that the features cannot see.
    """
    ranked = tags.ravel()[np.argsort(expected, axis=None)]
    lowest = ranked[: int(_LOWEST_SHARE * ranked.size) + 1]
    rate = min(float(lowest.sum(dtype=float)) / len(lowest), HIGHEST_RATE)

    mean = float(ranked.mean(dtype=float))
    if not rate < mean < 1:
        return rate, 0.5
    mean_rank = (np.flatnonzero(ranked).mean() + 0.5) / ranked.size
    true_share_of_candidates = (mean - rate) / (1 - rate) / mean
    return rate, 0.5 + (mean_rank - 0.5) / (1 - mean) / true_share_of_candidates


def true_shares(mean: Array, rate: Array, n_rows: int) -> Array:
    """The share of rows where each tag is true, kept above 0 by its sampling error."""
    share = (mean - rate) / (1 - rate)
    variance = rate / (1 - rate) / n_rows
    edge = 1 / (n_rows + 2)
    return ((share + np.sqrt(share**2 + 4 * variance)) / 2).clip(edge, 1 - edge)


def row_variance(true: Array, tags: Array, rate: Array) -> float:
    """The variance of a factor by which some rows draw more false tags, less two errors."""
    gradient, information = _row_evidence(true, tags, rate)
    pairs = float((information.sum(axis=1) ** 2).sum() - (information**2).sum())
    if pairs <= 0:
        return 0.0
    agreement = float((gradient.sum(axis=1) ** 2).sum() - (gradient**2).sum())
    return float(np.clip(agreement / pairs - 2 * np.sqrt(2 / pairs), 0, 1))


def row_rates(true: Array, tags: Array, rate: Array, variance: float) -> Array:
    """Each cell's noise rate, given how unlikely the row's other candidates are."""
    if variance == 0:
        return rate
    gradient, information = (
        part.sum(axis=1, keepdims=True) - part for part in _row_evidence(true, tags, rate)
    )
    factor = 1 + variance * gradient / (1 + variance * information)
    return np.minimum(rate * np.maximum(factor, 0.1), HIGHEST_RATE)


def _row_evidence(true: Array, tags: Array, rate: Array) -> tuple[Array, Array]:
    false = (1 - true) * rate
    candidate = true + false
    weight = false / (candidate * (1 - candidate) + 1e-9)
    return weight * (tags - candidate), weight * false
