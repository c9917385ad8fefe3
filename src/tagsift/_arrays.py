"""The array types that pass between the layers."""

from collections.abc import Sequence
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

Array: TypeAlias = np.ndarray
Matrix: TypeAlias = np.ndarray | sparse.csr_array
# What a user may give for a matrix. It includes a DataFrame.
MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


def is_sparse(matrix: object) -> TypeGuard[sparse.csr_array]:
    """SciPy's `issparse`, in a form that tells a type checker too."""
    return sparse.issparse(matrix)


def dense(matrix: MatrixLike) -> Array:
    """`matrix` as a NumPy array, without a copy if it is one."""
    return matrix.toarray() if is_sparse(matrix) else np.asarray(matrix)


def stack(parts: Sequence[Matrix]) -> Matrix:
    """Join arrays by rows; the result is CSR if any is sparse."""
    if any(sparse.issparse(part) for part in parts):
        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)


def values_at(matrix: Matrix | None, rows: Array, tags: Array) -> Array:
    """A matrix's entries at the (row, tag) pairs; zeros if there is no matrix."""
    if matrix is None or not len(rows):
        return np.zeros(len(rows))
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
    return dense(matrix[rows, tags])


def has_no_entries(X: Matrix) -> Array:
    """Marks the empty rows of a sparse matrix. In a dense one, zeros are values like any other."""
    if sparse.issparse(X) and X.shape[1]:
        return np.diff(sparse.csr_array(X).indptr) == 0
    return np.zeros(X.shape[0], bool)


def entries_at(values: Array, chosen: Array) -> sparse.csr_array:
    """A sparse matrix that stores the `chosen` values, zeros too."""
    return sparse.csr_array((values[chosen > 0], chosen.nonzero()), values.shape)


def entries_where(matrix: sparse.csr_array, stays: Array) -> sparse.csr_array:
    """The matrix with only some of its stored entries."""
    if stays.all():
        return matrix
    starts = np.r_[0, stays.cumsum()][matrix.indptr]
    return sparse.csr_array((matrix.data[stays], matrix.indices[stays], starts), matrix.shape)


def stored_entries(matrix: sparse.csr_array) -> sparse.csr_array:
    """True wherever the matrix stores a value, even a zero."""
    marks = np.ones(matrix.nnz, bool)
    return sparse.csr_array((marks, matrix.indices, matrix.indptr), matrix.shape)
