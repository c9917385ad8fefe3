"""A linear model beside the kernel, for data with more columns than the kernel has centres.

A few hundred centres cannot hold what single rare words say. There is no cheap leave-one-out
here, so five models are fitted, and a row is scored by the one that did not see it.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import gen_even_slices

from tagsift._arrays import Array, Matrix
from tagsift.solvers.sift.chunks import in_threads
from tagsift.solvers.sift.folds import N_FOLDS, Groups, out_of_fold

_MOST_WEIGHTS = 10_000_000
# Stopping early does most of the shrinking, and the mix with the kernel sets the scale.
_PENALTY, _LEAST_SQUARES = 30.0, 0.2
_TAGS_AT_ONCE = 16  # so that the weights stay in cache
_LARGE_PRODUCT = 80_000_000  # multiplications, from which loading Numba pays
_STACKING_PRIOR = 100.0  # in rows: how much a tag leans on the mix that suits all tags


@dataclass(frozen=True)
class Linear:
    """Ridge weights on the most used columns, for each fold."""

    columns: Array
    weights: Array  # (n_folds, n_columns, n_labels)
    intercepts: Array  # (n_folds, n_labels)

    def left_out(self, points: Matrix, groups: Groups) -> Array:
        if len(self.columns) < points.shape[1]:
            points = points[:, self.columns]
        return out_of_fold(points, groups.keys, self.weights, self.intercepts)


@dataclass(frozen=True)
class _Design:
    """The training points as the solver needs them. Axis 1 of its arrays is the fold.

    All the folds share each sparse product, whose cost is mostly that of fetching rows.
    """

    points: Matrix
    transposed: Matrix
    multiply: Callable[[Matrix, Array], Array]
    row_weights: Array  # 0 in a row's own fold
    means: Array
    squares: Array  # of each column

    @classmethod
    def of(cls, points: Matrix, groups: Groups, is_large: bool) -> "_Design":
        transposed, multiply = points.T, operator.matmul
        if is_large:
            from tagsift.solvers.sift.products import product

            transposed, multiply = sparse.csr_array(transposed), product
        is_seen = groups.keys[:, None] % N_FOLDS != np.arange(N_FOLDS)
        weights = is_seen * groups.weights[:, None].astype(np.float32)
        means = multiply(transposed, weights) / np.maximum(weights.sum(axis=0), 1e-9)
        squares = multiply(transposed**2, weights)
        return cls(points, transposed, multiply, weights[..., None], means, squares[..., None])

    def times(self, weights: Array) -> Array:
        return self._product(self.points, weights)

    def transposed_times(self, values: Array) -> Array:
        return self._product(self.transposed, values)

    def at_the_mean(self, weights: Array) -> Array:
        return (self.means.T[:, None] @ weights.transpose(1, 0, 2))[:, 0]

    def _product(self, left: Matrix, right: Array) -> Array:
        return self.multiply(left, right.reshape(len(right), -1)).reshape(-1, *right.shape[1:])


def fit_linear(
    points: Matrix, targets: Array, groups: Groups, n_jobs: int | None, n_steps: int
) -> Linear:
    """Regress each fold's centred `targets` on `points`, by preconditioned conjugate gradients."""
    columns, n_tags = np.arange(points.shape[1]), targets.shape[1]
    if len(columns) > (most := _MOST_WEIGHTS // n_tags):
        columns = np.sort(np.argsort(-(points != 0).sum(axis=0), kind="stable")[:most])
        points = points[:, columns]
    is_large = not isinstance(points, np.ndarray) and points.nnz * n_tags > _LARGE_PRODUCT
    design = _Design.of(points, groups, is_large)
    weights = np.empty((N_FOLDS, len(columns), n_tags), np.float32)
    intercepts = np.empty((N_FOLDS, n_tags), np.float32)

    def fit(tags: slice) -> None:
        fitted = _ridge(design, targets[:, tags], n_steps)
        weights[..., tags] = fitted.transpose(1, 0, 2)
        intercepts[:, tags] = -design.at_the_mean(fitted)

    list(in_threads(fit, list(gen_even_slices(n_tags, -(-n_tags // _TAGS_AT_ONCE))), n_jobs))
    return Linear(columns, weights, intercepts)


def fit_mix(kernel: Array, linear: Array, centred_targets: Array) -> Array:
    """How much of each of two out-of-sample scores best predicts each tag: (2, n_labels)."""
    scores = np.stack([kernel.T, linear.T], axis=1)
    gram = (scores @ scores.transpose(0, 2, 1)).astype(float)
    cross = (scores @ centred_targets.T[:, :, None]).astype(float)
    noise = centred_targets.var(axis=0)[:, None, None] + 1e-9
    gram, cross = gram / noise, cross / noise
    kernel_alone = np.array([[1], [0]])
    common = np.linalg.solve(gram.sum(axis=0) + np.eye(2), cross.sum(axis=0) + kernel_alone).clip(0)
    prior = _STACKING_PRIOR * np.eye(2)
    mix = np.linalg.solve(gram + prior, cross + prior @ common)[:, :, 0]
    return mix.T.clip(0).astype(np.float32)


def _ridge(design: _Design, targets: Array, n_steps: int) -> Array:
    """The weights, by column, fold and target. Scaling by the diagonal halves the steps."""
    totals = np.maximum(design.row_weights.sum(axis=0), 1e-9)
    centred = targets[:, None] - design.row_weights[..., 0].T @ targets / totals
    weighted = centred * design.row_weights
    residual = design.transposed_times(weighted)
    penalty = _penalties(residual, design.squares, _dots(centred, weighted) / totals)
    scale = 1 / (design.squares + penalty)
    weights, direction = np.zeros_like(residual), scale * residual
    size = _dots(residual, direction)
    for steps_left in reversed(range(n_steps)):
        fitted = design.times(direction)
        fitted -= design.at_the_mean(direction)
        held_back, weighted = penalty * direction, fitted * design.row_weights
        step = size / (_dots(fitted, weighted) + _dots(direction, held_back) + 1e-30)
        weights += step * direction
        if steps_left:
            held_back += design.transposed_times(weighted)
            held_back *= step
            residual -= held_back
            scaled = scale * residual
            previous, size = size, _dots(residual, scaled)
            direction *= size / (previous + 1e-30)
            direction += scaled
    return weights


def _penalties(cross: Array, squares: Array, variances: Array) -> Array:
    """Few words bear on a tag, so a weight is held back less the more its word alone stands out."""
    squares = squares + np.float32(_LEAST_SQUARES)
    z_squared = cross * cross
    z_squared *= 1 / squares
    z_squared *= 1 / (variances + np.float32(1e-9))
    z_squared += 0.5
    return np.divide(_PENALTY * squares, z_squared, out=z_squared)


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ifj,ifj->fj", left, right)
