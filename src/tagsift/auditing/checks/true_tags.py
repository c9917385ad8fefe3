"""What a person may write under ``true_tags``, and how tagsift writes it back.

A cell holds all of the row's true tags, or ``ok`` for the tags that the sheet shows, or ``none``.
Where a real tag has one of those names, ``["ok"]`` is the tag and ``(ok)`` is the word.
"""

import json

from tagsift._errors import InputError
from tagsift._spreadsheets import unguard
from tagsift.auditing.checks.files import VERDICT_OF_WORD
from tagsift.auditing.wording import tags_as_text
from tagsift.data.dataset import Dataset
from tagsift.data.spellings import Spellings
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.notations import Lists
from tagsift.data.tables.spelling import MalformedError, Spelling
from tagsift.data.tags import tag_key

OK, NONE = "ok", "none"
_SKIPS = {word for word, value in VERDICT_OF_WORD.items() if not value}
_SEPARATORS = (",", ";", "|", "\n", "\t")
# These may be part of a tag, so they are tried only if the others leave an unknown one.
_FURTHER_SEPARATORS = ("/", "+", "#", " & ", " and ", " ")


class TagCells:
    """Reads and writes cells that list some of the data's tags."""

    def __init__(self, data: Dataset) -> None:
        self._names, self._tags = data.label_names, Spellings(data.label_names)
        keys = frozenset(map(tag_key, self._names))
        self._read: dict[str, frozenset[int]] = {}
        self._words_taken = keys & {OK, NONE, *_SKIPS}
        self._spellings = [
            Spelling((*_SEPARATORS, *further), bracketed=True, whole=keys)
            for further in [(), *zip([*_own_separators(data), *_FURTHER_SEPARATORS])]
        ]

    def answer(self, cell: str, where: str, shown: frozenset[int]) -> frozenset[int] | None:
        """The true tags, or None if the cell gives no answer."""
        word = tag_key(cell).rstrip(".!")
        meanings = {OK: shown, NONE: frozenset[int]()} | dict.fromkeys(["", *_SKIPS])
        if word in (f"({OK})", f"({NONE})") and not self._tags.find(cell):
            return meanings[word[1:-1]]
        if word not in meanings or (self._tags.find(cell) and word not in self._words_taken):
            return self.read(cell, where)
        if word in self._words_taken:
            as_tag = self.read(cell if self._tags.find(cell) else word, where)
            if word in (OK, NONE) and as_tag != meanings[word]:
                meaning = "that the tags shown are right" if word == OK else "that it has no tag"
                raise InputError(
                    f"{where}: {cell!r} may be the tag of that name, or mean {meaning}. "
                    f'Write ["{word}"] for the tag, and ({word}) for the other.'
                )
            return as_tag
        return meanings[word]

    def read(self, cell: str, where: str) -> frozenset[int]:
        """The tags that a cell lists."""
        if cell in self._read:
            return self._read[cell]
        try:
            pieces = self._pieces(unguard(cell))
        except MalformedError:
            raise InputError(
                f'{where}: {cell[:60]!r} is not a list of tags. Write it as a, b or ["a", "b"].'
            ) from None
        for piece in pieces:
            if tag_key(piece) in (OK, NONE) and not self._tags.find(piece):
                raise InputError(
                    f"{where}: {piece!r} must stand alone. Otherwise list all the true tags."
                )
        self._read[cell] = frozenset(self._tags.find_tag(piece, where) for piece in pieces)
        return self._read[cell]

    def write(self, rows: list[frozenset[int]]) -> list[str]:
        lists = [[self._names[tag] for tag in sorted(tags)] for tags in rows]
        if self._words_taken:
            return [json.dumps(tags, ensure_ascii=False) for tags in lists]
        return tags_as_text(lists, self._names)

    def write_answers(
        self, rows: list[frozenset[int] | None], shown: list[frozenset[int]]
    ) -> list[str]:
        ok, none = (f"({word})" if word in self._words_taken else word for word in (OK, NONE))
        lists = self.write([tags or frozenset() for tags in rows])
        return [
            "" if tags is None else ok if tags == given else listed if tags else none
            for tags, given, listed in zip(rows, shown, lists, strict=True)
        ]

    def _pieces(self, cell: str) -> list[str]:
        """By the first reading that leaves no unknown tag, or else by the usual separators."""
        for text in dict.fromkeys([cell, cell.rstrip(".")]):
            for spelling in self._spellings:
                if (pieces := spelling.tags(text)) and all(map(self._tags.find, pieces)):
                    return pieces
        pieces = self._spellings[0].tags(cell)
        if cell and not pieces and cell.strip("[]{}() "):
            raise MalformedError  # Only separators.
        return pieces


def _own_separators(data: Dataset) -> list[str]:
    if not isinstance(data.source, TableSource):
        return []
    lists = [each for each in data.source.columns.notations.values() if isinstance(each, Lists)]
    return [separator for each in lists for separator in each.spelling.separators]
