"""A linear model beside the kernel, for data with more columns than the kernel has centres.

A few hundred centres cannot hold what single rare words say. There is no cheap leave-one-out
here, so five models are fitted, and a row is scored by the one that did not see it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.solvers.sift.folds import N_FOLDS, fold_keys, out_of_fold
from tagsift.solvers.sift.rows import in_threads

_MOST_WEIGHTS = 10_000_000
# Stopping early does most of the shrinking, and the mix with the kernel sets the scale.
_PENALTY = 0.3
_STEPS = 6
_STACKING_PRIOR = 100.0  # in rows: how much a tag leans on the mix that suits all tags


@dataclass(frozen=True)
class Linear:
    """Ridge weights on the most used columns, for each fold."""

    columns: Array
    weights: Array  # (n_folds, n_columns, n_labels)
    intercepts: Array  # (n_folds, n_labels)

    def left_out(self, points: Matrix) -> Array:
        return out_of_fold(
            points[:, self.columns], fold_keys(points), self.weights, self.intercepts
        )


def fit_linear(points: Matrix, targets: Array, n_jobs: int | None) -> Linear:
    """Regress each fold's centred `targets` on `points`, by conjugate gradients."""
    uses = (points != 0).sum(axis=0)
    columns = np.sort(np.argsort(-uses, kind="stable")[: _MOST_WEIGHTS // targets.shape[1]])
    keys, points = fold_keys(points), points[:, columns]

    def fit(fold: int) -> tuple[Array, Array]:
        rows = np.flatnonzero(keys % N_FOLDS != fold)
        if not rows.size:
            return _ridge(points[:1], targets[:1])  # all zeros
        return _ridge(points[rows], targets[rows])

    weights, intercepts = zip(*in_threads(fit, range(N_FOLDS), n_jobs), strict=True)
    return Linear(columns, np.stack(weights), np.stack(intercepts))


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


def _ridge(points: Matrix, targets: Array) -> tuple[Array, Array]:
    """Weights and intercepts, for all tags at once."""
    mean = np.asarray(points.mean(axis=0), dtype=np.float32)
    transposed = sparse.csr_array(points.T) if sparse.issparse(points) else points.T
    residual = transposed @ (targets - targets.mean(axis=0))
    weights, direction = np.zeros_like(residual), residual.copy()
    size = np.einsum("ij,ij->j", residual, residual)
    for _ in range(_STEPS):
        image = transposed @ (points @ direction - mean @ direction)
        image += _PENALTY * direction
        step = size / (np.einsum("ij,ij->j", direction, image) + 1e-30)
        weights += step * direction
        residual -= step * image
        previous, size = size, np.einsum("ij,ij->j", residual, residual)
        direction *= size / (previous + 1e-30)
        direction += residual
    return weights, -mean @ weights
