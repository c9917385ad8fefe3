"""Small operations on dense and sparse matrices that many solvers need."""

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix


def divide(top: Array | float, bottom: Array, otherwise: Array | float = 0.0) -> Array:
    """``top / bottom`` where `bottom` is above 0, and `otherwise` elsewhere."""
    result = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=float)
    return np.divide(top, bottom, out=result, where=bottom > 0)


def squared_norm(A: Array) -> float:
    """The sum of the squared entries."""
    flat = A.ravel(order="K")
    return float(flat @ flat)


def squared_row_lengths(X: Matrix) -> Array:
    """Shape (n_rows,), for dense or sparse `X`."""
    return np.asarray((X * X).sum(axis=1))


def typical_length(X: Matrix) -> float:
    """The root mean square length of the rows.

    Dividing by it lets one penalty suit 70 dense features and 70,000 sparse ones.
    """
    return float(np.sqrt(squared_row_lengths(X).mean())) or 1.0


def with_ones(X: Matrix) -> Matrix:
    """`X` with a last column of ones, whose weight is the intercept."""
    ones = np.ones((X.shape[0], 1))
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(ones)], format="csr")
    return np.hstack([X, ones])


def with_short_indices(X: Matrix) -> Matrix:
    """Give CSR or CSC features the 32-bit indices that scikit-learn's compiled code requires."""
    if isinstance(X, np.ndarray):
        return X
    return type(X)((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)
