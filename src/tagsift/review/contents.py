"""What a person needs to see of a row: its text, values or pictures, and the rows most like it."""

from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from tagsift._arrays import Array, Matrix, dense
from tagsift.data.dataset import Dataset
from tagsift.data.features.pictures import thumbnail
from tagsift.solvers.scaling import fit_scaling

_SIMILAR_ROWS, _FEATURES_SHOWN = 3, 5
_MOST_FIELDS, _FIELD_LENGTH = 12, 80
# The search for similar rows goes through this many feature values at the most.
_VALUES_SEARCHED = 3_000_000
_FIELDS = ("number", "category", "date")


class Contents:
    """Describes rows of a data set, on demand."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._X = data, data.X
        self._texts, self._fields = _columns(data, "text"), _columns(data, *_FIELDS)
        self._pictures = list(_columns(data, "image").values())
        n_searched = int(len(data.ids) * _VALUES_SEARCHED / max(data.X.size, 1)) + 1
        self._searched = np.random.default_rng(0).permutation(len(data.ids))[:n_searched]
        if self._X.shape[1]:
            sample = self._X[self._searched].astype(np.float32)
            # A featuriser has already weighted its columns.
            self._scaling = fit_scaling(sample, "standard" if data.featuriser is None else "none")
            pool = self._directions(self._searched).T
            self._pool = sparse.csr_array(pool) if sparse.issparse(pool) else pool

    def describe(self, row: int, length: int) -> dict[str, object]:
        """A row without its tags, in about `length` letters."""
        filled = [(name, cells[row]) for name, cells in self._texts.items() if cells[row]]
        share = max(length // (len(shown := filled[:_MOST_FIELDS]) or 1), _FIELD_LENGTH)
        return {
            "index": row,
            "number": int(self._data.row_numbers[row]),
            "id": self._data.ids[row],
            "texts": [(_cut(name), _cut(text, share)) for name, text in shown],
            "fields": self._row_fields(row),
            "pictures": [Path(cells[row]).name for cells in self._pictures],
        }

    def cells(self, row: int) -> dict[str, object]:
        """For the descriptions of tags, which may name a column."""
        return {name: cells[row] for name, cells in (self._texts | self._fields).items()}

    def picture(self, row: int, column: int, size: int) -> bytes | None:
        """A JPEG of one of the row's pictures, or None if it cannot be read."""
        is_known = 0 <= column < len(self._pictures)
        return thumbnail(self._pictures[column][row], size) if is_known else None

    def similar(self, row: int) -> list[int]:
        """The nearest other rows, by the angle between their features."""
        if not self._X.shape[1]:
            return []
        [likeness] = safe_sparse_dot(
            self._directions(np.array([row])), self._pool, dense_output=True
        )
        likeness[self._searched == row] = 0
        best = np.argsort(-likeness)[:_SIMILAR_ROWS]
        return self._searched[best[likeness[best] > 0]].tolist()

    def _row_fields(self, row: int) -> list[tuple[str, str]]:
        """The row's other columns; without any, its most unusual features."""
        if not (self._texts or self._fields or self._pictures) and self._X.shape[1]:
            return self._unusual_features(row)
        values = ((name, _cut(_show(cells[row]))) for name, cells in self._fields.items())
        filled = [(_cut(name), value) for name, value in values if value]
        if len(filled) > _MOST_FIELDS:
            return [*filled[:_MOST_FIELDS], ("not shown", f"{len(filled) - _MOST_FIELDS} columns")]
        return filled

    def _directions(self, rows: Array) -> Matrix:
        return normalize(self._scaling(self._X[rows]).astype(np.float32))

    def _unusual_features(self, row: int) -> list[tuple[str, str]]:
        values = dense(self._X[row : row + 1]).ravel()
        offset = 0 if self._scaling.offset is None else self._scaling.offset
        size = np.abs((values - offset) * self._scaling.factor)
        filled = np.flatnonzero(size)
        largest = filled[np.argsort(-size[filled], kind="stable")[:_FEATURES_SHOWN]]
        return [(f"feature {column + 1}", f"{values[column]:.4g}") for column in largest]


def searchable_columns(data: Dataset) -> list[list[str]]:
    """The cells that `Contents` shows, as it spells them."""
    fields = list(_columns(data, *_FIELDS).values())[:_MOST_FIELDS]
    categories = _columns(data, "category").values() if len(fields) == _MOST_FIELDS else []
    return [
        *map(list, _columns(data, "text").values()),
        *(list(map(_show, cells)) for cells in (*fields, *categories)),
        *([Path(cell).name for cell in cells] for cells in _columns(data, "image").values()),
    ]


def _columns(data: Dataset, *kinds: str) -> dict[str, ExtensionArray]:
    if data.records is None:
        return {}
    return {name: data.records[name].array for name, kind in data.kinds.items() if kind in kinds}


def _show(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _cut(text: str, length: int = _FIELD_LENGTH) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
