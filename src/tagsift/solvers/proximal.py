"""Proximal operators, and the step size rule of the solvers that split a problem with them."""

import numpy as np

from tagsift._arrays import Array


def soft_threshold(A: Array, threshold: float) -> Array:
    """Move each entry towards 0 by `threshold`: the proximal operator of the l1 norm."""
    return A - np.clip(A, -threshold, threshold)


def singular_value_threshold(A: Array, threshold: float) -> tuple[Array, float]:
    """Shrink the singular values by `threshold`. Return the result and its nuclear norm.

    The Gram matrix of the short side gives them several times faster than an SVD.
    """
    if A.shape[0] < A.shape[1]:
        shrunk, norm = singular_value_threshold(A.T, threshold)
        return shrunk.T, norm
    squares, vectors = np.linalg.eigh(A.T @ A)
    kept = squares > threshold**2
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    shrunk = np.linalg.multi_dot([A, vectors * (1 - threshold / values), vectors.T])
    return shrunk, float((values - threshold).sum())


def project_to_least_sum(A: Array, mask: Array, total: Array) -> Array:
    """The nearest rows that are non-negative, 0 outside `mask`, and sum to at least `total`.

    A row whose mask is empty is all 0.
    """
    A = np.where(mask, A, -np.inf)
    shift = np.where(mask.any(axis=1), _simplex_shift(A, total[:, None]), 0)
    return np.maximum(A - np.minimum(shift, 0)[:, None], 0)


def project_to_simplex(A: Array) -> Array:
    """The nearest rows that are non-negative and sum to 1."""
    return np.maximum(A - _simplex_shift(A, 1)[:, None], 0)


def _simplex_shift(A: Array, total: Array | float) -> Array:
    """What to take from each row's entries, so that those left positive sum to `total`."""
    descending = np.sort(A, axis=1)[:, ::-1]
    return ((descending.cumsum(axis=1) - total) / np.arange(1, A.shape[1] + 1)).max(axis=1)


def polar(A: Array) -> Array:
    """UV' of the thin SVD: the nearest matrix with orthonormal columns, or rows if `A` is wide.

    Directions in which `A` is null are left out, as rounding error alone would choose them.
    """
    U, values, Vt = np.linalg.svd(A, full_matrices=False)
    kept = values > 1e-10 * values[0]
    return U[:, kept] @ Vt[kept]


def rebalance(mu: float, violation: float, movement: float) -> float:
    """ADMM's next penalty: higher if the constraints lag behind the iterates, lower if they lead.

    A penalty that only grows freezes the iterates before they reach the minimum.
    """
    if violation > 3 * movement:
        return min(mu * 1.5, 1e8)
    if movement > 3 * violation:
        return max(mu / 1.5, 1e-4)
    return mu
