"""What every format is read into: named Arrow columns, and a way to write them back."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array

# An Arrow array of text, numbers, booleans, times, or lists of text or numbers.
Column: TypeAlias = Any
# For each changed line, the lines that stand in its stead, each as its new values by column.
# That is one line, unless the table can copy and remove lines.
Edits: TypeAlias = dict[int, list[dict[str, Any]]]

TEXT = pa.large_string()
TEXT_LISTS = pa.large_list(TEXT)


class JsonText(str):
    """A new value that is JSON: a format that can nest stores what it spells, not the text."""


@dataclass
class Export:
    """What the program that wrote a table says about it, so that nothing has to guess."""

    # The columns that hold labellers' answers, and each one's column of accepted answers.
    questions: list[str] = field(default_factory=list)
    truths: dict[str, str] = field(default_factory=dict)
    id: str | None = None
    # The column by which several lines are one item, and the one that says whose a line is.
    item: str | None = None
    labeller: str | None = None
    bookkeeping: list[str] = field(default_factory=list)
    # The table that has the tags and the labeller, where they are kept apart from the rows.
    answers: "Table | None" = None
    rows: Array | None = None  # the row that each of its lines is about
    # Whether each line of tags counts as an answer.
    counted: Array | None = None
    one_tag_a_line: bool = False
    separator: str | None = None
    # A benchmark's matrix: its numbers stay as they are, and its tags in their order.
    is_matrix: bool = False
    # By column: the names of tags that are given as numbers, and the folder of its pictures.
    tag_names: dict[str, list[str]] = field(default_factory=dict)
    pictures: dict[str, Path] = field(default_factory=dict)


@dataclass
class Table:
    """The cells of one file."""

    name: str
    description: str
    columns: dict[str, Column]
    # The bytes of the same file with some cells changed.
    render: Callable[[Edits], bytes]
    # Each line's number in the file, from 1, and what the format calls one.
    positions: Sequence[int]
    unit: str = "row"
    suffix: str = ""
    notes: list[str] = field(default_factory=list)
    # The field separator of a CSV or TSV file, whose cells a spreadsheet may take for formulas.
    separator: str | None = None
    can_copy_lines: bool = False
    # The files that were read, and the folder from which the paths in the cells start.
    paths: list[Path] = field(default_factory=list)
    folder: Path = Path()
    metadata: dict[bytes, bytes] = field(default_factory=dict)
    export: Export = field(default_factory=Export)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def tagged(self) -> "Table":
        """The table that holds the tags."""
        return self if self.export.answers is None else self.export.answers

    def take(self, lines: Array) -> "Table":
        """Some of the lines, to be read and not written."""
        if np.array_equal(lines, np.arange(len(self))):
            return self
        columns = {title: column.take(lines) for title, column in self.columns.items()}
        return replace(self, columns=columns, positions=np.take(self.positions, lines).tolist())

    def locate(self, line: int, column: str) -> str:
        return f"{self.name}, {self.unit} {self.positions[line]}, column {column!r}"

    def locate_text(self, text: str, column: str) -> str:
        """Where `text` first stands in a column."""
        return self.locate(max(pc.index(as_text(self.columns[column]), text).as_py(), 0), column)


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


def number_rows(ids: Column) -> Array:
    """For each line, its id's number in order of first appearance. No two blanks are one id."""
    cells = as_text(ids)
    codes = cells.dictionary_encode().indices.to_numpy().astype(int)
    is_blank = pc.equal(cells, "").to_numpy(zero_copy_only=False)
    codes[is_blank] = -1 - np.flatnonzero(is_blank)
    return pa.array(codes).dictionary_encode().indices.to_numpy()


def flatten(lists: Column) -> tuple[Array, Column]:
    """Lists as a long table: the line of each item, and the item."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return np.repeat(np.arange(len(lists)), lengths), pc.list_flatten(lists)


def lists_by_line(lines: Array, items: Column, n_lines: int) -> Column:
    """Undo `flatten`. `lines` is sorted."""
    return pa.LargeListArray.from_arrays(np.searchsorted(lines, np.arange(n_lines + 1)), items)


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
