"""A text file of numbers in rows, with or without a header and a first column of ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile, zip_longest

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data.decoding import Text
from tagsift.data.formats import numbers
from tagsift.data.formats.files import InputFile
from tagsift.data.messages import shown

ID_NAME = re.compile(r"|unnamed: 0|index|(.*[_ -])?id", re.IGNORECASE)
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_WORDS |= dict.fromkeys(["", "?", "na", "n/a", "#n/a", "nan", "null"], np.nan)
_QUOTED = r'(?:"[^"]*+")++'
_DECLARATION = re.compile(r"sep=.\s*")
_SAMPLED_ROWS = 20


@dataclass
class NumberSheet:
    """`lines` holds the line number of each row. `header` covers every column, ids too."""

    file: InputFile
    text: Text
    lines: list[int]
    separator: str | None = None  # None for runs of spaces
    header: list[str] | None = None

    @classmethod
    def open(cls, file: InputFile) -> "NumberSheet":
        text = file.text()
        lines = [
            number
            for number, line in enumerate(text.lines, 1)
            if line.strip(" \t\r\n,;") and not (line[0] == "#" or _DECLARATION.fullmatch(line))
        ]
        sheet = cls(file, text, lines)
        # Names may hold any of the separators, so look below them.
        sample = "".join(text.lines[n - 1].strip() for n in lines[1:_SAMPLED_ROWS] or lines)
        sheet.separator = next((mark for mark in "\t;|," if mark in sample), None)
        sheet._skip_title()
        if len(lines) > 1:
            pairs = zip(sheet.cells(0), sheet.cells(1), strict=False)
            above_numbers = [top for top, low in pairs if top and low and _value(low) is not None]
            # A word among numbers is a slip in the first row, not a header.
            is_named = 2 * sum(_value(top) is None for top in above_numbers) > len(above_numbers)
            if is_named or (sheet.starts_with_column_numbers() and sheet.width > 2):
                sheet.take_header()
        return sheet

    def _skip_title(self) -> None:
        filled = [[cell for cell in cells if cell] for cells in self._sample()]
        if max(map(len, filled), default=0) > 1:
            titles = takewhile(lambda cells: len(cells) == 1 and _value(cells[0]) is None, filled)
            del self.lines[: len(list(titles))]

    def _sample(self) -> list[list[str]]:
        return [self.cells(row) for row in range(min(len(self.lines), _SAMPLED_ROWS))]

    @property
    def width(self) -> int:
        return len(self.header or (self.cells(0) if self.lines else []))

    def take_header(self) -> None:
        self.header = self.cells(0)
        del self.lines[0]

    def starts_with_column_numbers(self) -> bool:
        """pandas heads unnamed columns 0, 1, 2, ..., and its index with nothing."""
        cells = self.cells(0) if self.lines and self.header is None else []
        cells = cells[1:] if cells[:1] == [""] else cells
        return bool(cells) and cells == [str(number) for number in range(len(cells))]

    def spans(self, row: int) -> list[tuple[int, int]]:
        """Where each cell of a row lies in its line, quotes included."""
        line = self.text.lines[self.lines[row] - 1].rstrip("\r\n")
        if self.separator is None:
            return [match.span() for match in re.finditer(rf"{_QUOTED}|\S+", line)]
        mark = re.escape(self.separator)
        cells = re.finditer(rf"{mark} *+({_QUOTED}[^{mark}]*|[^{mark}]*)", self.separator + line)
        return [(cell.start(1) - 1, cell.end(1) - 1) for cell in cells]

    def cells(self, row: int) -> list[str]:
        line = self.text.lines[self.lines[row] - 1]
        if '"' not in line:
            return list(map(str.strip, line.split(self.separator)))
        cells = (line[start:end].strip() for start, end in self.spans(row))
        return [
            cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell for cell in cells
        ]

    def holds_numbers(self) -> bool:
        """Whether the first rows do, but for a column of ids and a few slips."""
        return _mostly([_value(c) is not None for row in self._sample() for c in row[1:] or row])

    def holds_prose(self, ignored: Collection[str]) -> bool:
        """Whether a named column holds words, other than ids in the first: then it is a table."""
        columns = zip(self.header or [], zip_longest(*self._sample(), fillvalue=""), strict=False)
        return any(
            _mostly([_value(cell) is None and (at > 0 or " " in cell) for cell in cells])
            for at, (name, cells) in enumerate(columns)
            if name not in ignored and not ID_NAME.fullmatch(name)
        )

    def holds_labels(self) -> bool:
        """Whether two columns or more start with 0 and 1."""
        columns = zip_longest(*self._sample(), fillvalue="")
        return sum(_mostly([_value(c) in (-1, 0, 1) for c in column]) for column in columns) > 1

    def starts_with_ids(self) -> bool:
        """Whether the first column holds words, or counts the rows."""
        cells = [row[0] for row in self._sample()]
        if all(_value(cell) is None for cell in cells):
            return True
        counts = [list(map(str, range(first, first + _SAMPLED_ROWS))) for first in (0, 1)]
        return cells in counts

    def empty_columns(self) -> set[int]:
        """Those with no name and no cell, as a separator at the end of each line makes."""
        empty = {c for c in range(self.width) if not (self.header and self.header[c])}
        for row in range(len(self.lines)):
            empty -= {column for column, cell in enumerate(self.cells(row)) if cell}
            if not empty:
                break
        return empty

    def read(self, skipped: set[int]) -> Array:
        """Every cell as a float, NaN if it is missing and 0 in a `skipped` column."""
        rows, width = [], self.width
        # Beside a decimal point, a comma could only group thousands.
        has_point = any("." in self.text.lines[number - 1] for number in self.lines)
        for row in track(range(len(self.lines)), "Reading rows"):
            cells, place = self.cells(row), f"{self.file}, line {self.lines[row]}"
            if len(cells) != width:
                raise InputError(
                    f"{place}: {len(cells):,} cells, where the first line has {width:,}. "
                    "Correct the row, or download the file again if it is cut short."
                )
            for column in skipped:
                cells[column] = "0"
            values = numbers.plain_numbers(cells)
            if values is None:
                values = np.array([_number(cell, has_point, place) for cell in cells])
            rows.append(values)
        table = np.array(rows).reshape(len(rows), width)
        numbers.refuse_infinity(table, self.lines, str(self.file))
        return table


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) > 0.75 * len(flags)


def _value(cell: str) -> float | None:
    with_point = cell.replace(",", ".")
    return float(with_point) if numbers.is_number(with_point) else _WORDS.get(cell.lower())


def _number(cell: str, has_point: bool, place: str) -> float:
    value = None if has_point and "," in cell else _value(cell)
    if value is None:
        raise InputError(
            f"{place}: {shown(cell)} is not a plain number. Correct it, leave its column out with "
            "--ignore, or put words and their tags in one table with a header."
        )
    return value
