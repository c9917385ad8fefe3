"""The array types that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
# A NumPy array or a SciPy CSR array. SciPy ships no types, so this cannot be narrower.
Matrix: TypeAlias = Any


def dense(matrix: Matrix) -> Array:
    """`matrix` as a NumPy array, without a copy if it is one."""
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
