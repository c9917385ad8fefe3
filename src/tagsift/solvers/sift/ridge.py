"""Ridge regression from sums over rows, with the penalty chosen by marginal likelihood.

One eigendecomposition serves every penalty and every target, and gives leave-one-out scores. A row
with near-copies is scored by a fit without any such row of its fold, which holds its whole group.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from tagsift._arrays import Array
from tagsift._sums import AddsUp
from tagsift.solvers.sift.folds import N_FOLDS, Groups

POSITIONS = 32  # the leading components that tell the judge where a row lies
PENALTIES = 2 ** np.arange(-5.0, 14.0)
_ROWS_AT_ONCE, _BAND = 2000, 128


@dataclass(frozen=True)
class FoldSums(AddsUp):
    """The same as `Sums`, over each fold's rows that have near-copies. The folds are axis 0."""

    n_rows: Array
    features: Array
    targets: Array
    cross: Array
    feature_gram: Array

    @classmethod
    def of(
        cls, features: Array, targets: Array, groups: Groups, whitening: Array | None
    ) -> "FoldSums":
        if (groups.weights == 1).all():
            # Zeros that broadcast to the right shapes.
            return cls(*(np.zeros((N_FOLDS, *[1] * n_axes)) for n_axes in (0, 1, 1, 2, 2)))
        folds = [
            _weighted_sums(features[rows], targets[rows], groups.weights[rows], whitening)
            for rows in groups.copies_by_fold()
        ]
        return cls(*(np.array(sums, np.float32) for sums in zip(*folds, strict=True)))


@dataclass(frozen=True)
class Sums(AddsUp):
    """Weighted sums over rows of features F and targets T: all that ridge needs of the data."""

    n_rows: float
    features: Array
    targets: Array
    cross: Array  # F'T
    feature_gram: Array  # F'F, or 0 where it is known already
    squares: Array  # of the targets
    folds: FoldSums

    @classmethod
    def of(
        cls, features: Array, targets: Array, groups: Groups, whitening: Array | None = None
    ) -> "Sums":
        """With a triangular `whitening`, F'F is included, for the whitened features."""
        return cls(
            *_weighted_sums(features, targets, groups.weights, whitening),
            np.einsum("i,ij,ij->j", groups.weights, targets, targets).astype(float),
            FoldSums.of(features, targets, groups, whitening),
        )

    def __mul__(self, factor: float) -> "Sums":
        *totals, folds = vars(self).values()
        scaled = FoldSums(*(factor * part for part in vars(folds).values()))
        return Sums(*[factor * part for part in totals] + [scaled])


@dataclass(frozen=True)
class FoldSolver:
    """Solves the ridge once for each fold, without the fold's rows that have near-copies."""

    whitening: Array
    grams: Array  # centred and whitened, of the rows that each fit sees
    factors: dict[int, list[Array]] = field(default_factory=dict)  # Cholesky's, for one penalty

    @classmethod
    def of(cls, sums: Sums, whitening: Array) -> "FoldSolver":
        grams = sums.feature_gram.astype(np.float32) - sums.folds.feature_gram
        n_rows = np.maximum(sums.n_rows - sums.folds.n_rows, 1)
        totals = (sums.features - sums.folds.features) @ whitening / np.sqrt(n_rows)[:, None]
        for gram, total in zip(grams, totals.astype(np.float32), strict=True):
            gram -= np.outer(total, total)
        return cls(whitening, grams)

    def __call__(self, sums: Sums, penalty: int) -> tuple[Array, Array]:
        """Each fold's weights, and its intercepts for departures from the targets' means."""
        n_rows = np.maximum(sums.n_rows - sums.folds.n_rows, 1)[:, None]
        means = (sums.features - sums.folds.features) / n_rows
        targets = sums.targets - sums.folds.targets
        cross = sums.cross - sums.folds.cross - means[:, :, None] * targets[:, None]
        white = np.split(self.whitening.T @ np.hstack(cross, dtype=np.float32), N_FOLDS, axis=1)
        solved = [
            linalg.cho_solve((factor, True), part, check_finite=False)
            for factor, part in zip(self._factors(penalty), white, strict=True)
        ]
        weights = np.array(np.split(self.whitening @ np.hstack(solved), N_FOLDS, axis=1))
        return weights, -np.einsum("kf,kfq->kq", means, weights).astype(np.float32)

    def _factors(self, penalty: int) -> list[Array]:
        if penalty not in self.factors:
            self.factors.clear()
            self.factors[penalty] = [_cholesky(gram, PENALTIES[penalty]) for gram in self.grams]
        return self.factors[penalty]


@dataclass(frozen=True)
class Spectrum:
    """The basis in which the centred features are uncorrelated."""

    mean: Array
    basis: Array
    values: Array
    n_rows: float
    fold_solver: FoldSolver | None  # None if no row has a near-copy

    @classmethod
    def of(cls, sums: Sums, whitening: Array) -> "Spectrum":
        mean = sums.features / sums.n_rows
        white_mean = mean @ whitening
        gram = sums.feature_gram - sums.n_rows * np.outer(white_mean, white_mean)
        values, vectors = linalg.eigh(gram.astype(np.float32), driver="evd", check_finite=False)
        values = values.clip(0).astype(float)
        solver = FoldSolver.of(sums, whitening) if sums.folds.n_rows.any() else None
        return cls(mean.astype(np.float32), whitening @ vectors, values, sums.n_rows, solver)

    def leverage(self, features: Array) -> Array:
        """Each row's weight in its own fit, under each penalty."""
        shrunk = (1 / (self.values[:, None] + PENALTIES)).astype(np.float32)
        leverage = np.empty((len(features), len(PENALTIES)), features.dtype)
        for rows in gen_batches(len(features), _ROWS_AT_ONCE):
            rotated = (features[rows] - self.mean) @ self.basis
            rotated *= rotated
            leverage[rows] = rotated @ shrunk
        return leverage

    def hat_basis(self, penalty: int, n_rows: float) -> Array:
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

    n_rows: float
    feature_mean: Array
    mean: Array  # (n_labels,)
    weights: Array  # (n_features, n_labels)
    penalty: int  # an index into PENALTIES
    folds: tuple[Array, Array] | None  # the results of `FoldSolver`

    def scores(self, features: Array) -> Array:
        return features @ self.weights - self.feature_mean @ self.weights

    def left_out(self, features: Array, leverage: Array, targets: Array, groups: Groups) -> Array:
        """The scores that training rows would get from a fit without them, its mean included."""
        own_share = np.minimum(leverage[:, [self.penalty]] + 1 / self.n_rows, 0.999)
        centred = targets - self.mean
        residual = (centred - self.scores(features)) / (1 - own_share)
        scores = centred * (self.n_rows / max(self.n_rows - 1, 1)) - residual
        return self.without_copies(scores, features, groups)

    def without_copies(self, scores: Array, features: Array, groups: Groups) -> Array:
        """Overwrite the `scores` of the rows that have near-copies with their folds' scores."""
        if self.folds is not None:
            for rows, weights, intercept in zip(groups.copies_by_fold(), *self.folds, strict=True):
                scores[rows] = features[rows] @ weights + intercept
        return scores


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
    folds = spectrum.fold_solver(sums, penalty) if spectrum.fold_solver else None
    return Ridge(sums.n_rows, spectrum.mean, mean.astype(np.float32), weights, penalty, folds)


def _weighted_sums(
    features: Array, targets: Array, weights: Array, whitening: Array | None
) -> tuple[float, Array, Array, Array, Array]:
    # The weights ride along as one more target, so that the features are read once.
    weighted = np.column_stack([targets * weights[:, None], weights])
    products = (weighted.T @ features).T.astype(float)
    return (
        float(weights.sum(dtype=float)),
        products[:, -1],
        weighted[:, :-1].sum(axis=0, dtype=float),
        products[:, :-1],
        np.zeros((1, 1)) if whitening is None else _whitened_gram(features, weights, whitening),
    )


def _whitened_gram(features: Array, weights: Array, whitening: Array) -> Array:
    """Whitening afterwards would be cheaper, but magnifies the rounding of float32."""
    gram = np.zeros(whitening.shape)
    for start in range(0, len(features), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        white = np.empty_like(features[rows])
        for band in gen_batches(len(gram), _BAND):
            # Below each band of columns, the matrix is zero.
            above = slice(band.stop)
            np.matmul(features[rows, above], whitening[above, band], out=white[:, band])
        lighter = np.flatnonzero(weights[rows] < 1)
        white[lighter] *= np.sqrt(weights[rows][lighter, None])
        gram += white.T @ white
    return gram


def _cholesky(gram: Array, penalty: float) -> Array:
    """The added share of the trace outweighs the rounding of float32."""
    penalised = gram.copy()
    penalised.flat[:: len(gram) + 1] += penalty + 1e-6 * gram.trace()
    return linalg.cholesky(penalised.T, lower=True, overwrite_a=True, check_finite=False)
