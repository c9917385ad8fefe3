"""Tags held as a yes or a no for each: in a column a tag, or in one cell as a vector."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.messages import quoted, shown
from tagsift.data.tables.answers import AMOUNT, NO, YES, answer_of, opposite_of
from tagsift.data.tables.list_columns import Wanted
from tagsift.data.tables.table import (
    TEXT,
    TEXT_LISTS,
    Column,
    Table,
    distinct,
    is_list,
    is_number,
    is_text,
    lists_by_line,
    sample,
)
from tagsift.data.tags import tag_key

_BIT = re.compile(r"[01](?:\.0*)?|true|false", re.IGNORECASE)
_BITS = re.compile(rf"(?:array\()?[\[({{]?(?:\s*+(?:{_BIT.pattern})[,;]?)++\s*[\])}}]*", _BIT.flags)


@dataclass(frozen=True)
class IndicatorColumns:
    """One column a tag, of 0 and 1, yes and no, a mark and a blank, or counts of votes."""

    columns: dict[str, str]  # by tag
    # Beside 0 and 1, -1 is a third answer.
    has_unsure: bool
    has_votes: bool

    @classmethod
    def settle(cls, table: Table, columns: dict[str, str]) -> "IndicatorColumns":
        counts = [_word_counts(table.columns[title]) for title in columns.values()]
        has_unsure = any({"-1", "0"} <= set(map(answer_of, words)) for words in counts)
        everywhere = sum(counts, Counter[str]())
        n_nos = sum(n for word, n in everywhere.items() if answer_of(word) in NO)
        others = [[n for w, n in words.items() if answer_of(w) not in YES | NO] for words in counts]
        # A 2 or two among 0s and 1s is a slip, and scores that are never 0 give every tag.
        is_common = sum(map(bool, others)) > 1 or sum(map(sum, others)) > 2
        return cls(columns, has_unsure, is_common and n_nos >= everywhere.total() / 10)

    @property
    def titles(self) -> list[str]:
        return list(self.columns.values())

    @property
    def declared(self) -> list[str]:
        """A tag that no row has is a tag all the same."""
        return list(self.columns)

    @property
    def notes(self) -> list[str]:
        notes = [f"Tags: one in each of the columns {quoted(self.titles, 30)} (--tags)."]
        if self.has_unsure:
            notes.append("Beside 0 and 1, -1 is read as uncertain, and makes the tag a candidate.")
        if self.has_votes:
            notes.append("Their numbers are read as votes: any above 0 makes the tag a candidate.")
        return notes

    def check_filled(self, table: Table) -> None:
        """In a benchmark's matrix, a rare blank among 0s and 1s is damage."""
        blanks = {title: _word_counts(table.columns[title])[""] for title in self.titles}
        if 0 < sum(blanks.values()) <= len(table) * len(blanks) / 5 and not self.has_unsure:
            title = max(blanks, key=blanks.__getitem__)
            raise InputError(f"{table.locate_text('', title)} is missing. Write 1 or 0 there.")

    def read(self, table: Table) -> Column:
        lines, tags, _ = self.amounts(table)
        return lists_by_line(lines, pa.array(self.columns, TEXT).take(tags), len(table))

    def amounts(self, table: Table) -> tuple[Array, Array, Array]:
        """The line, the column's index and the number of every cell that gives a tag."""
        found = []
        for tag, title in enumerate(self.titles):
            words, codes = distinct(table.columns[title])
            amounts = np.array([self._amount(word, table, title) for word in words])[codes]
            lines = np.flatnonzero(amounts)
            found.append((lines, np.full(len(lines), tag), amounts[lines]))
        lines, tags, amounts = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(lines, kind="stable")
        return lines[order], tags[order], amounts[order]

    def _amount(self, word: str, table: Table, title: str) -> float:
        if (answer := answer_of(word)) in YES | NO:
            return float(answer in YES or (self.has_unsure and answer == "-1"))
        if self.has_votes and AMOUNT.fullmatch(word):
            return float(word.replace(",", "."))
        raise InputError(
            f"{table.locate_text(word, title)}: {shown(word)} is neither yes nor no. Write "
            "1 or 0 there. If this column is not a tag, name those that are with --tags."
        )

    def edits(self, table: Table, wanted: Wanted) -> dict[str, dict[int, Any]]:
        counts = {title: _word_counts(table.columns[title]) for title in self.titles}
        everywhere = sum(counts.values(), Counter[str]())
        answers = {t: self._answers(table.columns[t], counts[t], everywhere) for t in self.titles}
        titles = {tag_key(tag): title for tag, title in self.columns.items()}
        held = self.read(table).take(pa.array(wanted, pa.int64())).to_pylist()
        edits: dict[str, dict[int, Any]] = {}
        for (line, new), old in zip(wanted.items(), held, strict=True):
            for tag in set(old) ^ set(new):
                if title := titles.get(tag_key(tag)):
                    edits.setdefault(title, {})[line] = answers[title][tag in new]
                else:
                    message = f"The cleaned copy lacks the tag {tag!r}, which has no column."
                    warnings.warn(message, TagsiftWarning, stacklevel=2)
        return edits

    def _answers(self, column: Column, own: Counter[str], every: Counter[str]) -> dict[bool, Any]:
        """The yes and the no of a column, or of its neighbours where it shows only one of them."""
        words = [word for counts in (own, every) for word, _ in counts.most_common()]
        yes = next((word for word in words if answer_of(word) in YES), "1")
        nos = [word for word in words if answer_of(word) in NO - {"-1" if self.has_unsure else 0}]
        no = next(filter(None, nos), "") if nos else opposite_of(yes)
        if is_text(column):
            return {True: yes, False: no}
        if not is_number(column):
            return {True: True, False: False}
        number = int if pa.types.is_integer(column.type) else float
        return {True: number(1), False: number(-1 if no == "-1" else 0)}


@dataclass(frozen=True)
class VectorColumn:
    """One column of vectors such as ``[0, 1, 1]``. A tag's name is its index."""

    title: str
    size: int

    @classmethod
    def settle(cls, table: Table, title: str) -> "VectorColumn | None":
        """None unless these are vectors, and not lists of the tags 0 and 1 or numbers like 101."""
        cells = sample(table.columns[title], 200).to_pylist()
        if not cells or not all(map(_BITS.fullmatch, cells)):
            return None
        vectors = list(map(_bits, cells))
        is_number = all(cell.isdecimal() and cell[0] == "1" for cell in cells)
        repeats = any(len(set(vector)) < len(vector) for vector in vectors)
        is_even = len(set(map(len, vectors))) == 1 or min(map(len, vectors)) > 2
        return cls(title, len(vectors[0])) if is_even and repeats and not is_number else None

    @property
    def titles(self) -> list[str]:
        return [self.title]

    @property
    def declared(self) -> list[str]:
        return [str(index) for index in range(self.size)]

    @property
    def notes(self) -> list[str]:
        return [f"Tags: a 0 or 1 for each in {self.title!r}, numbered from 0 (--tags, --labels)."]

    def read(self, table: Table) -> Column:
        cells, codes = distinct(table.columns[self.title])
        lists = []
        for cell in cells:
            bits = _bits(cell)
            if cell and not (len(bits) == self.size and _BITS.fullmatch(cell)):
                raise InputError(
                    f"{table.locate_text(cell, self.title)}: {shown(cell)} is not a vector of "
                    f"{self.size} 0s and 1s, like the rest. Give it one for each tag."
                )
            lists.append([str(index) for index, bit in enumerate(bits) if bit])
        return pa.array(lists, TEXT_LISTS).take(codes)

    def edits(self, table: Table, wanted: Wanted) -> dict[str, dict[int, Any]]:
        column = table.columns[self.title]
        model = next(filter(None, column.to_pylist()))
        return {
            self.title: {
                line: _with_bits(column[line].as_py() or model, tags, is_list(column))
                for line, tags in wanted.items()
            }
        }


def _bits(cell: str) -> list[bool]:
    return [answer_of(bit) in YES for bit in _BIT.findall(cell)]


def _with_bits(vector: Any, tags: list[str], is_stored_list: bool) -> Any:
    indices = count()

    def respelt(bit: str) -> str:
        is_given = str(next(indices)) in tags
        if bit[0] in "01":
            return str(int(is_given)) + bit[1:]
        return str(is_given) if bit.istitle() else str(is_given).lower()

    if not is_stored_list:
        return _BIT.sub(lambda bit: respelt(bit[0]), vector)
    if str(vector[0]) in ("true", "false"):
        return [str(index) in tags for index in range(len(vector))]
    return [type(bit)(int(str(index) in tags)) for index, bit in enumerate(vector)]


def _word_counts(column: Column) -> Counter[str]:
    words, codes = distinct(column)
    return Counter(dict(zip(words, np.bincount(codes).tolist(), strict=True)))
