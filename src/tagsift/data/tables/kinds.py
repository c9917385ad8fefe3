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
from tagsift.data.tables import dates, names, numbers
from tagsift.data.tables.table import TEXT, Column, Table, Values
from tagsift.data.tables.words import MISSING, present

_SUFFIX = (
    "jpe?g|jfif|png|gif|bmp|tiff?|webp|avif|hei[cf]|svg|jp2|p[gp]m|dcm|nii|pdf|docx?|txt|np[yz]"
    "|wav|mp[34]|flac|og[gv]|opus|m4[av]|aac|aiff?|midi?|avi|mov|mkv|webm|mpe?g"
)
# It may be followed by a URL's query, or by the end of a list.
_FILE_NAME = re.compile(rf"""(?i)^data:\w+/|\.(?:{_SUFFIX})(?:\.gz)?(?:[?#]\S*|['"\])]*)$""")
_VECTOR = re.compile(
    r"(?:array\()?[\[({](\s*+[-+.]*+\d[-+\d.eE,;\s]*+)[\])}](?:, dtype=\w+)?\)?"
    r"|((?:[-+]?\d*\.\d+(?:[eE][-+]?\d+)?(?:[,; ]+|\Z)){4,}+)"
)


def kind_of(column: Column) -> ColumnKind | None:
    """What a column holds, or None if it is empty."""
    values = column.values
    if values.null_count == len(values):
        return None
    if column.is_list:
        lengths = set(pc.unique(pc.list_value_length(values)).to_pylist()) - {None, 0}
        item = values.type.value_type
        are_vectors = pa.types.is_floating(item) or (item != TEXT and len(lengths) == 1)
        return None if not lengths else "embedding" if are_vectors else "text"
    if not column.is_text:
        return "date" if pa.types.is_timestamp(values.type) else "number"
    if not (cells := column.sample(200)):
        return None
    if column.answers() is not None:
        return "number"
    vectors = [cell for cell in cells[:20] if _VECTOR.fullmatch(cell)]
    is_even = len({len(_split_vector(cell)) for cell in vectors}) == 1 or "." in "".join(vectors)
    if len(vectors) > len(cells[:20]) / 2 and is_even:
        return "embedding"
    are_codes = all(map(str.isdecimal, cells)) and any(re.match("0.", cell) for cell in cells)
    # A few stray words among many values are mistakes, to be named when the column is read.
    if (filled := present(cells)) and not are_codes:
        if np.mean(list(map(numbers.is_number, filled))) >= (0.9 if len({*cells}) > 12 else 0.97):
            return "number"
        if np.mean(list(map(dates.is_date, filled))) >= 0.8:
            return "date"
    n_words = np.mean([len(cell.split()) for cell in cells])
    if column.title in names.TEXT or n_words >= 4:
        return "text"
    n_distinct, n_filled = column.n_distinct(), pc.not_equal(values, "").true_count
    return "text" if n_distinct > n_filled / 2 and (n_words >= 2 or n_distinct > 20) else "category"


def holds_file_names(column: Column) -> bool:
    """Names, paths or URLs of pictures or other media, whose spelling says nothing about them."""
    cells = present(column.sample(30)) if column.is_text or column.is_list else []
    found = {cell for cell in cells if cell.count(" ") < 8 and _FILE_NAME.search(cell)}
    if column.title in names.MEDIA and len(set(cells)) > 0.9 * len(cells):
        found |= {cell for cell in cells if " " not in cell and not numbers.is_number(cell)}
    return sum(cell in found for cell in cells) > 0.8 * len(cells)


def read_records(
    table: Table, kinds: dict[str, ColumnKind], conventions: dict[str, str]
) -> pd.DataFrame:
    """The typed columns. `conventions` settles what the cells leave open, and learns from them."""
    numeric, dated = (table.select(t for t in kinds if kinds[t] == k) for k in ("number", "date"))
    order, reader = (
        dates.settle_order(dated, conventions),
        numbers.NumberReader(numeric, conventions),
    )
    columns = {}
    for title, kind in kinds.items():
        column = table[title]
        if kind == "number":
            columns[title] = reader.read(column)
        elif kind == "date":
            columns[title] = dates.read(column, order)
        elif kind == "embedding":
            columns[title] = pd.Series(_read_vectors(column), dtype=object)
        elif kind == "image":
            paths = locate(column.cells(), table.export.pictures.get(title, table.folder))
            columns[title] = pd.Series(paths, dtype=object)
        else:
            # Not utf8_normalize: asked for NFC, older versions of Arrow give NFD.
            cells = column.text().to_numpy(zero_copy_only=False)
            columns[title] = pd.Series([normalize("NFC", cell) for cell in cells], dtype=object)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))


def _read_vectors(column: Column) -> Array:
    is_stored = column.is_list and column.values.type.value_type != TEXT
    lists = column.values if is_stored else _parse_vectors(column)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    rows, vectors = np.flatnonzero(lengths), np.full(len(lists), None, dtype=object)
    size = lengths[rows[0]] if len(rows) else 1
    if len(odd := rows[lengths[rows] != size]):
        raise InputError(
            f"{column.locate(odd[0])} has {lengths[odd[0]]} numbers, and the first vector has "
            f"{size}. Give them all one length, or use --ignore."
        )
    values = pc.list_flatten(lists).to_numpy(zero_copy_only=False)
    matrix = values.astype(np.result_type(values, np.float32), copy=False).reshape(-1, size)
    vectors[rows] = np.fromiter(matrix, dtype=object, count=len(rows))
    return vectors


def _parse_vectors(column: Column) -> Values:
    vectors = []
    for row, cell in enumerate(column.cells()):
        try:
            vectors.append(np.array(_split_vector(cell), dtype=float))
        except ValueError:
            cause = "was cut short in printing" if "..." in cell else "is no list of numbers"
            remedy = "Save whole vectors, best as Parquet, or use --ignore."
            raise column.error(row, f"{shown(cell)} {cause}. {remedy}") from None
    return pa.array(vectors, pa.large_list(pa.float64()))


def _split_vector(cell: str) -> list[str]:
    match = _VECTOR.fullmatch(cell)
    text = match[1] or match[2] if match else "" if cell.casefold() in MISSING else cell
    return text.strip("[]").replace(",", " ").replace(";", " ").split()
