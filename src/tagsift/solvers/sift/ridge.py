"""Ridge regression from sums over rows, with the penalty chosen by marginal likelihood.

One eigendecomposition serves every penalty and every target, and gives leave-one-out scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from tagsift._arrays import Array
from tagsift._sums import AddsUp
from tagsift.solvers.judge.scored import POSITIONS

PENALTIES = 2 ** np.arange(-5.0, 14.0)
_ROWS_AT_ONCE, _BAND = 2000, 128


@dataclass(frozen=True)
class Sums(AddsUp):
    """Sums over rows of features F and targets T: all that ridge needs to know of the data."""

    n_rows: int
    features: Array
    targets: Array
    squares: Array  # of the targets
    cross: Array  # F'T
    feature_gram: Array | float  # F'F, or 0 where it is known already

    @classmethod
    def of(cls, features: Array, targets: Array, whitening: Array | None = None) -> "Sums":
        """With a triangular `whitening`, F'F is included, for the whitened features."""
        ones = np.ones(len(features), features.dtype)
        return cls(
            len(features),
            (ones @ features).astype(float),
            targets.sum(axis=0, dtype=float),
            (targets * targets).sum(axis=0, dtype=float),
            (targets.T @ features).T.astype(float),
            0.0 if whitening is None else _whitened_gram(features, whitening),
        )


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

    def leverage(self, features: Array) -> Array:
        """Each row's weight in its own fit, under each penalty."""
        shrunk = (1 / (self.values[:, None] + PENALTIES)).astype(np.float32)
        leverage = np.empty((len(features), len(PENALTIES)), features.dtype)
        for rows in gen_batches(len(features), _ROWS_AT_ONCE):
            rotated = (features[rows] - self.mean) @ self.basis
            rotated *= rotated
            leverage[rows] = rotated @ shrunk
        return leverage

    def hat_basis(self, penalty: int, n_rows: int) -> Array:
        """The basis in which rows' products are the hat matrix of a ridge on `n_rows` like them."""
        values = self.values * (n_rows / self.n_rows) + PENALTIES[penalty]
        return self.basis / np.sqrt(values).astype(np.float32)

    def axes(self) -> Array:
        """The leading components, scaled so that a typical row lies at a distance of 1."""
        axes = self.basis[:, ::-1][:, :POSITIONS]
        scale = np.sqrt(self.n_rows / (self.values[-POSITIONS:].sum() + 1e-9))
        return np.pad(axes * scale, [(0, 0), (0, POSITIONS - axes.shape[1])]).astype(np.float32)


@dataclass(frozen=True)
class Ridge:
    """A fitted regression. Its scores are departures from each target's mean."""

    n_rows: int
    feature_mean: Array
    mean: Array  # (n_labels,)
    weights: Array  # (n_features, n_labels)
    penalty: int  # an index into PENALTIES

    def scores(self, features: Array) -> Array:
        return features @ self.weights - self.feature_mean @ self.weights

    def left_out(self, features: Array, leverage: Array, targets: Array) -> Array:
        """The scores that training rows would get from a fit without them, its mean included."""
        own_share = np.minimum(leverage[:, [self.penalty]] + 1 / self.n_rows, 0.999)
        centred = targets - self.mean
        residual = (centred - self.scores(features)) / (1 - own_share)
        return centred * (self.n_rows / max(self.n_rows - 1, 1)) - residual


def fit_ridge(sums: Sums, spectrum: Spectrum, penalty: int | None = None) -> Ridge:
    mean = sums.targets / sums.n_rows
    cross = spectrum.basis.T @ (sums.cross - np.outer(sums.features, mean)).astype(np.float32)
    shrunk = (1 / (spectrum.values[:, None] + PENALTIES)).astype(np.float32)
    if penalty is None:
        scatter = sums.squares - sums.targets * mean
        unexplained = np.maximum(scatter - shrunk.T @ cross**2, 1e-6)
        complexity = np.log1p(spectrum.values[:, None] / PENALTIES).sum(axis=0)
        cost = (sums.n_rows - 1) * np.log(unexplained) + complexity[:, None]
        # A tag has a say by its variance, or a crowd of rare ones would silence the rest.
        penalty = int((cost @ scatter).argmin())
    weights = spectrum.basis @ (shrunk[:, [penalty]] * cross)
    return Ridge(sums.n_rows, spectrum.mean, mean.astype(np.float32), weights, penalty)


def _whitened_gram(features: Array, whitening: Array) -> Array:
    """Whitening afterwards would be cheaper, but magnifies the rounding of float32."""
    gram = np.zeros(whitening.shape)
    for rows in gen_batches(len(features), _ROWS_AT_ONCE):
        white = np.empty_like(features[rows])
        for band in gen_batches(len(gram), _BAND):
            # Below each band of columns, the matrix is zero.
            above = slice(band.stop)
            np.matmul(features[rows, above], whitening[above, band], out=white[:, band])
        gram += white.T @ white
    return gram
