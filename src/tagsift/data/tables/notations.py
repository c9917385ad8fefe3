"""The ways in which a column writes tags: as lists, as a yes or no to one, or as vectors."""

import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

import pyarrow as pa

from tagsift._errors import InputError
from tagsift._spreadsheets import guard, unguard
from tagsift.data.tables.spelling import MalformedError, Spelling
from tagsift.data.tables.table import TEXT, Column, is_number
from tagsift.data.tables.words import AMOUNT, NO, OPPOSITES, YES, answer_of
from tagsift.data.tags import tag_key

# The tags that some lines are to have, spelt as in the file.
Wanted: TypeAlias = dict[int, list[str]]

_BIT = re.compile(r"[01](?:\.0*)?|true|false", re.IGNORECASE)
_BITS = re.compile(rf"(?:array\()?[\[({{]?(?:\s*+(?:{_BIT.pattern})[,;]?)++\s*[\])}}]*", _BIT.flags)


@dataclass(frozen=True)
class Lists:
    """A cell lists its tags."""

    spelling: Spelling
    declared = ()

    @classmethod
    def settle(
        cls, column: Column, separator: str | None, whole: Collection[str], known: Collection[str]
    ) -> "Lists":
        if column.is_list:
            return cls(Spelling())
        counts = column.counts()
        cells = dict(zip(_unguarded(column, list(counts)), counts.values(), strict=True))
        return cls(Spelling.infer(cells, known, separator, whole))

    def tags(self, cell: str) -> list[str]:
        return self.spelling.tags(cell)

    def edits(self, column: Column, wanted: Wanted) -> dict[int, object]:
        if column.is_list:
            item = column.values.type.value_type
            kind = str if item == TEXT else int if pa.types.is_integer(item) else float
            return {line: list(map(kind, tags)) for line, tags in wanted.items()}
        before = _unguarded(column, column.values.cast(TEXT).fill_null("").to_pylist())
        held = {cell: self.tags(cell) for cell in dict.fromkeys(before)}
        model, after = max(held, key=lambda cell: len(held[cell])), list(before)
        for line, tags in wanted.items():
            after[line] = self.spelling.edit(before[line], tags, model)
        self._keep_reading(
            after, [wanted.get(line, held[cell]) for line, cell in enumerate(before)]
        )
        return {at: as_cell(column, cell) for at, cell in enumerate(after) if cell != before[at]}

    def _keep_reading(self, cells: list[str], wanted: list[list[str]]) -> None:
        """Respell as few `cells` as it takes for the column to be read as `wanted`.

        Separators are inferred from the whole column. With its last semicolon gone, the tag
        "Food, drink" would be read as two; one semicolon at the end of a cell prevents that.
        JSON is read alike whatever else the column holds.
        """

        def misread() -> list[int]:
            inferred = Spelling.infer(cells, (), self.spelling.stated, self.spelling.whole)
            read = {cell: inferred.read_all([cell]) for cell in set(cells)}
            keys = {cell: lists and {*map(tag_key, lists[0])} for cell, lists in read.items()}
            return [
                at for at, tags in enumerate(wanted) if keys[cells[at]] != {*map(tag_key, tags)}
            ]

        lines, marks = misread(), [mark for mark in self.spelling.marks if mark in ";|,"]
        if lines and marks:
            old, cells[lines[0]] = cells[lines[0]], cells[lines[0]] + marks[0]
            if not misread():
                return
            cells[lines[0]] = old
        respelt: set[int] = set()
        while lines := [line for line in lines if line not in respelt]:
            for line in lines:
                cells[line] = json.dumps(wanted[line], ensure_ascii=False)
            respelt.update(lines)
            lines = misread()


@dataclass(frozen=True)
class Indicator:
    """A cell answers for one tag: 0 or 1, yes or no, a mark or a blank, or a count of votes."""

    declared: tuple[str]
    yes: str
    no: str
    # Beside 0 and 1, -1 is a third answer.
    has_unsure: bool
    has_votes: bool

    @classmethod
    def settle(
        cls, columns: list[Column], tags: list[str], must_be_filled: bool
    ) -> list["Indicator"]:
        counts = [column.counts() for column in columns]
        every = sum(counts, Counter[str]())
        has_unsure = any({"-1", "0"} <= set(map(answer_of, words)) for words in counts)
        # In a benchmark's matrix, a rare blank among 0s and 1s is damage.
        if must_be_filled and 0 < every[""] <= every.total() / 5 and not has_unsure:
            column = next(column for column in columns if column.counts()[""])
            raise InputError(f"{column.locate('')} is missing. Write 1 or 0 there.")
        others = [[n for w, n in words.items() if answer_of(w) not in YES | NO] for words in counts]
        # A 2 or two among 0s and 1s is a slip, and scores that are never 0 give every tag.
        has_votes = sum(map(bool, others)) > 1 or sum(map(sum, others)) > 2
        has_votes &= sum(n for w, n in every.items() if answer_of(w) in NO) >= every.total() / 10

        def yes_and_no(own: Counter[str]) -> tuple[str, str]:
            """A column's own, or its neighbours' where it shows only one of them."""
            words = [word for counts in (own, every) for word, _ in counts.most_common()]
            yes = next((word for word in words if answer_of(word) in YES), "1")
            if nos := [w for w in words if answer_of(w) in NO - ({"-1"} if has_unsure else set())]:
                return yes, next(filter(None, nos), "")
            no = OPPOSITES[answer_of(yes)]
            return yes, no.upper() if yes.isupper() else no.title() if yes.istitle() else no

        pairs = zip(tags, map(yes_and_no, counts), strict=True)
        return [cls((tag,), yes, no, has_unsure, has_votes) for tag, (yes, no) in pairs]

    @property
    def notes(self) -> list[str]:
        unsure = "Beside 0 and 1, -1 is read as uncertain, and makes the tag a candidate."
        votes = "Their numbers are read as votes: any above 0 makes the tag a candidate."
        return [unsure] * self.has_unsure + [votes] * self.has_votes

    def amount(self, cell: str) -> float:
        if (answer := answer_of(cell)) in YES | NO:
            return float(answer in YES or (self.has_unsure and answer == "-1"))
        if self.has_votes and AMOUNT.fullmatch(cell):
            return float(cell.replace(",", "."))
        raise MalformedError(
            "is neither yes nor no. Write 1 or 0 there. If this column is not a tag, name those "
            "that are with --tags."
        )

    def tags(self, cell: str) -> list[str]:
        return list(self.declared) if self.amount(cell) else []

    def edits(self, column: Column, wanted: Wanted) -> dict[int, object]:
        answers: tuple[object, object] = (self.no, self.yes) if column.is_text else (False, True)
        if is_number(column.values):
            answers = -1 if self.no == "-1" else 0, 1
        return {line: answers[bool(tags)] for line, tags in wanted.items()}


@dataclass(frozen=True)
class Vector:
    """A cell is a vector such as ``[0, 1, 1]``. A tag's name is its index."""

    declared: tuple[str, ...]

    @classmethod
    def settle(cls, column: Column) -> "Vector | None":
        """None unless these are vectors, and not lists of the tags 0 and 1 or numbers like 101."""
        cells = column.sample(200)
        if not cells or not all(map(_BITS.fullmatch, cells)):
            return None
        sizes = [len(_BIT.findall(cell)) for cell in cells]
        repeats = any(len({*_BIT.findall(cell)}) < len(_BIT.findall(cell)) for cell in cells)
        are_numbers = all(cell.isdecimal() and cell[0] == "1" for cell in cells)
        is_vector = repeats and not are_numbers and (len(set(sizes)) == 1 or min(sizes) > 2)
        return cls(tuple(map(str, range(sizes[0])))) if is_vector else None

    def tags(self, cell: str) -> list[str]:
        bits, size = _BIT.findall(cell), len(self.declared)
        if cell and not (len(bits) == size and _BITS.fullmatch(cell)):
            raise MalformedError(
                f"is not a vector of {size} 0s and 1s, like the rest. Give it one for each tag."
            )
        return [str(index) for index, bit in enumerate(bits) if answer_of(bit) in YES]

    def edits(self, column: Column, wanted: Wanted) -> dict[int, object]:
        cells = column.cells()
        model = next(filter(None, cells))
        size = len(self.declared)
        new = {line: _with_bits(cells[line] or model, tags, size) for line, tags in wanted.items()}
        if not column.is_list:
            return dict(new)
        # A stored list was read as "0, 1", whether it holds numbers, booleans or texts.
        are_texts = column.values.type.value_type == TEXT and model[0].isdecimal()
        return {
            line: cell.split(", ") if are_texts else json.loads(f"[{cell.lower()}]")
            for line, cell in new.items()
        }


Notation: TypeAlias = Lists | Indicator | Vector


def holds_values(kind: pa.DataType) -> bool:
    """Whether a column of this type holds a number or a boolean, and so no list of tags."""
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def as_cell(column: Column, text: str) -> object:
    """`text` as a new value of a column: safe in a spreadsheet, and a number among numbers."""
    if holds_values(column.values.type):
        with suppress(ValueError):
            return json.loads(text or "null")
    return guard(text) if column.table.separator else text


def _unguarded(column: Column, cells: list[str]) -> list[str]:
    return list(map(unguard, cells)) if column.table.separator else cells


def _with_bits(vector: str, tags: list[str], size: int) -> str:
    indices, bits = count(), list(_BIT.finditer(vector))
    if len(bits) < size:
        # A new tag's bit is spelt as the last one is, with the gap before it.
        start, end = bits[-2].end(), bits[-1].end()
        vector = vector[:end] + vector[start:end] * (size - len(bits)) + vector[end:]

    def respelt(bit: re.Match[str]) -> str:
        is_given = str(next(indices)) in tags
        if bit[0][0] in "01":
            return str(int(is_given)) + bit[0][1:]
        return str(is_given) if bit[0].istitle() else str(is_given).lower()

    return _BIT.sub(respelt, vector)
