"""Numbers in text, and checks of dense or sparse matrices that name the line at fault."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError

# Narrower than `float`, which also takes "1_000", "nan" and the digits of other scripts.
NUMBER = r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
INDEX = r"[0-9]{1,15}"


def number_text(number: float) -> str:
    """A number that serves as an id: 7, not 7.0."""
    return str(int(number)) if float(number).is_integer() else str(number)


def stored_values(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def find_cell(matrix: Matrix, test: Callable[[Array], Array]) -> tuple[int, int, float] | None:
    """The row, column and value of the first cell that passes `test`, which zero must not."""
    if not test(stored_values(matrix)).any():
        return None
    rows, columns, values = sparse.find(matrix.astype(float))
    first = test(values).argmax()
    return rows[first], columns[first], values[first]


def to_csr(
    rows: list[Array], width: int, lines: list[int], where: str, first: int = 0
) -> sparse.csr_array:
    """From rows in which an index and a value alternate. The indices count from `first`."""
    indices, values = np.concatenate([[], *rows]).reshape(-1, 2).T
    # scikit-learn's linear models take only 32-bit indices.
    owners = np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) // 2 for row in rows])
    if len(beyond := np.flatnonzero(indices >= width + first)):
        raise InputError(
            f"{where}, line {lines[owners[beyond[0]]]}: index {indices[beyond[0]]:,.0f} is past "
            f"the last that is allowed, {width - 1 + first:,}. Correct the row or the header."
        )
    columns = indices.astype(np.int32) - first
    matrix = sparse.csr_array((values, (owners, columns)), shape=(len(rows), width))
    if matrix.nnz < len(values):
        cells, counts = np.unique(np.c_[owners, columns + first], axis=0, return_counts=True)
        row, index = cells[counts.argmax()]
        raise InputError(f"{where}, line {lines[row]}: index {index} is given twice. Remove one.")
    return finite(matrix, lines, where)


def finite(matrix: Matrix, lines: list[int], where: str) -> Matrix:
    if cell := find_cell(matrix, np.isinf):
        raise InputError(f"{where}, line {lines[cell[0]]}: a number is too large. Correct it.")
    return matrix


def binary_tags(values: Matrix, where: str, lines: Array | None = None) -> Matrix:
    """Booleans from 0/1 or -1/+1. A mix of the two is refused: there one means "unknown"."""
    stored = stored_values(values)
    absent = 0 if np.count_nonzero(stored) < np.prod(values.shape) else -1
    if cell := find_cell(values, lambda cells: (cells != 1) & (cells != absent)):
        row, column, value = cell
        at = f"row {row + 1}" if lines is None else f"line {lines[row]}"
        raise InputError(
            f"{where}, {at}: tag {column + 1} is {'missing' if np.isnan(value) else f'{value:g}'}. "
            "Make the tags all 0 and 1, or all -1 and +1, with one column for each tag."
        )
    return values > 0
