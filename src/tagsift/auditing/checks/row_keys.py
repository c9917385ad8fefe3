"""A row's key: a short digest of what the row holds, by which an answer finds it again.

A key has two halves. The first is of all the row's filled cells. The second is of its most telling
cell alone, and so outlasts a column that is added, ignored or read as another kind. Neither depends
on the tags, the id or the other rows. Sheets and review stores hold keys, so a row must have the
same key in every release.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.util import hash_array
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data.dataset import Dataset

# The letter keeps a spreadsheet from seeing a number or a date.
_KEY = re.compile(r"k([0-9a-f]{12})-([0-9a-f]{10})")
_WHOLE_SHIFT, _CELL_SHIFT = np.uint64(64 - 48), np.uint64(64 - 40)
# How telling a cell is. A text or a category adds its length.
_TEXT, _VECTOR, _FRACTION, _INTEGER = 1000, 200, 100, 1
_ROWS_AT_ONCE = 2048


class Digests(NamedTuple):
    """The halves of each row's key, as numbers. Both are 0 for a row that holds nothing."""

    whole: Array
    telling: Array

    def keys(self) -> list[str]:
        halves = zip(self.whole.tolist(), self.telling.tolist(), strict=True)
        return [f"k{whole:012x}-{telling:010x}" for whole, telling in halves]


def row_keys(data: Dataset) -> list[str]:
    """Each row's key. Exact copies share one: `find_rows` tells them apart by id and position."""
    return digests(data).keys()


def parse_key(key: str) -> tuple[int, int] | None:
    """The two halves, or None if the text is not a key."""
    match = _KEY.fullmatch(key.strip().lower())
    return (int(match[1], 16), int(match[2], 16)) if match else None


def digests(data: Dataset) -> Digests:
    whole, telling = np.zeros((2, len(data.ids)), np.uint64)
    highest = np.zeros(len(data.ids), int)
    for name, hashes, weights in _columns(data):
        whole += hash_array(hashes ^ hash_texts([name])) * (weights > 0)
        telling = np.where(weights > highest, hashes, telling)
        highest = np.maximum(highest, weights)
    return Digests(whole >> _WHOLE_SHIFT, telling >> _CELL_SHIFT)


def cell_digests(data: Dataset) -> Iterator[Array]:
    """For each column, what the second half of a key would be if that cell were the telling one."""
    return ((hashes >> _CELL_SHIFT) * (weights > 0) for _, hashes, weights in _columns(data))


def hash_texts(texts: list[str]) -> Array:
    return hash_array(np.array(texts, dtype=object), categorize=False)


def _columns(data: Dataset) -> Iterator[tuple[str, Array, Array]]:
    """Each column's name, its cells' hashes, and how telling each cell is: 0 if it is empty."""
    if data.records is None or not data.kinds:
        yield "", *_vectors(data.X)
        return
    for name in sorted(data.kinds):
        column, kind = data.records[name], data.kinds[name]
        if kind == "number":
            yield name, *_numbers(column.to_numpy(float))
        elif kind == "date":
            yield name, hash_texts(list(map(str, column))), column.notna().to_numpy() * _INTEGER
        elif kind == "embedding":
            yield name, *_vectors(_stacked(column))
        else:
            cells = column.fillna("").tolist()
            if kind == "image":
                # The pictures may move, and two folders may each have a 1.jpg.
                yield f"{name} size", *_numbers(np.array(list(map(_file_size, cells))))
                cells = [Path(cell).name for cell in cells]
            lengths = np.array(list(map(len, cells)), int)
            yield name, hash_texts(cells), lengths + _TEXT * (lengths > 0) * (kind != "category")


def _numbers(values: Array) -> tuple[Array, Array]:
    """A fraction is rounded, since a spreadsheet does not save all of its digits."""
    is_integer = values == values.round()
    with np.errstate(over="ignore"):
        rounded = np.where(is_integer, values, values.astype(np.float32)) + 0.0
    weights = np.where(is_integer, _INTEGER, _FRACTION) * ~np.isnan(values)
    return hash_array(~rounded.view(np.uint64)), weights


def _vectors(X: Matrix) -> tuple[Array, Array]:
    """The same for a dense matrix and a sparse one."""
    factors = hash_array(np.arange(1, X.shape[1] + 1)) | np.uint64(1)
    sums = np.zeros(X.shape[0], np.uint64)
    for start in range(0, len(sums), _ROWS_AT_ONCE):
        block = X[start : start + _ROWS_AT_ONCE]
        if sparse.issparse(block):
            bits = sparse.csr_array(block, copy=True)
            bits.data = _bits(bits.data)
        else:
            bits = _bits(block)
        sums[start : start + _ROWS_AT_ONCE] = bits @ factors
    return hash_array(sums), (sums != 0) * _VECTOR


def _bits(values: Array) -> Array:
    return (values.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)


def _stacked(column: pd.Series) -> Array:
    """A missing vector counts as zeros."""
    is_filled = column.notna().to_numpy()
    filled = np.stack(column[is_filled].tolist()) if is_filled.any() else np.empty((0, 0))
    vectors = np.zeros((len(column), filled.shape[1]), np.float32)
    vectors[is_filled] = filled
    return vectors


def _file_size(path: str) -> float:
    try:
        return float(Path(path).stat().st_size) if path else np.nan
    except (OSError, ValueError):
        return np.nan
