"""The kind of each feature column, and its cells in the type that the featuriser takes."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.features import ColumnKind
from tagsift.data.features.pictures import locate
from tagsift.data.messages import shown
from tagsift.data.tables import names
from tagsift.data.tables.answers import answer_words
from tagsift.data.tables.dates import date_share, read_dates, settle_order
from tagsift.data.tables.numbers import MISSING, NumberReader, number_share
from tagsift.data.tables.table import TEXT, Column, Table, as_text, is_list, is_text, sample

_DECIMAL_MARK, _DATE_ORDER = "decimal mark", "date order"
_VECTOR = re.compile(r"(?:array\()?[\[({](\s*+[-+.]*+\d[-+\d.eE,;\s]*+)[\])}](?:, dtype=\w+)?\)?")
_BARE_VECTOR = re.compile(r"((?:[-+]?\d*\.\d+(?:[eE][-+]?\d+)?(?:[,; ]+|\Z)){4,}+)")


def kind_of(column: Column, title: str) -> ColumnKind | None:
    """What a column holds, or None if it is empty."""
    if column.null_count == len(column):
        return None
    if is_list(column):
        lengths = pc.unique(pc.list_value_length(column)).drop_null().to_pylist()
        item = column.type.value_type
        if pa.types.is_floating(item) or (item != TEXT and len(set(lengths) - {0}) == 1):
            return "embedding" if any(lengths) else None
        return "text" if any(lengths) else None
    if not is_text(column):
        return "date" if pa.types.is_timestamp(column.type) else "number"
    cells = sample(column, 200).to_pylist()
    if not cells:
        return None
    if answer_words(column) is not None:
        return "number"
    if _are_vectors(cells):
        return "embedding"
    if measure := _measure_kind(column, cells):
        return measure
    return "text" if _is_prose(column, cells, title) else "category"


def _are_vectors(cells: list[str]) -> bool:
    vectors = [match[1] for match in map(_match_vector, cells[:20]) if match]
    lengths = {len(_split_vector(vector)) for vector in vectors}
    is_even = len(lengths) == 1 or any("." in vector for vector in vectors)
    return len(vectors) > len(cells[:20]) / 2 and is_even


def _measure_kind(column: Column, cells: list[str]) -> ColumnKind | None:
    """A few stray words among many values are mistakes, to be named when the column is read."""
    if all(cell.isdecimal() for cell in cells) and any(c[0] == "0" and c[1:] for c in cells):
        return None  # Codes such as 02134.
    if {cell.casefold() for cell in cells} <= MISSING:
        return None
    enough = 0.9 if len(set(cells)) > 12 else 0.97
    if number_share(column) >= enough:
        return "number"
    return "date" if date_share(column) >= 0.8 else None


def _is_prose(column: Column, cells: list[str], title: str) -> bool:
    words = np.mean([len(cell.split()) for cell in cells])
    if names.says(names.TEXT, title) or words >= 4:
        return True
    n_distinct, n_filled = len(pc.unique(column)), pc.sum(pc.not_equal(column, "")).as_py()
    return bool(n_distinct > n_filled / 2 and (words >= 2 or n_distinct > 20))


def read_records(
    table: Table, kinds: dict[str, ColumnKind], conventions: dict[str, str]
) -> pd.DataFrame:
    """The typed columns. `conventions` settles what the cells leave open, and learns from them."""
    numeric = [title for title, kind in kinds.items() if kind == "number"]
    numbers = NumberReader(table, numeric, conventions.get(_DECIMAL_MARK))
    dated = [title for title, kind in kinds.items() if kind == "date"]
    if order := settle_order(table, dated, conventions.get(_DATE_ORDER)):
        conventions[_DATE_ORDER] = order
    columns = {}
    for title, kind in kinds.items():
        if kind == "number":
            columns[title] = numbers.read(title)
        elif kind == "date":
            columns[title] = read_dates(table, title, conventions.get(_DATE_ORDER))
        elif kind == "embedding":
            columns[title] = pd.Series(_read_vectors(table, title), dtype=object)
        elif kind == "image":
            folder = table.export.pictures.get(title, table.folder)
            paths = locate(as_text(table.columns[title]).to_pylist(), folder)
            columns[title] = pd.Series(paths, dtype=object)
        else:
            # Not utf8_normalize: asked for NFC, older versions of Arrow give NFD.
            cells = as_text(table.columns[title]).to_numpy(zero_copy_only=False)
            columns[title] = pd.Series([normalize("NFC", cell) for cell in cells], dtype=object)
    if numbers.mark:
        conventions[_DECIMAL_MARK] = numbers.mark
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))


def _read_vectors(table: Table, title: str) -> Array:
    column = table.columns[title]
    if not is_list(column) or column.type.value_type == TEXT:
        column = _parse_vectors(table, title)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    rows = np.flatnonzero(lengths)
    vectors = np.full(len(column), None, dtype=object)
    if not len(rows):
        return vectors
    size = lengths[rows[0]]
    if len(odd := rows[lengths[rows] != size]):
        raise InputError(
            f"{table.locate(odd[0], title)} has {lengths[odd[0]]} numbers, and the first vector "
            f"has {size}. Give them all one length, or use --ignore."
        )
    values = pc.list_flatten(column).to_numpy(zero_copy_only=False)
    matrix = values.astype(np.result_type(values, np.float32), copy=False).reshape(-1, size)
    vectors[rows] = np.fromiter(matrix, dtype=object, count=len(rows))
    return vectors


def _parse_vectors(table: Table, title: str) -> Column:
    vectors: list[Array | None] = []
    for row, cell in enumerate(as_text(table.columns[title]).to_pylist()):
        if cell.casefold() in MISSING or cell == "[]":
            vectors.append(None)
            continue
        try:
            match = _match_vector(cell)
            vectors.append(np.array(_split_vector(match[1] if match else cell), dtype=float))
        except ValueError:
            cause = (
                "was cut short when it was printed" if "..." in cell else "is no list of numbers"
            )
            raise InputError(
                f"{table.locate(row, title)}: {shown(cell)} {cause}. Save whole vectors, best "
                "as Parquet, or use --ignore."
            ) from None
    return pa.array(vectors, pa.large_list(pa.float64()))


def _match_vector(cell: str) -> re.Match[str] | None:
    return _VECTOR.fullmatch(cell) or _BARE_VECTOR.fullmatch(cell)


def _split_vector(text: str) -> list[str]:
    return text.strip("[]").replace(",", " ").replace(";", " ").split()
