"""The two ways that a table holds tags: lists in a column, or one yes-or-no column a tag."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._spreadsheets import guard, unguard
from tagsift.data.tables.spelling import MalformedListError, Spelling, as_json, tag_key
from tagsift.data.tables.table import (
    TEXT,
    TEXT_LISTS,
    Column,
    Edits,
    Table,
    as_text,
    distinct,
    is_list,
    is_number,
    is_text,
    quoted,
)

_OPPOSITES = [
    *[("1", "0"), ("1.0", "0.0"), ("1.00", "0.00"), ("1,0", "0,0"), ("1", "-1"), ("+1", "-1")],
    *[("1.0", "-1.0"), ("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("x", "")],
    *[("wahr", "falsch"), ("vrai", "faux"), ("verdadero", "falso"), ("ja", "nein")],
    *[("oui", "non"), ("sí", "no"), ("si", "no"), ("✓", ""), ("✔", ""), ("checked", "unchecked")],
]
YES = {yes for yes, _ in _OPPOSITES}
NO = {no for _, no in _OPPOSITES}


class Change(NamedTuple):
    """What happens to one row's tags, which are spelt as in the file."""

    dropped: Collection[str]
    added: list[str]


def answer_words(column: Column) -> set[str] | None:
    """The words of a column that holds nothing but yes, no and blanks; otherwise None."""
    if is_list(column):
        return None
    # The first cells settle it for most columns.
    for part in (column[:20], column):
        words = {word.casefold() for word in as_text(pc.unique(part)).to_pylist()}
        if not words <= YES | NO:
            return None
    # "x" and "y" each mean yes beside a no, and -1, 0 and 1 are three answers.
    is_one_sided = len(words - {""}) > 1 and not (words & YES and words & NO - {""})
    return None if is_one_sided or {"-1", "0"} <= words else words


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
        spelling = Spelling.infer(cells, known)
        lists = []
        for text, cell in zip(written, cells, strict=True):
            try:
                lists.append(spelling.tags(cell))
            except MalformedListError:
                raise InputError(
                    f"{table.place_of(text, title)}: {quoted([cell])} is not a flat list of tags. "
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
    return _lists(rows[is_filled], tags.filter(is_filled), len(column))


def _lists(rows: Array, tags: Column, n_rows: int) -> Column:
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


@dataclass
class IndicatorColumns:
    """One column a tag, of 0 and 1, yes and no, true and false, or a mark and a blank."""

    titles: dict[str, str]
    cells: dict[str, Column]
    lists: Column

    @classmethod
    def read(cls, table: Table, titles: dict[str, str]) -> "IndicatorColumns":
        """`titles` gives each tag's column."""
        cells = {title: table.columns[title] for title in titles.values()}
        given = np.column_stack([_is_yes(table, title) for title in titles.values()])
        rows, tags = np.nonzero(given)
        return cls(titles, cells, _lists(rows, pa.array(titles, TEXT).take(tags), len(table)))

    @property
    def declared(self) -> list[str]:
        """A tag that no row has is a tag all the same."""
        return list(self.titles)

    def edits(self, changes: Mapping[int, Change]) -> Edits:
        counts = {title: _word_counts(column) for title, column in self.cells.items()}
        everywhere = sum(counts.values(), Counter[str]())
        answers = {
            title: _answers(column, counts[title], everywhere)
            for title, column in self.cells.items()
        }
        edits: Edits = {}
        for row, (dropped, added) in changes.items():
            for tags, answer in ((dropped, False), (added, True)):
                for title in (self.titles[tag] for tag in tags if tag in self.titles):
                    edits.setdefault(title, {})[row] = answers[title][answer]
        return edits


def _is_yes(table: Table, title: str) -> Array:
    words, codes = distinct(table.columns[title])
    for word in words:
        if word.casefold() not in YES | NO:
            raise InputError(
                f"{table.place_of(word, title)}: {quoted([word])} is neither yes nor no. Write "
                "1 or 0 there. If this column is not a tag, name those that are with --tags."
            )
    return np.array([word.casefold() in YES for word in words], dtype=bool)[codes]


def _word_counts(column: Column) -> Counter[str]:
    words, codes = distinct(column)
    return Counter(dict(zip(words, np.bincount(codes).tolist(), strict=True)))


def _answers(column: Column, own: Counter[str], everywhere: Counter[str]) -> dict[bool, Any]:
    """The yes and the no of a column, or of its neighbours where it shows only one of them."""
    words = [word for counts in (own, everywhere) for word, _ in counts.most_common()]
    yes = next((word for word in words if word.casefold() in YES), "1")
    opposite = next(no for word, no in _OPPOSITES if word == yes.casefold())
    opposite = (
        opposite.upper() if yes.isupper() else opposite.title() if yes.istitle() else opposite
    )
    nos = [word for word in words if word.casefold() in NO]
    no = next(filter(None, nos), "") if nos else opposite
    if is_text(column):
        return {True: yes, False: no}
    if not is_number(column):
        return {True: True, False: False}
    number = int if pa.types.is_integer(column.type) else float
    return {True: number(1), False: number(-1 if no == "-1" else 0)}
