"""Recognise an id or a tag after a spreadsheet has rewritten it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from functools import cached_property

from tagsift._spreadsheets import unguard

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_DATE = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})(?:[ T]0?0:00(?::00)?)?", re.ASCII)
_SPREADSHEET_DIGITS = 15


class Spellings:
    """Finds which of some names a cell of a file stands for."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def find(self, cell: str, *, rewritten: bool = False) -> list[int]:
        """The places of the names that `cell` may be.

        An exact match wins, unless the file may have been `rewritten`: then 7 may be 007 too.
        """
        if not (rewritten and as_number(cell) is not None):
            for reading in _readings(cell):
                if reading in self._exact:
                    return self._exact[reading]
        return self._loose.get(_loose(cell), [])

    @cached_property
    def _exact(self) -> dict[object, list[int]]:
        return _places(name.strip() for name in self._names)

    @cached_property
    def _loose(self) -> dict[object, list[int]]:
        return _places(map(_loose, self._names))


def could_be(cell: str, name: str) -> bool:
    """Whether a spreadsheet could have turned `name` into `cell`, even by losing digits."""
    if name.strip() in _readings(cell) or _loose(cell) == _loose(name):
        return True
    shown, number = as_number(cell), as_number(name)
    if shown is not None and number is not None:
        digits = len(shown.as_tuple().digits) if "e" in cell.lower() else _SPREADSHEET_DIGITS
        last_place = Decimal(1).scaleb(number.adjusted() - digits + 1)
        return Context().subtract(shown, number).copy_abs() < last_place
    return _date_parts(cell) is not None and _date_parts(cell) == _date_parts(name)


def kept_as_text(cells: Iterable[str]) -> bool:
    """Whether a column still holds a number, such as 007 or 2.50, that a spreadsheet rewrites."""
    padded = re.compile(r"0\d+(\.\d*)?|\d*\.\d*0")
    return any(padded.fullmatch(cell) for cell in set(cells))


def as_number(text: str) -> Decimal | None:
    """The number that a spreadsheet sees in `text`, with either decimal mark."""
    text = text.strip()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _readings(cell: str) -> list[str]:
    """Spreadsheets keep or strip the guard, and people type an apostrophe to mean text."""
    return [text.strip() for text in (unguard(cell), cell, cell.removeprefix("'"))]


def _loose(text: str) -> object:
    text = text.strip().lstrip("'")
    number = as_number(text)
    return " ".join(text.casefold().split()) if number is None else number


def _date_parts(text: str) -> list[int] | None:
    date = _DATE.fullmatch(text.strip())
    return sorted(int(part) % 100 for part in date.groups()) if date else None


def _places(keys: Iterable[object]) -> dict[object, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return dict(places)
