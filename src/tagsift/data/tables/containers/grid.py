"""The table in a grid of cells, under any title and without empty rows or a row of totals."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.tables import names
from tagsift.data.tables.containers.header import Row, find_start, is_header, is_second_header
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Column, as_text, unique_names

HEAD_ROWS = 60
_MANY_COLUMNS = 20
_CHUNK_CELLS = 500_000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass
class Grid:
    columns: dict[str, Column] = field(default_factory=dict)
    # Each column's place in a row, from 0, and each row's place in the file, from 1.
    offsets: dict[str, int] = field(default_factory=dict)
    positions: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row.cells)))


def read_grid(rows: Iterable[Row], name: str, unit: str, expected: Expected) -> Grid:
    """Find the header and gather the columns. A "line" has a fixed width, and a "row" need not."""
    rows = filled(rows)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty. Check that it was saved whole.")
    grid = Grid()
    start = find_start(head, expected)
    if start:
        grid.notes.append(f"Skipped the title above {unit} {head[start].position}.")
    header = head[start].cells
    if len(header) < _MANY_COLUMNS:
        head += islice(rows, 1000)  # The first row's tags may be rare ones.
    if is_header(head[start:], expected):
        start += 1
        while head[start:] and is_second_header(head[start], head[start + 2 : HEAD_ROWS]):
            grid.notes.append(f"Skipped a second header at {unit} {head[start].position}.")
            start += 1
    else:
        grid.notes.append("No header was found, so the columns are 'column 1', 'column 2', ...")
        width = max(len(row.cells) for row in head[start:]) if unit == "row" else len(header)
        header = [names.numbered(index) for index in range(width)]
    body = _data_rows(chain(head[start:], rows), header, name, unit, grid)
    if unit == "row":
        # A spreadsheet's column may have cells and no name.
        body = iter(cells := list(body))
        header = header + [""] * (max(map(len, cells), default=0) - len(header))
    columns = _transpose(body, len(header), name)
    titles = [" ".join(title.split()) or f"Unnamed: {at}" for at, title in enumerate(header)]
    for offset, (title, column) in enumerate(zip(unique_names(titles), columns, strict=True)):
        if header[offset].strip() or pc.any(pc.not_equal(as_text(column), "")).as_py():
            grid.columns[title], grid.offsets[title] = column, offset
    return grid


def _data_rows(
    rows: Iterable[Row], header: list[str], name: str, unit: str, grid: Grid
) -> Iterator[list[str]]:
    """The cells of each row of data, whose position is added to `grid`."""
    width = len(header)
    skipped: dict[str, list[int]] = {}
    short, above = [], header
    for (position, cells), following in pairwise(chain(rows, [Row(0, [])])):
        if cells == header:
            skipped.setdefault("a repeated header", []).append(position)
        elif not following.cells and width > 1 and _is_totals(cells):
            skipped.setdefault("the totals", []).append(position)
        elif not following.cells and width > 2 and _is_remark(cells, above):
            skipped.setdefault("a closing remark", []).append(position)
        elif unit == "line" and len(cells) < width and cells[0].startswith("# "):
            skipped.setdefault("a comment", []).append(position)
        else:
            if unit == "line" and len(cells) != width:
                _check_width(cells, header, f"{name}, line {position}")
                if len(cells) < width and header[-1].strip():
                    short.append(position)
                cells = cells[:width]
            grid.positions.append(position)
            above = cells
            yield cells
    for what, positions in skipped.items():
        grid.notes.append(f"Skipped {what} at {unit} {_first_of(positions)}.")
    if short:
        grid.notes.append(
            f"The last field is missing, and read as empty, at line {_first_of(short)}."
        )


def _first_of(positions: list[int]) -> str:
    return f"{positions[0]}" + (f" and {len(positions) - 1:,} more" if positions[1:] else "")


def _is_totals(cells: list[str]) -> bool:
    first, *rest = filter(None, map(str.strip, cells))
    are_sums = all(re.fullmatch(r"[-+\d.,\s%$€£eE]+|=\w+\(.*", cell) for cell in rest)
    return bool(_TOTAL.fullmatch(first)) and are_sums


def _is_remark(cells: list[str], above: list[str]) -> bool:
    """Such as "Exported on Monday" or "(60 rows)", alone under a column of ids or numbers."""
    (offset, first), *others = [(at, cell) for at, cell in enumerate(cells) if cell.strip()]
    is_under_code = re.fullmatch(r"\S*\d\S*", "".join(above[offset : offset + 1]).strip())
    return not others and " " in first.strip() and is_under_code is not None


def _check_width(cells: list[str], header: list[str], where: str) -> None:
    width = len(header)
    if any(map(str.strip, cells[width:])):
        raise InputError(
            f"{where} has {len(cells)} fields, and the table has {width} columns. Put double "
            "quotes around a cell that holds the separator, such as a list of tags."
        )
    if len(cells) < width - 1 or (len(cells) == 1 and width == 2 and header[1].strip()):
        raise InputError(
            f"{where} has {len(cells)} of the table's {width} fields. Remove the line if it is "
            "not data, or put double quotes around a cell that holds a line break."
        )


def _transpose(rows: Iterator[list[str]], width: int, name: str) -> list[Column]:
    """Move the cells into Arrow a chunk at a time: as Python strings they take six times more."""
    parts: list[list[Column]] = [[pa.array([], TEXT)] for _ in range(width)]
    n_cells = 0
    while chunk := list(islice(rows, max(50, _CHUNK_CELLS // width))):
        n_cells += len(chunk) * width
        limits.check_memory(32 * n_cells, name)
        padded = [row if len(row) == width else row + [""] * (width - len(row)) for row in chunk]
        cells = pa.array(padded, TEXT_LISTS).flatten()
        by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
        for offset, part in enumerate(parts):
            part.append(by_column.slice(offset * len(chunk), len(chunk)))
    return [pa.concat_arrays(part) for part in parts]
