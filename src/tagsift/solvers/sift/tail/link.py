"""From the tail's scores to the log odds that a tag is true, by one link for all its tags.

As for the common tags, P(candidate) = rate + (1 - rate) p. The likelihood of every cell is
estimated from a few: the candidates, the shortlists, and *decoys*, which are tags put on rows at
random and stand for all the rest. A false tag that fell at random scores as a decoy does.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, logit, xlog1py, xlogy

from tagsift._arrays import Array, values_at
from tagsift._state import storable
from tagsift.solvers.sift.tail.regression import TailRegression, TrainingViews

SHORTLIST = 10
_DECOYS_A_ROW = 5
_LOWEST_SHARE = 0.25
_TYPICAL_USES = 30
_MOST_STEPS = 25
_MOST_ROWS = 10_000


@storable("sift_tail_link")
@dataclass(frozen=True)
class TailLink:
    """Logistic in each score over its tag's mean, with slopes that depend on the tag's uses."""

    offset: Array
    unit: Array
    log_uses: Array
    coefficients: Array  # (2, 1 + n_views): at typical uses, and the change with `log_uses`

    def __call__(self, scores: Array, tags: Array | slice = slice(None)) -> Array:
        slopes = self.coefficients[0, :, None] + self.coefficients[1, :, None] * self.log_uses[tags]
        terms = np.arcsinh(scores / self.unit[tags])
        return self.offset[tags] + slopes[0] + sum(map(np.multiply, slopes[1:], terms))


@dataclass(frozen=True)
class CellSample:
    """A weighted sample of the cells of some training rows."""

    tags: Array
    scores: Array  # (n_views, n_cells)
    targets: Array
    weights: Array
    decoy_weights: Array  # how many cells each stands for as a decoy, whatever its target


def draw_cells(
    regression: TailRegression, views: TrainingViews, rng: np.random.Generator
) -> CellSample:
    views = views[:: len(views.components) // _MOST_ROWS + 1]
    targets, n_tags = views.targets, len(regression.mean)
    chance = regression.mean.astype(float) + 1e-9
    chance /= chance.sum()
    n_rows = targets.shape[0]
    drawn = rng.choice(n_tags, (n_rows, _DECOYS_A_ROW), p=chance)
    parts = [
        (np.arange(n_rows).repeat(_DECOYS_A_ROW), drawn.ravel()),
        regression.shortlisted(views, SHORTLIST),
        targets.nonzero(),
    ]
    codes = np.concatenate([np.ravel_multi_index(part, targets.shape) for part in parts])
    distinct, positions = np.unique(codes, return_inverse=True)
    rows, tags = np.divmod(distinct, n_tags)
    as_decoy = (
        np.bincount(positions[: drawn.size], minlength=len(rows)) / _DECOYS_A_ROW / chance[tags]
    )
    weights = as_decoy.copy()
    weights[positions[drawn.size :]] = 1
    scores = regression.at(views, rows, tags)
    return CellSample(tags, scores, values_at(targets, rows, tags), weights, as_decoy)


def fit_tail_link(
    cells: CellSample, n_views: int, mean: Array, rate: Array, n_rows: float
) -> TailLink:
    """Fit on the first `n_views` scores, by Fisher scoring with step halving."""
    unit = mean.clip(0.5 / n_rows, 1 - 0.5 / (n_rows + 1))
    offset = logit((unit - rate).clip(unit / 20)).astype(np.float32)
    log_uses = np.log(unit * n_rows / _TYPICAL_USES)
    terms = np.vstack([np.ones_like(cells.targets), np.arcsinh(cells.scores / unit[cells.tags])])
    terms = terms[: 1 + n_views]
    design = np.vstack([terms, terms * log_uses[cells.tags]]).astype(float)
    floor, base, given = rate[cells.tags], offset[cells.tags], cells.targets
    # A tag's only use has nothing to be scored from, and would teach that scores mislead.
    weights = cells.weights * (mean[cells.tags] * n_rows > 1.5)

    def evaluate(coefficients: Array) -> tuple[float, Array, Array]:
        true = expit(base + coefficients @ design)
        candidate = (floor + (1 - floor) * true).clip(1e-12, 1 - 1e-9)
        fit = weights @ (xlogy(given, candidate) + xlog1py(1 - given, -candidate))
        return (coefficients - prior) @ (coefficients - prior) / 2 - fit, true, candidate

    prior = np.r_[0, np.full(n_views, 1 / n_views), np.zeros(1 + n_views)]
    coefficients = prior
    loss, true, candidate = evaluate(coefficients)
    for _ in range(_MOST_STEPS):
        ratio = weights * true / candidate
        gradient = design @ (ratio * (given - candidate)) - (coefficients - prior)
        information = (design * (ratio * true * (1 - candidate))) @ design.T + np.eye(len(design))
        step, before = np.linalg.solve(information, gradient), loss
        while (trial := evaluate(coefficients + step))[0] > before and np.abs(step).max() > 1e-6:
            step /= 2
        coefficients, (loss, true, candidate) = coefficients + step, trial
        if before - loss < 1e-4 * loss:
            break
    return TailLink(offset, unit, log_uses, coefficients.reshape(2, -1).astype(np.float32))


def floor_of(
    cells: CellSample, link: TailLink, mean: Array, counted: Array, most_by_use: float
) -> tuple[float, float]:
    """The candidates' rate where a tag scores lowest, as ``(a, b)`` of ``a + b * mean``.

    This is Storey's estimate of the share of nulls, for the rarer and the commoner half of the
    `counted` tags. Noise that is even over the tags gives a, and noise that follows their
    popularity gives b.
    """
    counted = counted[cells.tags]
    decoys = counted & (cells.decoy_weights > 0)
    if not decoys.any():
        return 0, 0
    lift = link(cells.scores, cells.tags) - link(np.zeros_like(cells.scores), cells.tags)
    low = counted & (lift <= np.quantile(lift[decoys], _LOWEST_SHARE))
    mean = mean[cells.tags]
    rarer = mean <= np.median(mean[decoys])
    halves = np.stack([low & rarer, low & ~rarer])
    exposure = (halves * cells.decoy_weights) @ np.column_stack([np.ones_like(mean), mean])
    given = halves @ cells.targets.astype(float)
    by_use = min(nnls(exposure, given)[0][1], most_by_use)
    return max((given[0] - by_use * exposure[0, 1]) / max(exposure[0, 0], 1), 0), by_use
