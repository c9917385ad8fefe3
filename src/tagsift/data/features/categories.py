"""One 0/1 feature for each common value of a category."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._state import storable

_MOST_LEVELS = 1000
_CODE = re.compile(r"0{0,20}([0-9]{1,20})(?:\.0)?")


@storable("categories")
@dataclass(frozen=True)
class Categories:
    """A missing cell is a value like any other. A value not seen in training sets no feature."""

    levels: dict[str, list[str]]

    def transform(self, records: pd.DataFrame) -> sparse.csr_array:
        parts = []
        for name, levels in self.levels.items():
            codes = pd.Index(levels, object).get_indexer(pd.Index(_values(records[name]), object))
            # The last row, which is empty, is that of code -1.
            rows = sparse.eye_array(len(levels) + 1, len(levels), dtype=np.float32, format="csr")
            parts.append(rows[codes])
        return sparse.hstack(parts, "csr")


def fit_categories(records: pd.DataFrame, columns: list[str]) -> Categories:
    return Categories({name: _commonest(Counter(_values(records[name]))) for name in columns})


def _commonest(counts: Counter[str]) -> list[str]:
    """The commonest values, sorted. A value of one row teaches nothing, so it is a last resort."""
    values = [value for value, count in counts.items() if count > 1] or list(counts) or [""]
    return sorted(sorted(sorted(values), key=counts.__getitem__, reverse=True)[:_MOST_LEVELS])


def _values(column: pd.Series) -> list[str]:
    cells = column.tolist()
    values = {cell: _value(cell) for cell in set(cells)}
    return [values[cell] for cell in cells]


def _value(cell: str) -> str:
    """Excel saves the code 017 as 17, and pandas as 17.0 if another cell is empty."""
    plain = unicodedata.normalize("NFKC", cell).casefold().strip()
    code = _CODE.fullmatch(plain)
    return code[1] if code else plain
