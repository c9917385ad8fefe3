"""Tags held as lists in a column: read from its cells, and written back to them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._spreadsheets import guard, unguard
from tagsift.data.messages import shown
from tagsift.data.tables.spelling import MalformedListError, Spelling, as_json
from tagsift.data.tables.table import (
    TEXT,
    TEXT_LISTS,
    Column,
    Edits,
    Table,
    as_text,
    distinct,
    is_list,
)
from tagsift.data.tags import tag_key


class Change(NamedTuple):
    """What happens to one row's tags, which are spelt as in the file."""

    dropped: Collection[str]
    added: list[str]


@dataclass
class ListColumns:
    """Columns whose cells list tags. Usually there is one; several are read as their union."""

    parts: "list[_ListColumn]"
    lists: Column

    @classmethod
    def read(cls, table: Table, titles: list[str], known: Collection[str] = ()) -> "ListColumns":
        parts = [_ListColumn.read(table, title, known) for title in titles]
        if len(parts) == 1:
            return cls(parts, parts[0].lists)
        rows = zip(*(part.lists.to_pylist() for part in parts), strict=True)
        return cls(parts, pa.array([[t for tags in row for t in tags] for row in rows], TEXT_LISTS))

    @property
    def declared(self) -> list[str]:
        return []

    def edits(self, changes: Mapping[int, Change]) -> Edits:
        """An added tag goes into a row's first empty column, or else its first."""
        held = [part.lists.to_pylist() for part in self.parts]
        shares: list[dict[int, Change]] = [{} for _ in self.parts]
        for row, (dropped, added) in changes.items():
            empty = [at for at, rows in enumerate(held) if set(rows[row]) <= set(dropped)]
            homes = [empty.pop(0) if empty else 0 for _ in added]
            for at, rows in enumerate(held):
                own = [tag for tag, home in zip(added, homes, strict=True) if home == at]
                if own or any(tag in dropped for tag in rows[row]):
                    shares[at][row] = Change(dropped, own)
        return {
            part.title: part.edited(share, rows)
            for part, share, rows in zip(self.parts, shares, held, strict=True)
            if share
        }


@dataclass
class _ListColumn:
    title: str
    cells: Column
    lists: Column
    # None where the format itself has lists.
    spelling: Spelling | None
    guards_formulas: bool

    @classmethod
    def read(cls, table: Table, title: str, known: Collection[str]) -> "_ListColumn":
        column, guards = table.columns[title], table.separator is not None
        if is_list(column):
            return cls(title, column, _without_blanks(column), None, guards)
        written, codes = distinct(column)
        cells = list(map(unguard, written)) if guards else written
        spelling = table.spellings.get(title) or Spelling.infer(cells, known)
        lists = []
        for text, cell in zip(written, cells, strict=True):
            try:
                lists.append(spelling.tags(cell))
            except MalformedListError:
                raise InputError(
                    f"{table.place_of(text, title)}: {shown(cell)} is not a flat list of tags. "
                    'Write it as ["a", "b"] or as a, b; or name another column with --tags.'
                ) from None
        return cls(title, column, pa.array(lists, TEXT_LISTS).take(codes), spelling, guards)

    def edited(self, changes: Mapping[int, Change], held: list[list[str]]) -> dict[int, Any]:
        wanted = {
            row: [tag for tag in held[row] if tag not in dropped] + added
            for row, (dropped, added) in changes.items()
        }
        if self.spelling is None:
            item = self.cells.type.value_type
            number = int if pa.types.is_integer(item) else float
            return {
                row: tags if item == TEXT else list(map(number, tags))
                for row, tags in wanted.items()
            }
        before = self.cells.cast(TEXT).fill_null("").to_pylist()
        before = list(map(unguard, before)) if self.guards_formulas else before
        model = before[max(range(len(held)), key=lambda row: len(held[row]))]
        after = list(before)
        for row, change in changes.items():
            after[row] = self.spelling.edit(before[row], *change, model)
        _keep_reading(
            after, [wanted.get(row, tags) for row, tags in enumerate(held)], self.spelling
        )
        write = guard if self.guards_formulas else str
        return {row: write(cell) for row, cell in enumerate(after) if cell != before[row]}


def _without_blanks(column: Column) -> Column:
    tags = as_text(pc.list_flatten(column))
    is_filled = pc.not_equal(tags, "").to_numpy(zero_copy_only=False)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    rows = np.repeat(np.arange(len(column)), lengths)
    return group_by_row(rows[is_filled], tags.filter(is_filled), len(column))


def group_by_row(rows: Array, tags: Column, n_rows: int) -> Column:
    """A list for each row, from tags in the order of their rows."""
    return pa.LargeListArray.from_arrays(np.searchsorted(rows, np.arange(n_rows + 1)), tags)


def _keep_reading(cells: list[str], wanted: list[list[str]], spelling: Spelling) -> None:
    """Respell as few `cells` as it takes for the column to be read as `wanted`.

    Separators are inferred from the whole column. With its last semicolon gone, the tag
    "Food, drink" would be read as two; one semicolon at the end of a cell prevents that.
    """

    def misread() -> list[int]:
        inferred = Spelling.infer(set(cells))
        read: dict[str, set[str] | None] = {}
        for cell in set(cells):
            try:
                read[cell] = set(map(tag_key, inferred.tags(cell)))
            except MalformedListError:
                read[cell] = None
        return [
            row for row, tags in enumerate(wanted) if read[cells[row]] != set(map(tag_key, tags))
        ]

    rows = misread()
    marks = [mark for mark in spelling.separators if mark in ";|,"]
    if rows and marks:
        old, cells[rows[0]] = cells[rows[0]], cells[rows[0]] + marks[0]
        if not misread():
            return
        cells[rows[0]] = old
    while rows := [row for row in rows if cells[row] != as_json(wanted[row])]:
        for row in rows:
            cells[row] = as_json(wanted[row])
        rows = misread()
