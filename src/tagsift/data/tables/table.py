"""What every format is read into: named Arrow columns, and a way to write them back."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift.data.tables.spelling import Spelling

# An Arrow array of text, numbers, booleans, times, or lists of text or numbers.
Column: TypeAlias = Any
# New cell values, by column name and then by row index.
Edits: TypeAlias = dict[str, dict[int, Any]]

TEXT = pa.large_string()
TEXT_LISTS = pa.large_list(TEXT)


@dataclass
class Table:
    """The cells of one file."""

    name: str
    description: str
    columns: dict[str, Column]
    # The bytes of the same file with some cells changed.
    render: Callable[[Edits], bytes]
    # Each row's line or row in the file, from 1, and what the format calls one.
    positions: Sequence[int]
    unit: str = "row"
    suffix: str = ""
    notes: list[str] = field(default_factory=list)
    # The field separator of a CSV or TSV file, whose cells a spreadsheet may take for formulas.
    separator: str | None = None
    # Columns that a labelling tool keeps for itself.
    bookkeeping: list[str] = field(default_factory=list)
    # For each question put to labellers, how many answered it in each row. Its column then lists
    # a tag once for each vote.
    voters: dict[str, Array] = field(default_factory=dict)
    # The column of accepted answers to a question, where the export has one.
    answers: dict[str, str] = field(default_factory=dict)

    # How a column's lists are spelt, where that was settled on other rows of the same data.
    spellings: dict[str, Spelling] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    def place(self, row: int, column: str) -> str:
        return f"{self.name}, {self.unit} {self.positions[row]}, column {column!r}"

    def place_of(self, text: str, column: str) -> str:
        """Where `text` first stands in a column."""
        row = pc.index(as_text(self.columns[column]), text).as_py()
        return self.place(max(row, 0), column)


def is_text(column: Column) -> bool:
    return column.type == TEXT


def is_number(column: Column) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def is_list(column: Column) -> bool:
    return pa.types.is_large_list(column.type)


def as_text(column: Column) -> Column:
    """The cells as trimmed text, empty where they are missing."""
    if is_list(column):
        column = pc.binary_join(column.cast(TEXT_LISTS), pa.scalar(", ", TEXT))
    elif pa.types.is_timestamp(column.type):
        # In UTC. Any other zone needs a database that Arrow lacks on Windows.
        column = column.cast(pa.timestamp(column.type.unit))
    return pc.utf8_trim_whitespace(column.cast(TEXT).fill_null(""))


def distinct(column: Column) -> tuple[list[str], Array]:
    """The different texts in a column, and which of them each row has."""
    encoded = as_text(column).dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def sample(column: Column, size: int = 1000) -> Column:
    """Filled cells from all along a column, as text."""
    # Most columns are full, and need only a few of their cells converted.
    for part in (column.take(np.arange(0, len(column), len(column) // size + 1)), column):
        cells = as_text(part)
        cells = cells.filter(pc.not_equal(cells, ""))
        if len(cells) > len(part) / 2:
            break
    return cells.take(np.arange(0, len(cells), len(cells) // size + 1))


def column_of(values: list[Any]) -> Column:
    """A column of Python values. Those of mixed types become text."""
    types = set(map(type, values)) - {type(None)}
    try:
        if types <= {str}:
            return pa.array(values, TEXT)
        if types == {bool} or types <= {int, float}:
            return pa.array(values, from_pandas=True)
        if types == {list}:
            item_types = set(map(type, chain.from_iterable(filter(None, values)))) - {type(None)}
            if item_types and item_types <= {int, float}:
                item = pa.float64() if float in item_types else pa.int64()
                return pa.array(values, pa.large_list(item))
            if not item_types & {list, dict}:
                lists = [items and list(map(text_of, items)) for items in values]
                return pa.array(lists, TEXT_LISTS)
    except (OverflowError, UnicodeError, pa.ArrowException):
        pass  # A number too large for 64 bits, or half of a surrogate pair.
    return pa.array(list(map(text_of, values)), TEXT)


def text_of(value: Any) -> str:
    """One value as it would stand in a CSV file."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return str(value).encode("utf-8", "replace").decode("utf-8")


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names, numbered where they repeat."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        numbered = name
        while numbered in seen:
            seen[name] += 1
            numbered = f"{name} ({seen[name]})"
        seen[numbered] += 1
        unique.append(numbered)
    return unique
