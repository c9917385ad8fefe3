"""Products of sparse matrices that come out dense, several times faster than SciPy's.

Numba takes half a second to load, so this module is imported only for large ones.
"""

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.solvers.compiling import compiled

# A fuller row is added faster whole, by vector instructions, than entry by entry.
_DENSE_FROM = 1 / 12

Csr = tuple[Array, Array, Array]


def product(left: sparse.csr_array, right: Matrix) -> Array:
    """``left @ right`` as an array, for a CSR `left`. A row owes nothing to the other rows."""
    result = np.zeros((left.shape[0], right.shape[1]), np.result_type(left.dtype, right.dtype))
    if not sparse.issparse(right):
        _add_dense_rows(_parts(left), np.ascontiguousarray(right), result)
        return result
    right = sparse.csr_array(right)
    is_full = np.diff(right.indptr) > _DENSE_FROM * right.shape[1]
    full = np.flatnonzero(is_full)
    _add_dense_rows(_parts(left[:, full]), right[full].toarray(), result)
    _add_sparse_rows(_parts(left), _parts(right), is_full, result)
    return result


def _parts(matrix: sparse.csr_array) -> Csr:
    """Unsigned indices spare the loops a test for negative ones."""
    columns = np.asarray(matrix.indices, np.int32).view(np.uint32)
    return matrix.data, columns, matrix.indptr.astype(np.uint64)


@compiled(fastmath={"contract"})
def _add_dense_rows(left: Csr, right: Array, result: Array) -> None:
    values, columns, starts = left
    for row in range(len(result)):
        total, start, end = result[row], np.int64(starts[row]), np.int64(starts[row + 1])
        # Four rows at a time, so that the total is loaded and stored a quarter as often.
        for at in range(start, end - 3, 4):
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            first, second = right[columns[at]], right[columns[at + 1]]
            third, fourth = right[columns[at + 2]], right[columns[at + 3]]
            for j in range(len(total)):
                total[j] += a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
        for at in range(end - (end - start) % 4, end):
            a, first = values[at], right[columns[at]]
            for j in range(len(total)):
                total[j] += a * first[j]


@compiled(fastmath={"contract"})
def _add_sparse_rows(left: Csr, right: Csr, skipped: Array, result: Array) -> None:
    values, columns, starts = left
    entries, entry_columns, entry_starts = right
    for row in range(len(result)):
        total = result[row]
        for at in range(starts[row], starts[row + 1]):
            value, column = values[at], columns[at]
            if not skipped[column]:
                for entry in range(entry_starts[column], entry_starts[column + 1]):
                    total[entry_columns[entry]] += value * entries[entry]
