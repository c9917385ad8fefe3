"""Tags held as lists in a column: read from its cells, and written back to them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift._spreadsheets import guard, unguard
from tagsift.data.messages import quoted, shown
from tagsift.data.tables.spelling import (
    ANGLED_URIS,
    ANGLES,
    URIS,
    MalformedListError,
    Spelling,
    as_json,
)
from tagsift.data.tables.table import (
    TEXT,
    TEXT_LISTS,
    Column,
    Table,
    as_text,
    distinct,
    flatten,
    is_list,
    is_number,
    lists_by_line,
)
from tagsift.data.tags import tag_key

# The tags that some lines are to have, spelt as in the file.
Wanted = dict[int, list[str]]


@dataclass(frozen=True)
class ListColumns:
    """Columns whose cells list tags. Usually there is one; several are read as their union."""

    spellings: dict[str, Spelling]
    # How a cleaned copy's cells will be taken, if it is read with the same options.
    infer: Callable[[Collection[str]], Spelling]

    @classmethod
    def settle(
        cls,
        table: Table,
        titles: list[str],
        known: Collection[str],
        separator: str | None,
        whole: Collection[str],
    ) -> "ListColumns":
        infer = partial(Spelling.infer, separator=separator, whole=whole)
        spellings = {
            title: Spelling()
            if is_list(table.columns[title])
            else infer(_unguarded(table, distinct(table.columns[title])[0]), known)
            for title in titles
        }
        return cls(spellings, infer)

    @property
    def titles(self) -> list[str]:
        return list(self.spellings)

    @property
    def declared(self) -> list[str]:
        return []

    @property
    def notes(self) -> list[str]:
        marks = dict.fromkeys(mark for one in self.spellings.values() for mark in one.separators)
        split = f", split at {' and '.join(map(repr, marks))}" if marks else ""
        split = "" if marks.keys() & {URIS, ANGLES, ANGLED_URIS} else split
        return [f"Tags: {quoted(self.titles)}{split} (--tags{', --separator' * bool(split)})."]

    def read(self, table: Table) -> Column:
        """Each line's list of tags."""
        parts = [self._read(table, title) for title in self.titles]
        if len(parts) == 1:
            return parts[0]
        lines, tags = zip(*map(flatten, parts), strict=True)
        order = np.argsort(joined := np.concatenate(lines), kind="stable")
        return lists_by_line(joined[order], pa.concat_arrays(tags).take(order), len(table))

    def _read(self, table: Table, title: str) -> Column:
        column = table.columns[title]
        if is_list(column):
            lines, tags = flatten(column)
            is_filled = pc.not_equal(tags := as_text(tags), "").to_numpy(zero_copy_only=False)
            return lists_by_line(lines[is_filled], tags.filter(is_filled), len(column))
        written, codes = distinct(column)
        lists = []
        for text, cell in zip(written, _unguarded(table, written), strict=True):
            try:
                lists.append(self.spellings[title].tags(cell))
            except MalformedListError:
                raise InputError(
                    f"{table.locate_text(text, title)}: {shown(cell)} is not a flat list of tags. "
                    'Write it as ["a", "b"] or as a, b; or name another column with --tags.'
                ) from None
        return pa.array(lists, TEXT_LISTS).take(codes)

    def edits(self, table: Table, wanted: Wanted) -> dict[str, dict[int, Any]]:
        """New cells by column and line. An added tag goes in an empty column, or else the first."""
        held = [self._read(table, title).to_pylist() for title in self.titles]
        shares: list[Wanted] = [{} for _ in held]
        for line, tags in wanted.items():
            kept = [[tag for tag in column[line] if tag in tags] for column in held]
            for tag in tags:
                if not any(tag in own for own in kept):
                    next((own for own in kept if not own), kept[0]).append(tag)
            for share, column, own in zip(shares, held, kept, strict=True):
                if own != column[line]:
                    share[line] = own
        return {
            title: self._edited(table, title, share, column)
            for title, share, column in zip(self.titles, shares, held, strict=True)
            if share
        }

    def _edited(
        self, table: Table, title: str, wanted: Wanted, held: list[list[str]]
    ) -> dict[int, Any]:
        column, spelling = table.columns[title], self.spellings[title]
        if is_list(column):
            item = column.type.value_type
            kind = str if item == TEXT else int if pa.types.is_integer(item) else float
            return {line: list(map(kind, tags)) for line, tags in wanted.items()}
        before = _unguarded(table, column.cast(TEXT).fill_null("").to_pylist())
        model = before[max(range(len(held)), key=lambda line: len(held[line]))]
        after = list(before)
        for line, tags in wanted.items():
            after[line] = spelling.edit(before[line], tags, model)
        self._keep_reading(after, [wanted.get(*pair) for pair in enumerate(held)], spelling)
        changed = (line for line, cell in enumerate(after) if cell != before[line])
        return {line: as_cell(table, title, after[line]) for line in changed}

    def _keep_reading(self, cells: list[str], wanted: list[list[str]], spelling: Spelling) -> None:
        """Respell as few `cells` as it takes for the column to be read as `wanted`.

        Separators are inferred from the whole column. With its last semicolon gone, the tag
        "Food, drink" would be read as two; one semicolon at the end of a cell prevents that.
        """

        def misread() -> list[int]:
            inferred = self.infer(set(cells))
            read: dict[str, set[str] | None] = {}
            for cell in set(cells):
                try:
                    read[cell] = set(map(tag_key, inferred.tags(cell)))
                except MalformedListError:
                    read[cell] = None
            return [
                at for at, tags in enumerate(wanted) if read[cells[at]] != {*map(tag_key, tags)}
            ]

        lines = misread()
        marks = [mark for mark in spelling.separators if mark in ";|,"]
        if lines and marks:
            old, cells[lines[0]] = cells[lines[0]], cells[lines[0]] + marks[0]
            if not misread():
                return
            cells[lines[0]] = old
        while lines := [line for line in lines if cells[line] != as_json(wanted[line])]:
            for line in lines:
                cells[line] = as_json(wanted[line])
            lines = misread()


def as_cell(table: Table, title: str, text: str) -> Any:
    """`text` as a new value of a column: safe in a spreadsheet, and a number among numbers."""
    if is_number(table.columns[title]) and (text.isdecimal() or not text):
        return int(text) if text else None
    return guard(text) if table.separator else text


def _unguarded(table: Table, cells: Iterable[str]) -> list[str]:
    return list(map(unguard, cells) if table.separator else cells)
