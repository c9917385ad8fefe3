"""How often a tag is given where it does not apply.

Rows where a tag is surely absent still carry it at the noise rate, so the candidates' rate
flattens out at the lowest scores. That floor is all that tells noise from rarity.
"""

import numpy as np
from scipy.special import bdtr, expit, logit, softmax

from tagsift._arrays import Array

_LOWEST_SHARE = 0.2
_HIGHEST_RATE = 0.97
_BINS = 20
_MOST_ROWS_TRUSTED = 3000  # beyond this, the curve's misfit would pass for evidence
_GRID = np.r_[np.geomspace(0.003, 0.1, 9), np.linspace(0.14, 0.7, 12)]


def pooled_rate(expected: Array, tags: Array) -> tuple[float, float]:
    """The candidates' rate in the lowest-scored cells, and how well scores then find true tags.

    The second is the AUC for the true tags that this rate implies. Where it is low, the floor
    may as well be true tags that the features cannot see.
    """
    ranked = tags.ravel()[np.argsort(expected, axis=None)]
    lowest = ranked[: int(_LOWEST_SHARE * ranked.size) + 1]
    rate = min(float(lowest.sum(dtype=float)) / len(lowest), _HIGHEST_RATE)

    mean = float(ranked.mean(dtype=float))
    if not rate < mean < 1:
        return rate, 0.5
    mean_rank = (np.flatnonzero(ranked).mean() + 0.5) / ranked.size
    true_share_of_candidates = (mean - rate) / (1 - rate) / mean
    return rate, 0.5 + (mean_rank - 0.5) / (1 - mean) / true_share_of_candidates


def tag_rates(scores: Array, tags: Array, pooled: float) -> Array:
    """Each tag's rate: the pooled one, unless the tag's own curve shows another floor.

    A higher floor has to be a plateau, not just a tag that is common. The prior is a spike at
    the pooled rate and an even spread above it; the spike's weight and the spread's width are
    averaged over, by how well they explain all the tags.
    """
    x, y, sizes = _curves(scores, tags)
    rates = pooled + (1 - pooled) * np.r_[0, _GRID]
    likelihood = softmax(_profile_likelihood(x, y, sizes, rates), axis=0)
    spreads = np.tril(np.gradient(_GRID) * np.ones((len(_GRID), 1)))[2:]
    spreads /= spreads.sum(axis=1, keepdims=True)
    spikes = {1.0: SPK, 0.9: 0.1, 0.5: 0.1, 0.1: 0.1}
    priors = np.array([np.r_[spike, (1 - spike) * row] for spike in spikes for row in spreads])
    evidence = priors @ likelihood + 1e-300
    weight = softmax(
        np.log(evidence).sum(axis=1) + np.log(list(spikes.values())).repeat(len(spreads))
    )
    raised = weight @ (priors @ (rates[:, None] * likelihood) / evidence)

    # A likelihood always likes a lower floor, so that needs plain proof: too few candidates.
    lower = slice(len(sizes) // 2 + 1)
    given, n_lower = y[:, lower] @ sizes[lower], sizes[lower].sum()
    too_few = bdtr(np.round(given), n_lower, pooled) < 1e-3
    return np.where(too_few & (given < 0.7 * pooled * n_lower), given / n_lower, raised)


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
    return np.minimum(rate * np.maximum(factor, 0.1), _HIGHEST_RATE)


def _row_evidence(true: Array, tags: Array, rate: Array) -> tuple[Array, Array]:
    false = (1 - true) * rate
    candidate = true + false
    weight = false / (candidate * (1 - candidate) + 1e-9)
    return weight * (tags - candidate), weight * false


def _curves(scores: Array, tags: Array) -> tuple[Array, Array, Array]:
    """Each tag's rows in bins by score: the bins' scores, rates of candidates, and sizes."""
    scores = np.ascontiguousarray(scores.T)
    order = np.argsort(scores, axis=1)
    starts = np.linspace(0, len(tags), min(_BINS, len(tags)) + 1).astype(int)
    sizes = np.diff(starts)

    def binned(values: Array) -> Array:
        return np.add.reduceat(np.take_along_axis(values, order, axis=1), starts[:-1], 1) / sizes

    standard = (scores - scores.mean(axis=1)[:, None]) / (scores.std(axis=1)[:, None] + 1e-9)
    return binned(1.5 * np.arcsinh(standard / 1.5)), binned(tags.T), sizes


def _profile_likelihood(x: Array, y: Array, sizes: Array, rates: Array) -> Array:
    """For each rate and tag, the log likelihood of the best logistic curve above that floor."""
    weight = sizes * min(1, _MOST_ROWS_TRUSTED / sizes.sum())
    floor = rates[:, None, None]
    level = logit(((y.mean(axis=1, keepdims=True) - floor) / (1 - floor)).clip(0.002, 0.99)) - 0.5
    slope = np.full_like(level, SM)
    level_precision, slope_precision = LP, SP

    def total(values: Array) -> Array:
        return values @ weight[:, None]

    for step in range(15):
        true = expit(level + slope * x)
        candidate = (floor + (1 - floor) * true).clip(1e-9, 1 - 1e-9)
        miss, curvature = true * (y - candidate) / candidate, true**2 * (1 - candidate) / candidate
        g0 = total(miss) - level_precision * level
        g1 = total(miss * x) - slope_precision * (slope - SM)
        h00, h01 = total(curvature) + level_precision, total(curvature * x)
        h11 = total(curvature * x**2) + slope_precision
        moves = np.stack([h11 * g0 - h01 * g1, h00 * g1 - h01 * g0]) / (h00 * h11 - h01**2)
        moves /= np.maximum(1, np.abs(moves).max(axis=0) * (1 + step / 10))
        level, slope = level + moves[0], slope + moves[1]
    fit = total(y * np.log(candidate) + (1 - y) * np.log1p(-candidate))
    return (fit - (level_precision * level**2 + slope_precision * (slope - SM) ** 2) / 2)[:, :, 0]


SPK, SM, LP, SP = 0.7, 1.0, 0.05, 0.3
