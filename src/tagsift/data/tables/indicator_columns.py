"""Tags held as one yes-or-no column each."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.messages import shown
from tagsift.data.tables.answers import NO, YES, answer_of, opposite_of
from tagsift.data.tables.list_columns import Change, group_by_row
from tagsift.data.tables.table import TEXT, Column, Edits, Table, distinct, is_number, is_text
from tagsift.data.tags import tag_key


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
        return cls(titles, cells, group_by_row(rows, pa.array(titles, TEXT).take(tags), len(table)))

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
        titles = {tag_key(tag): title for tag, title in self.titles.items()}
        edits: Edits = {}
        for row, (dropped, added) in changes.items():
            for tag, answer in (dict.fromkeys(dropped, False) | dict.fromkeys(added, True)).items():
                if title := titles.get(tag_key(tag)):
                    edits.setdefault(title, {})[row] = answers[title][answer]
                else:
                    message = f"The cleaned copy lacks the tag {tag!r}, which has no column."
                    warnings.warn(message, TagsiftWarning, stacklevel=2)
        return edits


def _is_yes(table: Table, title: str) -> Array:
    words, codes = distinct(table.columns[title])
    for word in words:
        if answer_of(word) not in YES | NO:
            raise InputError(
                f"{table.place_of(word, title)}: {shown(word)} is neither yes nor no. Write "
                "1 or 0 there. If this column is not a tag, name those that are with --tags."
            )
    return np.array([answer_of(word) in YES for word in words], dtype=bool)[codes]


def _word_counts(column: Column) -> Counter[str]:
    words, codes = distinct(column)
    return Counter(dict(zip(words, np.bincount(codes).tolist(), strict=True)))


def _answers(column: Column, own: Counter[str], everywhere: Counter[str]) -> dict[bool, Any]:
    """The yes and the no of a column, or of its neighbours where it shows only one of them."""
    words = [word for counts in (own, everywhere) for word, _ in counts.most_common()]
    yes = next((word for word in words if answer_of(word) in YES), "1")
    nos = [word for word in words if answer_of(word) in NO]
    no = next(filter(None, nos), "") if nos else opposite_of(yes)
    if is_text(column):
        return {True: yes, False: no}
    if not is_number(column):
        return {True: True, False: False}
    number = int if pa.types.is_integer(column.type) else float
    return {True: number(1), False: number(-1 if no == "-1" else 0)}
