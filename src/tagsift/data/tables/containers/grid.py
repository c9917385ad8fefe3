"""The table in a grid of cells, under any title and without empty rows or a row of totals."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice, pairwise, takewhile
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift._spreadsheets import guard
from tagsift.data import limits
from tagsift.data.tables import names
from tagsift.data.tables.containers import header
from tagsift.data.tables.containers.header import Expected, Row
from tagsift.data.tables.table import TEXT_LISTS, Edits, Values, as_text, text_of, unique_names

HEAD_ROWS = 60
_MANY_COLUMNS = 20
# With more rows at once, the garbage collector takes a fifth of the time.
_CHUNK_ROWS, _CHUNK_CELLS = 500, 500_000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)
# Spare columns of tags, and those that Mechanical Turk leaves for the requester to fill.
_MAY_BE_LACKING = names.NUMBERED_TAG | names.Names("approve|reject")


# A row's number in the file, and its cells. A plain tuple is made much faster than a `Row`.
Numbered: TypeAlias = tuple[int, list[str]]


def take_filled(rows: Iterable[Numbered], most: int = HEAD_ROWS) -> list[Row]:
    """The first rows that are not empty."""
    return list(islice((Row(*row) for row in rows if "".join(row[1]).strip()), most))


class Grid:
    """Finds the header and gathers the columns. A sheet has no `separator`, and no fixed width."""

    def __init__(
        self, rows: Iterator[Numbered], name: str, separator: str | None, expected: Expected
    ):
        self._name, self._separator, self._unit = name, separator, "line" if separator else "row"
        self._remarks: dict[str, list[int]] = defaultdict(list)
        self.notes: list[str] = []
        self.columns: dict[str, Values] = {}
        # Each column's offset in a row, from 0, and each row's number in the file, from 1.
        self.offsets: dict[str, int] = {}
        self.positions = array("q")
        # The rows whose tags run on past the last column, a field each.
        self.overlong: list[int] = []
        # The header's number in the file, and how many of the first columns it does not name.
        self._header, self._n_unnamed = 0, 0

        titles, head = self._read_head(rows, expected)
        self._fewest, last = _fewest_fields(titles, head), titles[-1]
        # Whether further fields are part of the last column.
        self._is_open = last in names.TAGS | names.MAYBE_TAGS or names.same(last) in expected.tags
        body = self._data_rows(chain(head, rows), titles)
        if not separator:
            # A spreadsheet's column may have cells and no name.
            body = iter(cells := list(body))
            titles = titles + [""] * (max(map(len, cells), default=0) - len(titles))
        columns, self._width = _transpose(body, len(titles), name), len(titles)
        if separator and self.overlong:
            self._check_overlong(columns[-1].to_pylist(), separator, len(titles))
        tidy = (" ".join(title.split()) or f"Unnamed: {at}" for at, title in enumerate(titles))
        for at, title in enumerate(unique_names(tidy)):
            if titles[at].strip() or as_text(columns[at]).unique().to_pylist() not in ([], [""]):
                self.columns[title], self.offsets[title] = columns[at], at
        for remark, (first, *others) in self._remarks.items():
            more = f" and {len(others):,} more" if others else ""
            self.notes.append(f"{remark} {self._unit} {first}{more}.")

    def place(self, edits: Edits) -> dict[int, list[dict[int, str]]]:
        """The edits by row number and offset. A new column goes last, and into the header."""
        titles = dict.fromkeys(title for rows in edits.values() for row in rows for title in row)
        new = dict(zip((t for t in titles if t not in self.offsets), count(self._width)))
        offsets, placed = self.offsets | new, {}
        if new and self._header:
            safe = guard if self._separator else str
            placed[self._header] = [{at - self._n_unnamed: safe(t) for t, at in new.items()}]
        for line, rows in edits.items():
            texts = [{offsets[title]: text_of(row[title]) for title in row} for row in rows]
            placed[self.positions[line]] = texts
        return placed

    def _read_head(
        self, rows: Iterator[Numbered], expected: Expected
    ) -> tuple[list[str], list[Row]]:
        """The header, and the rows of data that it took to find it."""
        head = take_filled(rows)
        if not head:
            raise InputError(f"{self._name} is empty. Check that it was saved whole.")
        if start := header.find_start(head, expected):
            self._remarks["Skipped the title above"].append(head[start].position)
        head, titles = head[start:], head[start].cells
        if len(titles) < _MANY_COLUMNS:
            head += take_filled(rows, 1000)  # The first row's tags may be rare ones.
        if not header.is_header(head, expected):
            self.notes.append("No header was found, so the columns are 'column 1', 'column 2', ...")
            width = len(titles) if self._separator else max(len(row.cells) for row in head)
            titles = [f"column {at + 1}" for at in range(width)]
            is_spare = width > 2 and not any("".join(row.cells[width - 1 :]) for row in head)
            return [*titles[:-1], ""] if is_spare else titles, head
        self._header = head.pop(0).position
        if self._separator and header.lacks_first_name(titles, head):
            titles, self._n_unnamed = ["", *titles], 1
        while head and header.is_second_header(head[0], head[2:HEAD_ROWS]):
            self.notes.append(f"Skipped a second header at {self._unit} {head.pop(0).position}.")
        return titles, head

    def _data_rows(self, rows: Iterable[Numbered], titles: list[str]) -> Iterator[list[str]]:
        width, above = len(titles), titles
        filled = (row for row in rows if row[1] and (row[1][0].strip() or "".join(row[1]).strip()))
        for (position, cells), (following, _) in pairwise(chain(filled, [(0, [])])):
            if cells == titles and not "".join(titles).isdecimal():
                self._remarks["Skipped a repeated header at"].append(position)
            elif not following and width > 1 and _is_totals(cells):
                self._remarks["Skipped the totals at"].append(position)
            elif not following and width > 2 and _is_remark(cells, above):
                self._remarks["Skipped a closing remark at"].append(position)
            elif len(above := cells) == width or not self._separator:
                self.positions.append(position)
                yield cells
            elif len(cells) < width and cells[0].startswith("# "):
                self._remarks["Skipped a comment at"].append(position)
            else:
                self.positions.append(position)
                yield self._fitted(cells, titles, self._separator)

    def _fitted(self, cells: list[str], titles: list[str], mark: str) -> list[str]:
        """The latest line, which has more or fewer fields than the header, cut to its length."""
        width, position = len(titles), self.positions[-1]
        if len(cells) < self._fewest:
            raise InputError(
                f"{self._name}, line {position} has {len(cells)} of the table's {width} fields. "
                "Remove the line if it is not data, or put double quotes around a cell that holds "
                "a line break."
            )
        if len(cells) < width and titles[-1].strip():
            self._remarks["Fields missing at the end are read as empty, at"].append(position)
        elif "".join(cells[width:]).strip():
            if not self._is_open:
                raise self._too_long(-1, len(cells), width)
            self._remarks["Fields past the last column are further tags, at"].append(position)
            self.overlong.append(len(self.positions) - 1)
            tags = filter(str.strip, cells[width - 1 :])
            cells[width - 1] = mark.join(f'"{tag}"' if mark in tag else tag for tag in tags)
        return cells[:width]

    def _check_overlong(self, cells: list[str], mark: str, width: int) -> None:
        """A separator in an unquoted text makes a line long too. Its last words pass for a tag."""
        counts = Counter(tag.strip() for cell in cells for tag in cell.split(mark))
        firsts = {row: cells[row].partition(mark)[0] for row in self.overlong}
        odd = [
            row
            for row, first in firsts.items()
            if (counts[first.strip()] == 1 and (" " in first or first.isdecimal()))
            or (len(firsts) == 1 and f"{mark} " in cells[row])
        ]
        if len(odd) <= len(firsts) / 5:
            odd = [row for row in odd if firsts[row].count(" ") > 2 or firsts[row][0] == " "]
        if odd:
            raise self._too_long(odd[0], width + cells[odd[0]].count(mark), width)

    def _too_long(self, row: int, n_fields: int, width: int) -> InputError:
        return InputError(
            f"{self._name}, line {self.positions[row]} has {n_fields} fields, and the table has "
            f"{width} columns. Put double quotes around a cell that holds the separator, such as "
            "a list of tags."
        )


def _fewest_fields(titles: list[str], rows: list[Row]) -> int:
    """A line may lack its last field, spare columns of tags, and those that every line lacks."""
    width = len(titles)
    spare = list(takewhile(_MAY_BE_LACKING.__contains__, titles[:0:-1]))
    longest = max((len(row.cells) for row in rows), default=width)
    if width == 2 and titles[1].strip():
        return 2
    return min(width - max(len(spare), 1), longest if longest > width / 2 else width)


def _is_totals(cells: list[str]) -> bool:
    first, *rest = filter(None, map(str.strip, cells))
    are_sums = all(re.fullmatch(r"[-+\d.,\s%$€£eE]+|=\w+\(.*", cell) for cell in rest)
    return bool(_TOTAL.fullmatch(first)) and are_sums


def _is_remark(cells: list[str], above: list[str]) -> bool:
    """Such as "Exported on Monday" or "(60 rows)", alone under a column of ids or numbers."""
    (offset, first), *others = [(at, cell) for at, cell in enumerate(cells) if cell.strip()]
    is_under_code = re.fullmatch(r"\S*\d\S*", "".join(above[offset : offset + 1]).strip())
    return not others and " " in first.strip() and is_under_code is not None


def _transpose(rows: Iterator[list[str]], width: int, name: str) -> list[Values]:
    """Move the cells into Arrow a chunk at a time: as Python strings they take six times more."""
    chunks, size = [pa.array([], TEXT_LISTS)], min(_CHUNK_ROWS, _CHUNK_CELLS // width + 1)
    while chunk := list(islice(rows, size)):
        if len(chunks) % 20 == 1:
            limits.check_memory(32 * width * len(chunk) * len(chunks), name)
        padded = [row if len(row) == width else row + [""] * (width - len(row)) for row in chunk]
        chunks.append(pa.array(padded, TEXT_LISTS))
    lists = pa.chunked_array(chunks)
    return [pc.list_element(lists, offset).combine_chunks() for offset in range(width)]
