"""Ridge systems that are solved many times on the same features."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense

# Past this size one eigendecomposition costs more than all the iterative solves of a fit.
_LARGEST_FACTORISED = 2000
# The callers come back with a better start each round, so a solve need only cut the residual so.
_REDUCTION = 0.3


def squared_row_lengths(X: Matrix) -> Array:
    """Shape (n_rows,), for dense or sparse `X`."""
    return np.asarray((X * X).sum(axis=1))


def with_ones(X: Matrix) -> Matrix:
    """`X` with a last column of ones, whose weight is the intercept."""
    ones = np.ones((X.shape[0], 1))
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(ones)], format="csr")
    return np.hstack([X, ones])


class RidgeSystem:
    """Solves ``(X'X + shift I) W = B`` for any `B` and any positive `shift`.

    The Gram matrix of the shorter side of `X` is factorised once. If both sides are long, no
    Gram matrix is formed, and each solve improves on `start` by conjugate gradients.
    """

    def __init__(self, X: Matrix) -> None:
        self._X = X
        self._wide = X.shape[1] > X.shape[0]
        self._factorised = min(X.shape) <= _LARGEST_FACTORISED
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
            return conjugate_gradients(lambda W: X.T @ (X @ W) + shift * W, B, start, diagonal)
        if self._wide:  # Woodbury's identity
            return (B - X.T @ self._divide(X @ B, shift)) / shift
        return self._divide(B, shift)

    def _divide(self, B: Array, shift: float | Array) -> Array:
        return self._vectors @ (self._vectors.T @ B / (self._values + shift))


def conjugate_gradients(
    multiply: Callable[[Array], Array], B: Array, start: Array, diagonal: Array | float = 1.0
) -> Array:
    """Improve `start` as a solution of ``multiply(W) = B``, a positive definite system a column.

    `diagonal` preconditions it. No step raises the system's quadratic.
    """
    W = start.copy()
    residual = B - multiply(W)
    direction = residual / diagonal
    size = _column_products(residual, direction)
    goal = max(_REDUCTION**2 * size.sum(), 1e-24 * _column_products(B, B / diagonal).sum())
    for _ in range(len(B)):
        if size.sum() <= goal:
            break
        image = multiply(direction)
        step = _ratio(size, _column_products(direction, image))
        W += step * direction
        residual -= step * image
        scaled = residual / diagonal
        previous, size = size, _column_products(residual, scaled)
        direction = scaled + _ratio(size, previous) * direction
    return W


def _column_products(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->j", A, B)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
