"""Recognise an id or a tag after a spreadsheet has rewritten it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Context, Decimal
from difflib import get_close_matches

from tagsift._errors import InputError
from tagsift._spreadsheets import unguard
from tagsift.data.tags import tag_key

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_DATE = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})(?:[ T]0?0:00(?::00)?)?", re.ASCII)
_SPREADSHEET_DIGITS = 15


class Spellings:
    """Finds which of some names a cell of a file stands for."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._indices: dict[object, dict[object, list[int]]] = defaultdict(dict)

    def find(self, cell: str, *, rewritten: bool = False) -> list[int]:
        """The indices of the names that `cell` may be.

        An exact match wins, unless the file may have been `rewritten`: then 7 may be 007 too.
        """
        if not (rewritten and as_number(cell) is not None):
            for reading in _readings(cell):
                if found := self._by(str.strip).get(reading):
                    return found
        return self._by(_loose).get(_loose(cell), [])

    def find_tag(
        self,
        cell: str,
        where: str,
        rewritten: bool = False,
        fits: Callable[[int], bool] | None = None,
    ) -> int:
        """The one tag that `cell` is. Of several, those for which `fits` holds are preferred."""
        tags = self.find(cell, rewritten=rewritten)
        if not tags:
            close = get_close_matches(cell[:100], self._names, n=1)
            remedy = f"Is it {close[0]!r}?" if close else "Correct or remove it."
            raise InputError(f"{where}: the data has no tag {cell!r}. {remedy}")
        first, *others = [tag for tag in tags if fits and fits(tag)] or tags
        if others:
            raise InputError(
                f"{where}: the tag {cell!r} may be {self._names[first]!r} or "
                f"{self._names[others[0]]!r}. Write it exactly, after an apostrophe if it is a "
                "number."
            )
        return first

    def _by(self, key: Callable[[str], object]) -> dict[object, list[int]]:
        if key not in self._indices:
            for index, name in enumerate(self._names):
                self._indices[key].setdefault(key(name), []).append(index)
        return self._indices[key]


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
    return tag_key(text) if number is None else number


def _date_parts(text: str) -> list[int] | None:
    date = _DATE.fullmatch(text.strip())
    return sorted(int(part) % 100 for part in date.groups()) if date else None
