"""Find the rows that answers were given on, after rows were deleted, moved, added or edited.

A real id wins. An id that only counts the rows may have been counted afresh, so then the content
decides. Exact copies and edited rows are placed by how far the answered rows around them moved.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import Enum
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagsift.auditing.checks.row_keys import cell_digests, digests, parse_key
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.wording import row_texts
from tagsift.data.spellings import Spellings, could_be
from tagsift.data.tables.dates import is_date

# Texts are compared up to this length. An answer that remembers one should have as much.
TEXT_LENGTH = 1000
# A text that is at least this like the old one was corrected, and not rewritten.
_CORRECTED = 0.8
_BESIDE = (-1, 0, 1)


class RememberedRow(NamedTuple):
    """What an answer knows of its row. Any of it may be missing."""

    key: str = ""
    id: str = ""
    number: int | None = None
    text: str = ""  # from `wording.row_texts`
    tags: frozenset[int] = frozenset()  # some that it was given, to tell exact copies apart

    @property
    def knows_content(self) -> bool:
        return bool(self.text.strip() or _telling_key(self))


class Row(NamedTuple):
    """A row of the data as it is now."""

    position: int  # among all the rows, from 0
    number: int
    id: str
    whole: int  # the first half of its key
    text: str
    tags: frozenset[int]
    tags_in_file: frozenset[int]  # before any merge


class Match(Enum):
    SAME = "same"
    CORRECTED = "corrected"  # A word or a value has changed. The answer still holds.
    STALE = "stale"  # The row is there, but its text was rewritten.
    GONE = "gone"
    AMBIGUOUS = "ambiguous"


class Found(NamedTuple):
    """`row` is set only if the answer holds for it."""

    match: Match
    row: Row | None = None


def find_rows(remembered: Sequence[RememberedRow], source: DataSource) -> list[Found]:
    """Pass all the rows of one file at once, since each helps to place the others.

    A row that is remembered by neither key nor text is taken on trust, by its id or its number.
    """
    distinct = list(dict.fromkeys(remembered))
    found = dict(zip(distinct, _Finder(distinct, source).find_all(), strict=True))
    return [found[each] for each in remembered]


@dataclass
class _Search:
    """Picks from a part the rows that have any of these."""

    wholes: set[int] = field(default_factory=set)
    cells: set[int] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)
    numbers: set[int] = field(default_factory=set)

    def __call__(self, part: Part) -> list[tuple[Row, list[Hashable]]]:
        """Each such row, with what it was found by."""
        data, found_by = part.read_records(), defaultdict[int, list[Hashable]](list)
        wholes, ids = digests(data).whole, Spellings(data.ids)
        columns = [("whole", wholes, self.wholes), ("number", data.row_numbers, self.numbers)]
        columns += [("cell", each, self.cells) for each in cell_digests(data) if self.cells]
        for name, values, wanted in columns:
            is_wanted = np.isin(values, np.array(list(wanted), values.dtype))
            for at in map(int, np.flatnonzero(is_wanted)):
                found_by[at].append((name, int(values[at])))
        for cell in self.ids:
            for at in ids.find(cell):
                found_by[at].append(("id", cell))
        if self.texts:
            for at, text in enumerate(map(_plain, row_texts(data, TEXT_LENGTH))):
                if text in self.texts:
                    found_by[at].append(("text", text))
        chosen = np.array(sorted(found_by), int)
        texts = row_texts(data._take(chosen), TEXT_LENGTH) if len(chosen) else []
        tags = (
            map(frozenset, sparse.csr_array(matrix[chosen] != 0).tolil().rows)
            for matrix in (data.candidates, data.candidates_in_file)
        )
        rows = (
            Row(part.start + at, int(data.row_numbers[at]), data.ids[at], int(wholes[at]), *rest)
            for at, *rest in zip(chosen.tolist(), texts, *tags, strict=True)
        )
        return [(row, found_by[row.position - part.start]) for row in rows]


class _Finder:
    def __init__(self, remembered: list[RememberedRow], source: DataSource) -> None:
        self._remembered, self._source = remembered, source
        self._rows: dict[Hashable, dict[int, Row]] = defaultdict(dict)
        self._keys = {old: _telling_key(old) for old in remembered}
        keys = list(filter(None, self._keys.values()))
        self._gather(
            _Search(
                wholes={whole for whole, _ in keys},
                texts={_plain(old.text) for old in remembered if not self._keys[old]} - {""},
                ids={old.id for old in remembered} - {""},
                numbers={old.number for old in remembered if old.number is not None},
            )
        )
        lost = [cell for whole, cell in keys if not self._rows["whole", whole]]
        # If most rows have changed, it is the columns that changed.
        self._has_other_columns = len(lost) > len(keys) / 2
        self._gather(_Search(cells=set(lost) - {0}))
        self._alike = {old: self._with_content(old) for old in remembered}
        anchors = [(old, rows[0]) for old, rows in self._alike.items() if len(rows) == 1]
        self._were_ids_replaced = self._ids_look_replaced(anchors)
        self._shifts = sorted(
            (before, after - before)
            for old, row in anchors
            if (before := _place(old)) is not None and (after := _place(row)) is not None
        )
        lost_rows = (old for old in remembered if (old.key or old.text) and not self._alike[old])
        places = {at + by for old in lost_rows for at in self._likely_places(old) for by in _BESIDE}
        self._gather(_Search(ids=set(map(str, places)), numbers=places))
        self._taken: dict[int, tuple[str, int | None]] = {}

    def find_all(self) -> list[Found]:
        return list(map(self._find, self._remembered))

    def _gather(self, search: _Search) -> None:
        if any(vars(search).values()):
            for of_part in self._source.parts.map(search).collect("Finding the checked rows"):
                for row, found_by in of_part:
                    for each in found_by:
                        self._rows[each][row.position] = row

    def _by(self, name: str, value: Hashable) -> list[Row]:
        return list(self._rows[name, value].values())

    def _at(self, place: int) -> list[Row]:
        rows = self._by("id", str(place)) + self._by("number", place)
        return list(dict.fromkeys(row for row in rows if _place(row) == place))

    def _with_content(self, old: RememberedRow) -> list[Row]:
        if not (key := self._keys[old]):
            return self._by("text", _plain(old.text))
        if same := self._by("whole", key[0]):
            return same
        others = self._by("cell", key[1])
        if self._has_other_columns:
            return [row for row in others if _has_same_text(old, row)]
        return [row for row in others if old.text and _cells(old.text) <= _cells(row.text)]

    def _ids_look_replaced(self, anchors: list[tuple[RememberedRow, Row]]) -> bool:
        moved = [(old, row) for old, row in anchors if old.id and not could_be(old.id, row.id)]
        n_given_away = sum(bool(self._by("id", old.id)) for old, _ in moved)
        has_none_now = all(row.id == str(row.number) for _, row in moved)
        return n_given_away > 1 or len(moved) > max(len(anchors) / 2, not has_none_now)

    def _likely_places(self, old: RememberedRow) -> set[int]:
        """Where the row is if it moved as the nearest answered row before it did, or after it."""
        if (place := _place(old)) is None:
            return set()
        at = bisect_left(self._shifts, (place,))
        shifts = [shift for _, shift in self._shifts[max(at - 1, 0) : at + 1]]
        return {place + shift for shift in shifts + [0] * (at == 0)}

    def _find(self, old: RememberedRow) -> Found:
        alike, named = self._alike[old], self._by("id", old.id)
        counts_rows = old.number is not None and old.id in (str(old.number), str(old.number - 1))
        if not old.knows_content:
            was_empty = counts_rows and parse_key(old.key)
            return self._among_empty(old) if was_empty else self._on_trust(old, named)
        if old.id and not (counts_rows or self._were_ids_replaced):
            # A spreadsheet may have spoilt the id. Otherwise a copy under another id is not it.
            exact = [row for row in alike if row.id == old.id]
            alike = exact or [row for row in alike if _may_be_spoilt(old, row)]
            return self._among_copies(old, alike) if alike else self._edited(old, named)
        if alike:
            return self._among_copies(old, alike)
        if len(places := self._likely_places(old)) != 1:
            return Found(Match.GONE)
        before, there, after = (self._at(min(places) + by) for by in _BESIDE)
        found = self._edited(old, there)
        # Where texts follow a template, any row looks like a correction of its neighbour.
        is_usual = old.text and any(_is_similar(old, row) for row in before + after)
        return Found(Match.STALE) if found.match == Match.CORRECTED and is_usual else found

    def _on_trust(self, old: RememberedRow, named: list[Row]) -> Found:
        numbered = self._by("number", old.number)
        rows = [row for row in numbered if not old.id or could_be(old.id, row.id)]
        return _only(rows or _preferring(named, lambda row: row.id == old.id))

    def _among_empty(self, old: RememberedRow) -> Found:
        rows = [row for at in self._likely_places(old) for row in self._at(at) if not row.whole]
        return _only(rows)

    def _among_copies(self, old: RememberedRow, rows: list[Row]) -> Found:
        if len(rows) > 1:
            places, owner = self._likely_places(old), (old.id, old.number)
            are_exact = len({row.whole for row in rows}) == 1
            rows = _preferring(rows, lambda row: self._taken.get(row.position, owner) == owner)
            rows = _preferring(rows, lambda row: old.tags <= row.tags)
            rows = _preferring(rows, lambda row: _place(row) in places)
            if len(rows) > 1 and not are_exact:
                return Found(Match.AMBIGUOUS)
            # What is said of a row holds for its exact copy, so the nearest will do.
            rows.sort(key=lambda row: abs(row.number - (old.number or 0)))
            self._taken[rows[0].position] = owner
        return Found(Match.SAME, rows[0])

    def _edited(self, old: RememberedRow, rows: list[Row]) -> Found:
        """The `rows` are where the old one should be, and none of them has its content."""
        if len(rows := _preferring(rows, partial(_is_similar, old))) != 1:
            return Found(Match.AMBIGUOUS if rows else Match.GONE)
        [row], key = rows, self._keys[old]
        if old.text and _has_same_text(old, row):
            return Found(Match.SAME, row)
        has_telling_cell = key is not None and row.position in self._rows["cell", key[1]]
        if _is_similar(old, row) if old.text else has_telling_cell:
            return Found(Match.CORRECTED, row)
        return Found(Match.STALE)


def _telling_key(old: RememberedRow) -> tuple[int, int] | None:
    """The key of a row that holds nothing says nothing."""
    key = parse_key(old.key)
    return key if key and key[0] else None


def _only(rows: list[Row]) -> Found:
    if len(rows) == 1:
        return Found(Match.SAME, rows[0])
    return Found(Match.AMBIGUOUS if rows else Match.GONE)


def _preferring(rows: Iterable[Row], is_better: Callable[[Row], bool]) -> list[Row]:
    rows = list(rows)
    return list(filter(is_better, rows)) or rows


def _place(row: Row | RememberedRow) -> int | None:
    """An id that is a number orders the rows even after some are deleted or shuffled."""
    return int(row.id) if row.id.isdecimal() and len(row.id) < 16 else row.number


def _may_be_spoilt(old: RememberedRow, row: Row) -> bool:
    return could_be(old.id, row.id) or (old.number == row.number and is_date(row.id))


def _plain(text: str) -> str:
    return " ".join(text[:TEXT_LENGTH].split())


def _cells(text: str) -> set[str]:
    return set(_plain(text).split(" | "))


def _has_same_text(old: RememberedRow, row: Row) -> bool:
    """Whether the texts differ at most by whole columns, which one has and the other lacks."""
    before, now = _cells(old.text), _cells(row.text)
    return not old.text or before <= now or now <= before


def _is_similar(old: RememberedRow, row: Row) -> bool:
    before, now = _plain(old.text), _plain(row.text)
    if "?" in before:  # A spreadsheet may have saved it in an encoding that lacks some letters.
        before, now = (text.encode("ascii", "replace").decode() for text in (before, now))
    return SequenceMatcher(None, before, now, autojunk=False).ratio() >= _CORRECTED
