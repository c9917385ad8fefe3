"""Noise rates that differ by tag, from each tag's own curve of candidates against score."""

import numpy as np
from scipy.special import bdtr, bdtrc, expit, logit, softmax, xlogy

from tagsift._arrays import Array
from tagsift.solvers.sift.floor import HIGHEST_RATE

_BINS = 20
_MOST_ROWS_TRUSTED = 3000  # beyond this, the curve's misfit would pass for evidence
# Cells of the range from the pooled rate up to a tag's mean.
_EDGES = np.linspace(0, 1, 9)
_WIDTHS = np.geomspace(0.005, 0.7, 12)
# The share of tags that have the pooled rate, and how likely that share is.
_SPIKES = {1.0: 0.7, 0.9: 0.1, 0.5: 0.1, 0.1: 0.1}
# A true tag is expected to be uncommon, and to follow its standardised score.
_LEVEL, _LEVEL_PRECISION = -2.5, 0.25
_SLOPE, _SLOPE_PRECISION = 1.2, 2.0
# From full belief in floors by popularity to none: their climb, and their share of a tag's uses.
_FLAT, _LOW = (1.15, 1.35), (0.4, 0.6)
_LEAST_GAIN = 10  # in log likelihood, over one floor for all tags


def tag_rates(scores: Array, tags: Array, pooled: float, is_clear: bool = False) -> Array:
    """Each tag's rate: the pooled one, unless the tag's own curve shows another floor.

    A higher floor has to be a plateau, not just a tag that is common. The prior is a spike at
    the pooled rate and an even spread above it; the spike's weight and the spread's width are
    averaged over, by how well they explain all the tags. Where the scores split the rows clearly
    (`is_clear`), the curves are steps, and a raised floor is simply read off.
    """
    x, y, sizes = _curves(scores, tags)
    mean = y @ sizes / len(tags)
    reach = np.maximum(mean - pooled, 0) + np.sqrt(np.maximum(mean * (1 - mean), 1e-4) / len(tags))
    edges = np.minimum(_EDGES[:, None] * reach, max(HIGHEST_RATE - pooled, 0))
    rates = pooled + np.vstack([edges[:1], (edges[1:] + edges[:-1]) / 2])
    likelihood = softmax(_marginal_likelihood(x, y, sizes, rates), axis=0)

    spreads = [np.diff(np.minimum(edges / width, 1), axis=0) for width in (1 - pooled) * _WIDTHS]
    joint = likelihood * np.array(
        [
            np.vstack([np.full(len(mean), spike), (1 - spike) * spread])
            for spike in _SPIKES
            for spread in spreads
        ]
    )
    evidence = joint.sum(axis=1) + 1e-300
    weight = softmax(
        np.log(evidence).sum(axis=1) + np.log(list(_SPIKES.values())).repeat(len(spreads))
    )
    raised = weight @ ((joint * rates).sum(axis=1) / evidence)

    # A likelihood always likes a lower floor, so that needs plain proof: too few candidates.
    lower = slice(len(sizes) // 2 + 1)
    given, n_lower = y[:, lower] @ sizes[lower], sizes[lower].sum()
    too_few = bdtr(np.round(given), n_lower, pooled) < 1e-3
    rates = np.where(too_few & (given < 0.7 * pooled * n_lower), given / n_lower, raised)
    rates = _by_popularity(y, sizes, rates)
    return _below_the_steps(y, sizes, rates) if is_clear else rates


def _below_the_steps(y: Array, sizes: Array, rates: Array) -> Array:
    """Raise the `rates` of tags that plainly have more uses, but still few, below their steps."""
    mean, given, n_rows = _lower_bands(y, sizes)
    given, n_rows = given.sum(axis=0), np.maximum(n_rows.sum(axis=0), 1)
    too_many = bdtrc(np.round(given) - 1, n_rows, rates) < 1e-3
    return np.where(too_many & (given < _LOW[0] * mean * n_rows), given / n_rows, rates)


def _lower_bands(y: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Each tag's mean, and its uses and rows in two bands of low scores."""
    mean = y @ sizes / sizes.sum()
    height = (sizes.cumsum() - sizes / 2) / sizes.sum() / (1 - mean[:, None] + 1e-9)
    bands = np.stack([height < 0.4, (height >= 0.4) & (height < 0.8)]) * sizes
    return mean, (bands * y).sum(axis=2), bands.sum(axis=2)


def _by_popularity(y: Array, sizes: Array, rates: Array) -> Array:
    """Move to floors in proportion to the tags' use, as far as all the curves together show them.

    One tag's curve seldom holds enough false uses to. True tags that the features half see are in
    proportion too, but they climb with the score, and noise does not.
    """
    mean, given, n_rows = _lower_bands(y, sizes)
    expected = n_rows * mean + 1e-9
    low, middle = given.sum(axis=1) / expected.sum(axis=1)
    is_flat = np.interp(middle / (low + 1e-9), _FLAT, [1, 0]) * np.interp(low, _LOW, [1, 0])
    given, n_rows, floors = given.sum(axis=0), n_rows.sum(axis=0), (low + middle) / 2 * mean
    even = given.sum() / max(n_rows.sum(), 1)
    gain = xlogy(given, (floors + 1e-12) / (even + 1e-12)).sum()
    return rates + is_flat * expit(gain - _LEAST_GAIN) * (floors - rates)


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


def _marginal_likelihood(x: Array, y: Array, sizes: Array, rates: Array) -> Array:
    """For each rate and tag, the log evidence (Laplace) of a logistic curve above that floor."""
    weight = sizes * min(1, _MOST_ROWS_TRUSTED / sizes.sum())
    floor = rates[:, :, None]
    level = logit(((y.mean(axis=1, keepdims=True) - floor) / (1 - floor)).clip(0.002, 0.99)) - 0.5
    slope = np.full_like(level, _SLOPE)

    def total(values: Array) -> Array:
        return values @ weight[:, None]

    for step in range(15):
        true = expit(level + slope * x)
        candidate = (floor + (1 - floor) * true).clip(1e-9, 1 - 1e-9)
        miss, curvature = true * (y - candidate) / candidate, true**2 * (1 - candidate) / candidate
        g0 = total(miss) - _LEVEL_PRECISION * (level - _LEVEL)
        g1 = total(miss * x) - _SLOPE_PRECISION * (slope - _SLOPE)
        h00, h01 = total(curvature) + _LEVEL_PRECISION, total(curvature * x)
        h11 = total(curvature * x**2) + _SLOPE_PRECISION
        moves = np.stack([h11 * g0 - h01 * g1, h00 * g1 - h01 * g0]) / (h00 * h11 - h01**2)
        moves /= np.maximum(1, np.abs(moves).max(axis=0) * (1 + step / 10))
        level, slope = level + moves[0], slope + moves[1]
    fit = total(y * np.log(candidate) + (1 - y) * np.log1p(-candidate))
    fit -= np.log(h00 * h11 - h01**2) / 2
    return (
        fit
        - (_LEVEL_PRECISION * (level - _LEVEL) ** 2 + _SLOPE_PRECISION * (slope - _SLOPE) ** 2) / 2
    )[:, :, 0]
