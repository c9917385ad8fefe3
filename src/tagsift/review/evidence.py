"""What a person needs to see of a row: its text, values or pictures, and the rows most like it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from tagsift._arrays import Array, Matrix, dense
from tagsift._progress import track
from tagsift.data.dataset import Dataset
from tagsift.data.features.pictures import thumbnail
from tagsift.solvers.scaling import fit_scaling

_SIMILAR_ROWS, _FEATURES_SHOWN = 3, 5
_MOST_FIELDS, _FIELD_LENGTH = 12, 80
# The search costs the rows asked about times the feature values searched, so these are capped.
_DENSE_VALUES, _SPARSE_VALUES = 15_000_000, 3_000_000
_CHUNK_CELLS = 4_000_000


class Evidence:
    """Describes rows of a data set, on demand."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._X = data, data.X
        self.searched = _rows_to_search(self._X)
        self._texts = _columns(data, "text")
        self._fields = _columns(data, "number", "category", "date")
        self._pictures = list(_columns(data, "image").values())
        self.n_pictures = len(self._pictures)

    def describe(self, row: int, length: int) -> dict[str, Any]:
        """A row for ``page/components.js``, without pictures or tags, in about `length` letters."""
        filled = [(name, cells[row]) for name, cells in self._texts.items() if cells[row]]
        share = max(length // (len(shown := filled[:_MOST_FIELDS]) or 1), _FIELD_LENGTH)
        return {
            "number": int(self._data.row_numbers[row]),
            "id": self._data.ids[row],
            "texts": [(_cut(name), _cut(text, share)) for name, text in shown],
            "fields": self._row_fields(row),
        }

    def picture(self, row: int, column: int, size: int) -> bytes | None:
        """A JPEG of one of the row's pictures, or None if it cannot be read."""
        return thumbnail(self._pictures[column][row], size)

    def _row_fields(self, row: int) -> list[tuple[str, str]]:
        """The row's other columns; without any, its most unusual features."""
        if not (self._texts or self._fields or self._pictures) and self._X.shape[1]:
            return self._unusual_features(row)
        values = ((name, _show(cells[row])) for name, cells in self._fields.items())
        filled = [(_cut(name), value) for name, value in values if value]
        if len(filled) > _MOST_FIELDS:
            return [*filled[:_MOST_FIELDS], ("not shown", f"{len(filled) - _MOST_FIELDS} columns")]
        return filled

    def similar(self, rows: Array) -> dict[int, list[int]]:
        """The nearest other rows to each of `rows`, by the angle between their features."""
        found: dict[int, list[int]] = {row: [] for row in rows.tolist()}
        if not self._X.shape[1]:
            return found
        step = max(_CHUNK_CELLS // len(self.searched), 1)
        for start in track(range(0, len(rows), step), "Finding similar rows"):
            chunk = rows[start : start + step]
            likeness = safe_sparse_dot(self._directions(chunk), self._pool, dense_output=True)
            likeness[chunk[:, None] == self.searched] = 0
            for row, others in zip(chunk.tolist(), likeness, strict=True):
                for _ in range(_SIMILAR_ROWS):
                    if others[best := others.argmax()] > 0:
                        found[row].append(int(self.searched[best]))
                        others[best] = 0
        return found

    @cached_property
    def _scaling(self) -> Any:
        # A featuriser has already weighted its columns.
        kind: Any = "standard" if self._data.featuriser is None else "none"
        return fit_scaling(self._X[self.searched].astype(np.float32), kind)

    @cached_property
    def _pool(self) -> Matrix:
        pool = self._directions(self.searched).T
        return sparse.csr_array(pool) if sparse.issparse(pool) else pool

    def _directions(self, rows: Array) -> Matrix:
        return normalize(self._scaling(self._X[rows]).astype(np.float32))

    def _unusual_features(self, row: int) -> list[tuple[str, str]]:
        values = dense(self._X[row : row + 1]).ravel()
        offset = 0 if self._scaling.offset is None else self._scaling.offset
        size = np.abs((values - offset) * self._scaling.factor)
        filled = np.flatnonzero(size)
        largest = filled[np.argsort(-size[filled], kind="stable")[:_FEATURES_SHOWN]]
        return [(f"feature {column + 1}", f"{values[column]:.4g}") for column in largest]


def _columns(data: Dataset, *kinds: str) -> dict[str, Any]:
    if data.records is None:
        return {}
    return {name: data.records[name].array for name, kind in data.kinds.items() if kind in kinds}


def _rows_to_search(X: Matrix) -> Array:
    n_rows = X.shape[0]
    share = (_SPARSE_VALUES if sparse.issparse(X) else _DENSE_VALUES) / max(X.size, 1)
    return np.sort(np.random.default_rng(0).permutation(n_rows)[: max(int(n_rows * share), 1)])


def _show(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return _cut(str(value))


def _cut(text: str, length: int = _FIELD_LENGTH) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
