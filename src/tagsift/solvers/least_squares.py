"""Ridge regression, and systems that are solved many times on the same features."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift.solvers.matrices import divide, squared_row_lengths

# Past this size one eigendecomposition costs more than all the iterative solves of a fit.
_LARGEST_FACTORISED = 2000
# The callers come back with a better start each round, so a solve need only cut the residual so.
_REDUCTION, _EXACT_REDUCTION = 0.3, 0.001


def ridge(A: Array, targets: Array, penalty: float) -> Array:
    """The weights that minimise ``|targets - AW|² + penalty |W|²``, for a narrow dense `A`."""
    return np.linalg.solve(A.T @ A + penalty * np.eye(A.shape[1]), A.T @ targets)


class RidgeSystem:
    """Solves ``(X'X + shift I) W = B`` for any `B` and any positive `shift`.

    The Gram matrix of the shorter side of `X` is factorised once. If both sides are long, no
    Gram matrix is formed, and each solve improves on `start` by conjugate gradients.

    `exact` is for a caller whose later rounds do not make up for a rough solve. A dense `X` is
    then always factorised, and conjugate gradients go much further on a sparse one.
    """

    def __init__(self, X: Matrix, *, exact: bool = False) -> None:
        self._X, self._reduction = X, _EXACT_REDUCTION if exact else _REDUCTION
        self._wide = X.shape[1] > X.shape[0]
        self._factorised = min(X.shape) <= _LARGEST_FACTORISED or (exact and not sparse.issparse(X))
        if self._factorised:
            values, self._vectors = np.linalg.eigh(dense(X @ X.T if self._wide else X.T @ X))
            self._values = np.maximum(values, 0)[:, None]
        else:
            self._values = squared_row_lengths(X.T)[:, None]  # the diagonal stands in for them

    def solve(self, B: Array, shift: float | Array, start: Array) -> Array:
        """`B` and `start` have shape (n_features, k); `shift` is one number, or one a column."""
        X = self._X
        if not self._factorised:
            diagonal = self._values + shift
            return conjugate_gradients(
                lambda W: X.T @ (X @ W) + shift * W, B, start, diagonal, self._reduction
            )
        if self._wide:  # Woodbury's identity
            return (B - X.T @ self._divide(X @ B, shift)) / shift
        return self._divide(B, shift)

    def _divide(self, B: Array, shift: float | Array) -> Array:
        return self._vectors @ (self._vectors.T @ B / (self._values + shift))


def conjugate_gradients(
    multiply: Callable[[Array], Array],
    B: Array,
    start: Array,
    diagonal: Array | float = 1.0,
    reduction: float = _REDUCTION,
) -> Array:
    """Improve `start` as a solution of ``multiply(W) = B``, a positive definite system a column.

    `diagonal` preconditions it. No step raises the system's quadratic.
    """
    W = start.copy()
    residual = B - multiply(W)
    direction = residual / diagonal
    size = _column_products(residual, direction)
    goal = max(reduction**2 * size.sum(), 1e-24 * _column_products(B, B / diagonal).sum())
    for _ in range(len(B)):
        if size.sum() <= goal:
            break
        image = multiply(direction)
        step = divide(size, _column_products(direction, image))
        W += step * direction
        residual -= step * image
        scaled = residual / diagonal
        previous, size = size, _column_products(residual, scaled)
        direction = scaled + divide(size, previous) * direction
    return W


def _column_products(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->j", A, B)
