"""The table in a grid of cells, under any title and without empty rows or a row of totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.tables import names
from tagsift.data.tables.containers.header import (
    Row,
    find_start,
    is_header,
    is_second_header,
    lacks_first_name,
)
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Column, as_text, unique_names

HEAD_ROWS = 60
_MANY_COLUMNS = 20
_CHUNK_CELLS = 500_000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass
class Grid:
    columns: dict[str, Column] = field(default_factory=dict)
    # Each column's offset in a row, from 0, and each row's number in the file, from 1.
    offsets: dict[str, int] = field(default_factory=dict)
    positions: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The rows whose tags run on past the last column, a field each.
    overlong: list[int] = field(default_factory=list)


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row.cells)))


def read_grid(rows: Iterable[Row], name: str, separator: str | None, expected: Expected) -> Grid:
    """Find the header and gather the columns. A sheet has no `separator`, and no fixed width."""
    rows = filled(rows)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty. Check that it was saved whole.")
    grid, unit = Grid(), "line" if separator else "row"
    start = find_start(head, expected)
    if start:
        grid.notes.append(f"Skipped the title above {unit} {head[start].position}.")
    header = head[start].cells
    if len(header) < _MANY_COLUMNS:
        head += islice(rows, 1000)  # The first row's tags may be rare ones.
    if is_header(head[start:], expected):
        start += 1
        if separator and lacks_first_name(header, head[start:]):
            header = ["", *header]
        while head[start:] and is_second_header(head[start], head[start + 2 : HEAD_ROWS]):
            grid.notes.append(f"Skipped a second header at {unit} {head[start].position}.")
            start += 1
    else:
        grid.notes.append("No header was found, so the columns are 'column 1', 'column 2', ...")
        width = len(header) if separator else max(len(row.cells) for row in head[start:])
        is_spare = separator and not any("".join(row.cells[width - 1 :]) for row in head[start:])
        header = [names.numbered(index) for index in range(width)]
        header = [*header[:-1], ""] if is_spare and width > 2 else header
    body = _data_rows(chain(head[start:], rows), header, unit, grid)
    if separator:
        is_open = names.names_tags(header[-1]) or names.same(header[-1]) in expected.tags
        fewest = _fewest_fields(header, head[start:])
        body = _fitted(body, header, fewest, separator if is_open else None, name, grid)
    else:
        # A spreadsheet's column may have cells and no name.
        body = iter(cells := list(body))
        header = header + [""] * (max(map(len, cells), default=0) - len(header))
    columns = _transpose(body, len(header), name)
    if separator and grid.overlong:
        _check_overlong(columns[-1].to_pylist(), separator, len(header), name, grid)
    titles = [" ".join(title.split()) or f"Unnamed: {at}" for at, title in enumerate(header)]
    for offset, (title, column) in enumerate(zip(unique_names(titles), columns, strict=True)):
        if header[offset].strip() or pc.any(pc.not_equal(as_text(column), "")).as_py():
            grid.columns[title], grid.offsets[title] = column, offset
    return grid


def _data_rows(
    rows: Iterable[Row], header: list[str], unit: str, grid: Grid
) -> Iterator[list[str]]:
    """The cells of each row of data, whose position is added to `grid`."""
    width = len(header)
    skipped: dict[str, list[int]] = {}
    above = header
    for (position, cells), following in pairwise(chain(rows, [Row(0, [])])):
        if cells == header and not "".join(header).isdecimal():
            skipped.setdefault("a repeated header", []).append(position)
        elif not following.cells and width > 1 and _is_totals(cells):
            skipped.setdefault("the totals", []).append(position)
        elif not following.cells and width > 2 and _is_remark(cells, above):
            skipped.setdefault("a closing remark", []).append(position)
        elif len(cells) < width and unit == "line" and cells[0].startswith("# "):
            skipped.setdefault("a comment", []).append(position)
        else:
            grid.positions.append(position)
            above = cells
            yield cells
    for what, positions in skipped.items():
        grid.notes.append(f"Skipped {what} at {unit} {_first_of(positions)}.")


def _fewest_fields(header: list[str], rows: list[Row]) -> int:
    """A line may lack its last field, spare columns of tags, and those that every line lacks."""
    width = len(header)
    spare = takewhile(lambda title: names.says(names.MAY_BE_LACKING, title), header[:0:-1])
    longest = max((len(row.cells) for row in rows), default=width)
    if width == 2 and header[1].strip():
        return 2
    return min(width - max(len(list(spare)), 1), longest if longest > width / 2 else width)


def _fitted(
    rows: Iterator[list[str]],
    header: list[str],
    fewest: int,
    joiner: str | None,
    name: str,
    grid: Grid,
) -> Iterator[list[str]]:
    """No line longer than the header. With a `joiner`, further fields are a part of the last."""
    width, short = len(header), []
    for cells in rows:
        if len(cells) == width:
            yield cells
            continue
        where, last = f"{name}, line {grid.positions[-1]}", cells[width - 1 : width]
        if len(cells) < fewest:
            raise InputError(
                f"{where} has {len(cells)} of the table's {width} fields. Remove the line if it is "
                "not data, or put double quotes around a cell that holds a line break."
            )
        if len(cells) < width and header[-1].strip():
            short.append(grid.positions[-1])
        if any(map(str.strip, cells[width:])):
            if joiner is None:
                raise _too_long(where, len(cells), width)
            grid.overlong.append(len(grid.positions) - 1)
            tags = filter(str.strip, cells[width - 1 :])
            last = [joiner.join(f'"{tag}"' if joiner in tag else tag for tag in tags)]
        yield cells[: width - 1] + last
    if short:
        grid.notes.append(
            f"Fields missing at the end are read as empty, at line {_first_of(short)}."
        )


def _check_overlong(cells: list[str], joiner: str, width: int, name: str, grid: Grid) -> None:
    """A separator in an unquoted text makes a line long too. Its last words then pass for a tag."""
    counts = Counter(tag.strip() for cell in cells for tag in cell.split(joiner))
    firsts = {row: cells[row].partition(joiner)[0] for row in grid.overlong}
    odd = [
        row
        for row, first in firsts.items()
        if (counts[first.strip()] == 1 and (" " in first or first.isdecimal()))
        or (len(firsts) == 1 and f"{joiner} " in cells[row])
    ]
    if len(odd) <= len(firsts) / 5:
        odd = [row for row in odd if firsts[row].count(" ") > 2 or firsts[row][0] == " "]
    if odd:
        n_fields = width + cells[odd[0]].count(joiner)
        raise _too_long(f"{name}, line {grid.positions[odd[0]]}", n_fields, width)
    lines = _first_of([grid.positions[row] for row in firsts])
    grid.notes.append(f"Fields past the last column are read as further tags, at line {lines}.")


def _too_long(where: str, n_fields: int, width: int) -> InputError:
    return InputError(
        f"{where} has {n_fields} fields, and the table has {width} columns. Put double "
        "quotes around a cell that holds the separator, such as a list of tags."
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
