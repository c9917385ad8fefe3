"""The variables of a MATLAB or NumPy file, under flat names such as ``set.views{2}``."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data import limits

# Each value is a matrix, dense or sparse, or a list of texts.
Stored: TypeAlias = dict[str, Matrix]


def member_name(parent: str, key: str | int) -> str:
    return f"{parent}.{key}" if isinstance(key, str) else f"{parent}{{{key + 1}}}"


def is_within(name: str, parent: str) -> bool:
    return name == parent or name.startswith((parent + ".", parent + "{"))


def char_rows(letters: Array) -> list[str]:
    """The rows of a matrix of character codes, without the spaces that pad them."""
    is_utf16 = letters.dtype.itemsize <= 2
    kind, encoding = ("<u2", "utf-16-le") if is_utf16 else ("<u4", "utf-32-le")
    texts = [row.astype(kind).tobytes().decode(encoding, "replace") for row in letters]
    return [text.rstrip() for text in texts] if len(texts) > 1 else texts


def cell_of(name: str, items: Stored) -> Stored:
    """A cell of texts is one list; the items of any other cell stand on their own."""
    if items and all(isinstance(item, list) and len(item) == 1 for item in items.values()):
        return {name: [item[0] for item in items.values()]}
    return items


def checked_sparse(
    values: Array, indices: Array, pointers: Array, shape: tuple[int, ...], where: str
) -> Matrix:
    """A CSC array. SciPy's compiled code reads out of bounds unless the parts are checked."""
    if indices.dtype.kind not in "iu" or pointers.dtype.kind not in "iu":
        raise ValueError("the indices of a sparse matrix are not whole numbers")
    pointers, n_stored = pointers.astype(np.int64), int(pointers[-1])
    values, indices = values[:n_stored], indices[:n_stored].astype(np.int64)
    is_whole = len(pointers) == shape[1] + 1 and len(values) == len(indices) == n_stored
    if not is_whole or pointers[0] or (np.diff(pointers) < 0).any():
        raise ValueError("the parts of a sparse matrix do not fit together")
    if ((indices < 0) | (indices >= shape[0])).any():
        raise ValueError("a sparse matrix has a cell outside its shape")
    # Its other length costs no bytes in the file, and would cost memory here.
    limits.check_feature_count(shape[0], where)
    index_type = np.int32 if n_stored < 2**31 else np.int64
    parts = values.copy(), indices.astype(index_type), pointers.astype(index_type)
    matrix = sparse.csc_array(parts, shape=shape)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
