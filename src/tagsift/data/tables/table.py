"""What every format is read into: named Arrow columns, and a way to write them back."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.tables.words import NO, YES, answer_of

# An Arrow array of text, numbers, booleans, times, or lists of text or numbers.
Values: TypeAlias = pa.Array
# For each changed line, the lines that stand in its stead, each as its new values by column.
# That is one line, unless the table can copy and remove lines. An unknown column is added last.
Edits: TypeAlias = dict[int, list[dict[str, Any]]]

TEXT = pa.large_string()
TEXT_LISTS = pa.large_list(TEXT)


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
    # What the cleaned copy can hold: one tag an answer, or no tag that was not there.
    is_single_choice: bool = False
    takes_added_tags: bool = True
    # The edits that the table's `render` makes of those that it is given.
    rewrite: Callable[[Edits], Edits] = dict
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
    columns: dict[str, Values]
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
    has_fixed_columns: bool = False
    # For the cleaned copy as a DataFrame: the frame that was read, or a reader of rendered bytes.
    frame: pd.DataFrame | None = None
    reopen: Callable[[bytes], "Table"] | None = None
    # The files that were read, and the folder from which the paths in the cells start.
    paths: list[Path] = field(default_factory=list)
    folder: Path = Path()
    metadata: dict[bytes, bytes] = field(default_factory=dict)
    export: Export = field(default_factory=Export)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, title: str) -> "Column":
        return Column(title, self.columns[title], self)

    def select(self, titles: Iterable[str] | None = None) -> list["Column"]:
        return [self[title] for title in (self.columns if titles is None else titles)]

    def has(self, *titles: str) -> bool:
        return all(title in self.columns for title in titles)

    @property
    def tagged(self) -> "Table":
        """The table that holds the tags."""
        return self if self.export.answers is None else self.export.answers

    def take(self, lines: Array) -> "Table":
        """Some of the lines, to be read and not written."""
        if np.array_equal(lines, np.arange(len(self))):
            return self
        columns = {title: values.take(lines) for title, values in self.columns.items()}
        return replace(self, columns=columns, positions=np.take(self.positions, lines).tolist())

    def recode(self, title: str, values: Values, write: Callable[[int, Any], object]) -> None:
        """Read a column as other `values`. ``write(line, value)`` gives a changed line's cell."""
        render = self.render

        def written(line: int, new: dict[str, object]) -> dict[str, object]:
            return new | {title: write(line, new[title])} if title in new else new

        self.columns[title] = values
        self.render = lambda edits: render(
            {line: [written(line, new) for new in versions] for line, versions in edits.items()}
        )


@dataclass(frozen=True)
class Column:
    """One column of a table. Columns are equal if their titles are."""

    title: str
    values: Values = field(compare=False)
    table: Table = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.title

    def __getitem__(self, lines: slice) -> "Column":
        return replace(self, values=self.values[lines])

    def take(self, lines: Array) -> "Column":
        return replace(self, values=self.values.take(lines))

    @property
    def is_text(self) -> bool:
        return self.values.type == TEXT

    @property
    def is_list(self) -> bool:
        return pa.types.is_large_list(self.values.type)

    def text(self) -> Values:
        return as_text(self.values)

    def cells(self) -> list[str]:
        return self.text().to_pylist()

    def is_in(self, *cells: str) -> Array:
        return pc.is_in(self.text(), pa.array(cells, TEXT)).to_numpy(zero_copy_only=False)

    def distinct(self) -> tuple[list[str], Array]:
        """The different cells, and which of them each line has."""
        encoded = self.text().dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def levels(self) -> Array:
        """A number for each line, which is the same where the cells are."""
        values = self.text() if self.is_list else self.values
        return values.dictionary_encode("encode").indices.to_numpy()

    def counts(self) -> Counter[str]:
        cells, codes = self.distinct()
        return Counter(dict(zip(cells, np.bincount(codes).tolist(), strict=True)))

    def n_distinct(self) -> int:
        return len(pc.unique(self.text() if self.is_list else self.values))

    def sample(self, size: int = 1000) -> list[str]:
        """Filled cells from all along the column."""

        def spread(values: Values) -> Values:
            return values.take(np.arange(0, len(values), len(values) // size + 1))

        # Most columns are full, and need only a few of their cells converted.
        for part in (spread(self.values), self.values):
            cells = (cells := as_text(part)).filter(pc.not_equal(cells, ""))
            if len(cells) > len(part) / 2:
                break
        return spread(cells).to_pylist()

    def answers(self) -> set[str] | None:
        """The answers in a column that holds nothing but yes, no and blanks; otherwise None."""
        if self.is_list:
            return None
        # The first cells settle it for most columns.
        for part in (self.values[:20], self.values):
            unique = pc.unique(part)
            words = set(map(answer_of, as_text(unique[:50]).to_pylist()))
            if len(unique) > 50 or not words <= YES | NO:
                return None
        words.discard("")
        # "x" and "y" each mean yes beside a no, and -1, 0 and 1 are three answers.
        is_one_sided = len(words) > 1 and not (words & YES and words & NO)
        return None if is_one_sided or {"-1", "0"} <= words else words

    def locate(self, cell: int | str) -> str:
        """The place of a cell, which is given by its line or by its text."""
        line = max(pc.index(self.text(), cell).as_py(), 0) if isinstance(cell, str) else cell
        table = self.table
        return f"{table.name}, {table.unit} {table.positions[line]}, column {self.title!r}"

    def error(self, cell: int | str, problem: str) -> InputError:
        return InputError(f"{self.locate(cell)}: {problem}")


def titles_of(columns: Iterable[Column]) -> list[str]:
    return [column.title for column in columns]


def is_number(values: Values) -> bool:
    return pa.types.is_integer(values.type) or pa.types.is_floating(values.type)


def as_text(values: Values) -> Values:
    """The cells as trimmed text, empty where they are missing."""
    if pa.types.is_large_list(values.type):
        values = pc.binary_join(values.cast(TEXT_LISTS), pa.scalar(", ", TEXT))
    elif pa.types.is_timestamp(values.type):
        # In UTC. Any other zone needs a database that Arrow lacks on Windows.
        values = values.cast(pa.timestamp(values.type.unit))
    return pc.utf8_trim_whitespace(values.cast(TEXT).fill_null(""))


def flatten(lists: Values) -> tuple[Array, Values]:
    """Lists as a long table: the line of each item, and the item."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return np.repeat(np.arange(len(lists)), lengths), pc.list_flatten(lists)


def arrow_of(values: Sequence[Any]) -> Values:
    """An array of Python values. Those of mixed types become text."""
    types = set(map(type, values)) - {type(None)}
    # A number may be too large for 64 bits, and a text may hold half of a surrogate pair.
    with suppress(OverflowError, UnicodeError, pa.ArrowException):
        if types <= {str}:
            return pa.array(values, TEXT)
        if types == {bool} or types <= {int, float}:
            return pa.array(values, from_pandas=True)
        if types == {list}:
            items = set(map(type, chain.from_iterable(filter(None, values)))) - {type(None)}
            if items and items <= {int, float}:
                return pa.array(
                    values, pa.large_list(pa.float64() if float in items else pa.int64())
                )
            if not items & {list, dict}:
                return pa.array([one and list(map(text_of, one)) for one in values], TEXT_LISTS)
    return pa.array(list(map(text_of, values)), TEXT)


def text_of(value: object) -> str:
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
    for name in names:
        numbered = name
        while numbered in seen:
            seen[name] += 1
            numbered = f"{name} ({seen[name]})"
        seen[numbered] = 1
    return list(seen)
