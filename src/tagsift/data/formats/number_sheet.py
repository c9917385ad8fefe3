"""A text file of numbers in rows, with or without a header and a first column of ids."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data.formats import numbers
from tagsift.data.formats.files import InputFile, Lines, shown

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_WORDS |= dict.fromkeys(["", "?", "na", "n/a", "#n/a", "nan", "null"], np.nan)
_QUOTED = r'(?:"[^"]*+")++'
_DECLARATION = re.compile(r"sep=.\s*")
_SAMPLED_ROWS = 20


@dataclass
class NumberSheet:
    """`lines` holds the line number of each row. `header` covers every column, ids too."""

    file: InputFile
    text: Lines
    lines: list[int]
    separator: str | None = None  # None for runs of spaces
    header: list[str] | None = None

    @classmethod
    def open(cls, file: InputFile) -> "NumberSheet":
        text = file.lines()
        lines = [
            number
            for number, line in enumerate(text.lines, 1)
            if line.strip(" \t\r\n,;") and not (line[0] == "#" or _DECLARATION.fullmatch(line))
        ]
        sheet = cls(file, text, lines)
        # Names may hold any of the separators, so look below them.
        sample = "".join(text.lines[n - 1].strip() for n in lines[1:_SAMPLED_ROWS] or lines)
        sheet.separator = next((mark for mark in "\t;|," if mark in sample), None)
        if len(lines) > 1:
            pairs = zip(sheet.cells(0), sheet.cells(1), strict=False)
            is_named = any(_value(top) is None and _value(low) is not None for top, low in pairs)
            if is_named or (sheet.starts_with_column_numbers() and sheet.width > 2):
                sheet.take_header()
        return sheet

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

    def is_mostly(self, binary: bool) -> bool:
        """Whether the first rows hold numbers, or 0 and 1, but for a column of ids and slips."""
        rows = map(self.cells, range(len(self.lines)))
        values = [_value(cell) for row in islice(rows, _SAMPLED_ROWS) for cell in row[1:] or row]
        fitting = [v in (-1, 0, 1) if binary else v is not None for v in values]
        return sum(fitting) > 0.8 * len(values)

    def starts_with_words(self) -> bool:
        return all(_value(self.cells(row)[0]) is None for row in range(min(len(self.lines), 2)))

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
