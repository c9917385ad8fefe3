"""Stored answers follow their rows when the data gains, loses or reorders rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from scipy import sparse

from tagsift.auditing.checks.review_store.records import Address, Answer
from tagsift.auditing.checks.row_contents import content_digests
from tagsift.data.dataset import Dataset

# A row and a tag of the data set, each counted from 0.
Cell: TypeAlias = tuple[int, int]
_TAG_GONE = "the row no longer has this tag"


class Placer:
    """Turns the cells of `data` into addresses, and back."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._contents = data, content_digests(data)
        self._candidates = sparse.csr_array(data.candidates != 0)
        self._tags = {name: tag for tag, name in enumerate(data.label_names)}
        self._by_id, self._by_content = _rows_by(data.ids), _rows_by(self._contents)
        self._alike: dict[tuple[str, int, bool], dict[int, int]] = {}
        # Ids that count the rows in order may have been counted afresh, and name other rows.
        first = int(data.ids[0]) if data.ids[0].isdecimal() else 0
        counters = (range(first, first + len(data.ids)), data.row_numbers.tolist())
        is_count = any(data.ids == list(map(str, numbers)) for numbers in counters)
        self._trusts_ids = not is_count or len(self._by_content) == 1

    def _has(self, row: int, tag: int) -> bool:
        start, end = self._candidates.indptr[row : row + 2]
        return tag in self._candidates.indices[start:end].tolist()

    def address(self, cell: Cell) -> Address:
        row, tag = cell
        data, content, given = self._data, self._contents[row], self._has(row, tag)
        copy = self._copies(content, tag, given)[row] if len(self._by_content[content]) > 1 else 0
        number, name = int(data.row_numbers[row]), data.label_names[tag]
        return Address(number, data.ids[row], content, copy, name, given)

    def place(
        self, records: Iterable[tuple[Address, Answer]]
    ) -> tuple[list[tuple[Cell, Answer]], list[tuple[Address, Answer, str]]]:
        """The answers that fit the data as it is now; and the others, each with the reason."""
        placed, unplaced = [], []
        for address, answer in records:
            try:
                placed.append((self._cell(address), answer))
            except LookupError as reason:
                if answer.value:
                    unplaced.append((address, answer, str(reason)))
        return placed, unplaced

    def _cell(self, address: Address) -> Cell:
        if (tag := self._tags.get(address.tag)) is None:
            raise LookupError("the data no longer has this tag")
        if (row := self._row(address, tag)) is None:
            raise LookupError("the row is gone, or has changed")
        if address.given and not self._has(row, tag):
            raise LookupError(_TAG_GONE)
        return row, tag

    def _row(self, address: Address, tag: int) -> int | None:
        named, same = self._by_id.get(address.id, []), self._by_content.get(address.content, [])
        if self._trusts_ids and len(named) <= 1:
            if named and self._contents[named[0]] == address.content:
                return named[0]
            # The row was edited or is gone, unless its id only counted the rows at the time.
            if not (address.id == str(address.row) or (address.id.isdecimal() and same)):
                return named[0] if named else None
        if len(same) == 1:
            return None if address.copy else same[0]
        copies = list(self._copies(address.content, tag, bool(address.given)))
        return copies[address.copy] if address.copy < len(copies) else None

    def _copies(self, content: str, tag: int, given: bool) -> dict[int, int]:
        """Rows with one content differ only in their tags. Each such row, with its place."""
        if (key := (content, tag, given)) not in self._alike:
            same = self._by_content.get(content, [])
            rows = (row for row in same if self._has(row, tag) == given)
            self._alike[key] = {row: place for place, row in enumerate(rows)}
        return self._alike[key]


def spent_spot_check(unplaced: Iterable[tuple[Address, Answer, str]]) -> list[str]:
    """A warning, if the data was cleaned with the answers that should measure it."""
    if not any((one.how, one.value, why) == ("spot", -1, _TAG_GONE) for _, one, why in unplaced):
        return []
    return [
        "Wrong tags that the spot check found are no longer in the data, so the measured figures "
        "flatter it. To measure this data, start again with another --out and another --seed."
    ]


def _rows_by(values: list[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, value in enumerate(values):
        rows[value].append(row)
    return dict(rows)
