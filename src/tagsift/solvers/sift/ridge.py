"""Ridge regression from sums over rows, with a penalty for each direction of label space.

Tags rise and fall together. Along the principal directions of the labels, a few carry most of
what the features can predict and the rest is mostly noise, so each gets its own penalty, by
marginal likelihood. One eigendecomposition serves them all, and gives leave-one-out scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import softmax

from tagsift._arrays import Array

_LOG_PENALTIES = np.arange(-5.0, 14.0)
_PENALTIES = 2**_LOG_PENALTIES
_LEADING = 20


@dataclass(frozen=True)
class Sums:
    """Sums over rows of features F and targets T: all that ridge needs to know of the data."""

    n_rows: int
    features: Array
    targets: Array
    cross: Array  # F'T
    target_gram: Array  # T'T
    feature_gram: Array | float  # F'F, or 0 where it is known already

    @classmethod
    def of(cls, features: Array, targets: Array, whitening: Array | None = None) -> "Sums":
        """With `whitening`, F'F is included, for the whitened features."""
        gram = 0.0
        if whitening is not None:
            # Whitening afterwards would be cheaper, but magnifies the rounding of float32.
            white = features @ whitening
            gram = (white.T @ white).astype(float)
        return cls(
            len(features),
            features.sum(axis=0, dtype=float),
            targets.sum(axis=0, dtype=float),
            (features.T @ targets).astype(float),
            (targets.T @ targets).astype(float),
            gram,
        )

    def __add__(self, other: "Sums") -> "Sums":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Sums(*(mine + theirs for mine, theirs in pairs))


@dataclass(frozen=True)
class Spectrum:
    """The basis in which the centred features are uncorrelated."""

    mean: Array
    basis: Array
    values: Array
    n_rows: int

    @classmethod
    def of(cls, sums: Sums, whitening: Array) -> "Spectrum":
        mean = sums.features / sums.n_rows
        white_mean = mean @ whitening
        gram = sums.feature_gram - sums.n_rows * np.outer(white_mean, white_mean)
        values, vectors = linalg.eigh(gram.astype(np.float32), driver="evd", check_finite=False)
        values = values.clip(0).astype(float)
        return cls(mean.astype(np.float32), whitening @ vectors, values, sums.n_rows)

    def locate(self, features: Array) -> tuple[Array, Array]:
        """Each row's weight in its own fit under each penalty, and its leading components."""
        rotated = (features - self.mean) @ self.basis
        leading = slice(-_LEADING, None)
        place = rotated[:, leading] * np.sqrt(self.n_rows / (self.values[leading].mean() + 1e-9))
        rotated *= rotated
        return rotated @ (1 / (self.values[:, None] + _PENALTIES)).astype(np.float32), place


@dataclass(frozen=True)
class Ridge:
    """A fitted regression. Its scores are departures from each target's mean."""

    n_rows: int
    feature_mean: Array
    mean: Array  # (n_labels,)
    weights: Array  # (n_features, n_labels)
    directions: Array  # (n_labels, n_labels)
    belief: Array  # (n_penalties, n_labels): how likely each penalty is, for each direction

    def scores(self, features: Array) -> Array:
        return features @ self.weights - self.feature_mean @ self.weights

    def left_out(self, features: Array, leverage: Array, targets: Array) -> Array:
        """The scores that training rows would get from a fit without them, its mean included."""
        own_share = np.minimum(leverage @ self.belief + 1 / self.n_rows, 0.999)
        centred = targets - self.mean
        residual = (centred - self.scores(features)) @ self.directions / (1 - own_share)
        return centred * (self.n_rows / max(self.n_rows - 1, 1)) - residual @ self.directions.T


def fit_ridge(sums: Sums, spectrum: Spectrum) -> Ridge:
    mean = sums.targets / sums.n_rows
    scatter, directions = np.linalg.eigh(sums.target_gram - np.outer(sums.targets, mean))
    cross = spectrum.basis.T @ (sums.cross - np.outer(sums.features, mean)) @ directions
    shrunk = 1 / (spectrum.values[:, None] + _PENALTIES)

    unexplained = np.maximum(scatter - shrunk.T @ cross**2, 1e-6)
    complexity = np.log1p(spectrum.values[:, None] / _PENALTIES).sum(axis=0)
    log_evidence = -((sums.n_rows - 1) * np.log(unexplained) + complexity[:, None]) / 2
    belief = _pool_penalties(log_evidence, scatter)

    weights = spectrum.basis @ (shrunk @ belief * cross) @ directions.T
    arrays = (array.astype(np.float32) for array in (mean, weights, directions, belief))
    return Ridge(sums.n_rows, spectrum.mean, *arrays)


def _pool_penalties(log_evidence: Array, scatter: Array) -> Array:
    """Empirical Bayes: log penalties scatter about a line in their directions' log variance."""
    belief = softmax(log_evidence, axis=0)
    floor = 1e-3 * max(scatter.mean(), 1e-9)
    varies = scatter > floor
    if not varies.any():
        return belief
    size = np.log(scatter.clip(0) + floor)
    line = np.column_stack([np.ones_like(size), size - size[varies].mean()])
    for _ in range(10):
        typical = _LOG_PENALTIES @ belief
        trend = line @ np.linalg.lstsq(line[varies], typical[varies], rcond=1e-3)[0]
        departure = (_LOG_PENALTIES[:, None] - trend) ** 2
        variance = ((belief * departure)[:, varies].sum() + 2) / (varies.sum() + 2)
        belief = softmax(log_evidence - departure / (2 * variance), axis=0)
    return belief
