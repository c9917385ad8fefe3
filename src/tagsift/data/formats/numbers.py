"""Numbers in text, and checks of dense or sparse matrices that name the line at fault."""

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


def stack_pairs(rows: list[Array]) -> tuple[Array, Array, Array]:
    """CSR's data, indices and pointers, from rows in which an index and a value alternate."""
    flat = np.concatenate([np.empty(0), *rows])
    pointers = np.cumsum([0, *(len(row) // 2 for row in rows)])
    return flat[1::2].copy(), flat[::2].astype(np.int64), pointers


def to_csr(
    parts: tuple[Array, Array, Array], width: int, lines: list[int], where: str, first: int = 0
) -> Matrix:
    """A CSR array from `stack_pairs`, whose indices count from `first`."""
    values, indices, pointers = parts
    if (beyond := indices - first >= width).any():
        row = int(np.searchsorted(pointers, beyond.argmax(), side="right")) - 1
        raise InputError(
            f"{where}, line {lines[row]}: index {indices[beyond][0]:,} is past the last that is "
            f"declared or allowed, {width - 1 + first:,}. Correct the row or the header."
        )
    # scikit-learn's linear models take only 32-bit indices.
    index_type = np.int32 if len(values) < 2**31 else np.int64
    matrix = sparse.csr_array(
        (values, (indices - first).astype(index_type), pointers.astype(index_type)),
        shape=(len(lines), width),
    )
    matrix.sort_indices()
    if not matrix.has_canonical_format:
        repeated = np.append(np.diff(matrix.indices) == 0, False)
        repeated[pointers[pointers > 0] - 1] = False
        _, row, column = first_cell(matrix, repeated)
        raise InputError(
            f"{where}, line {lines[row]}: index {column + first} is given twice. Remove one."
        )
    return matrix


def refuse_infinity(values: Matrix, lines: list[int], where: str) -> None:
    infinite = np.isinf(stored_values(values))
    if infinite.any():
        row = first_cell(values, infinite)[1]
        raise InputError(f"{where}, line {lines[row]}: a number is too large to hold. Correct it.")


def binary_tags(values: Matrix, where: str, lines: list[int] | None = None) -> Matrix:
    """Booleans from 0/1 or -1/+1. A mix of the two is refused: there one means "unknown"."""
    stored = stored_values(values)
    has_zero = (stored == 0).any() or stored.size < values.shape[0] * values.shape[1]
    wrong = (stored != 1) & (stored != (0 if has_zero else -1))
    if wrong.any():
        value, row, column = first_cell(values, wrong)
        found = "missing" if np.isnan(value) else f"{value:g}"
        at = f"row {row + 1}" if lines is None else f"line {lines[row]}"
        raise InputError(
            f"{where}, {at}: tag {column + 1} is {found}. "
            "Make the tags all 0 and 1, or all -1 and +1, with one column for each tag."
        )
    return values > 0


def stored_values(matrix: Matrix) -> Array:
    return matrix.data if sparse.issparse(matrix) else matrix


def first_cell(values: Matrix, chosen: Array) -> tuple[float, int, int]:
    """The value, row and column of the first chosen cell; for CSR `chosen` is over its data."""
    if sparse.issparse(values):
        at = chosen.argmax()
        row = np.searchsorted(values.indptr, at, side="right") - 1
        return values.data[at], int(row), values.indices[at]
    row, column = np.unravel_index(chosen.argmax(), chosen.shape)
    return values[row, column], int(row), int(column)
