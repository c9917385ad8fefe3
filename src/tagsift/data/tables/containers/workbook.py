"""Excel workbooks: the sheet that holds the table, as the text that its cells show."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice

from openpyxl.cell import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet.worksheet import Worksheet

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.messages import naming_damage, quoted
from tagsift.data.tables import names
from tagsift.data.tables.containers.grid import Grid, take_filled
from tagsift.data.tables.containers.header import Expected, Row, find_start
from tagsift.data.tables.containers.sheet_xml import (
    render_sheet,
    tall_merges,
    uncalculated_formulas,
)
from tagsift.data.tables.table import Edits, Table, text_of

_EXCEL_ROWS = 2**20
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_workbook(content: bytes, name: str, expected: Expected) -> Table:
    with (
        archives.open_zip(content, name) as archive,
        naming_damage(name, "an Excel workbook"),
        # openpyxl warns of styles and extensions that it would lose in saving. It saves nothing.
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        book = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        book.read()
        sheet = _choose_sheet(book.wb.worksheets, name, expected)
        part = {one.name: link.target for one, link in book.parser.find_sheets()}[sheet.title]
        xml = archive.read(part).decode("utf-8", "replace")
        rows = list(_rows(sheet, uncalculated_formulas(xml)))
        merged = _fill_merged(rows, tall_merges(xml), expected)
        grid = Grid(iter(rows), name, None, expected)
    if len(book.wb.worksheets) > 1:
        grid.notes.insert(0, f"Read the sheet {sheet.title!r} (--tags 'SHEET!COLUMN').")
    columns, grid.columns = grid.columns, {}  # The cleaned copy needs none of them.

    def render(edits: Edits) -> bytes:
        by_row = {position: values for position, [values] in grid.place(edits).items()}
        split = []
        for reference, (offset, top, end, value) in merged.items():
            # A merged cell that changes for one of its rows becomes a cell for each.
            if any(offset in by_row.get(row, {}) for row in range(top, end + 1)):
                split.append(reference)
                for row in range(top, end + 1):
                    by_row.setdefault(row, {}).setdefault(offset, value)
        return render_sheet(content, name, part, by_row, split)

    return Table(name, "Excel workbook", columns, render, grid.positions, notes=grid.notes)


def _choose_sheet(sheets: list[Worksheet], name: str, expected: Expected) -> Worksheet:
    if expected.sheet is not None:
        for sheet in sheets:
            if names.same(sheet.title) == names.same(expected.sheet):
                return sheet
        titles = quoted(sheet.title for sheet in sheets)
        raise InputError(f"{name} has no sheet {expected.sheet!r}. Its sheets are {titles}.")

    def merit(sheet: Worksheet) -> tuple[bool, ...]:
        head = take_filled(_rows(sheet, {}))
        rows = head[find_start(head, expected) :] if head else []
        header = rows[0].cells if rows else []
        is_table = len(head) > 1 and sum(map(bool, header)) > 1
        has_given = any(names.same(cell) in expected.given for cell in header)
        has_tags = any(cell in names.TAGS for cell in header)
        known, visible = expected.among(header), sheet.sheet_state == "visible"
        is_data = is_table and not _is_glossary(rows)
        return has_given, is_data, is_table, known > 1, has_tags, known > 0, visible, bool(head)

    merits = [merit(sheet) for sheet in sheets]
    best = [sheet for sheet, found in zip(sheets, merits, strict=True) if found == max(merits)]
    if len(best) > 1 and max(merits)[-1]:
        raise InputError(
            f"{name}: the sheets {quoted(sheet.title for sheet in best)} could each be the table. "
            f"Choose one with --tags '{best[0].title}!COLUMN', or save it as a file of its own."
        )
    return best[0]


def _is_glossary(rows: list[Row]) -> bool:
    """Whether a sheet explains the tags: it starts with a column of them, each alone and once."""
    header, *body = (row.cells for row in rows)
    for offset in [at for at, title in enumerate(header) if title][:2]:
        if header[offset] in names.TAGS:
            tags = ["".join(cells[offset : offset + 1]) for cells in body]
            are_alone = len(set(tags)) == len(tags) and not re.search("[,;|]", "".join(tags))
            return are_alone and not any(title in names.TEXT for title in header[:offset])
    return False


def _fill_merged(
    rows: list[Row], references: list[str], expected: Expected
) -> dict[str, tuple[int, int, int, str]]:
    """A cell that is merged down holds for all its rows of data, and is stored in the first.

    Returns each such cell's offset, first row, last row and value.
    """
    head, merged = take_filled(rows), {}
    first = head[find_start(head, expected)].position if head else len(rows)
    for reference in references:
        column, top, _, end = range_boundaries(reference)
        # Rows that are merged in every column are one row.
        lower = take_filled(rows[top:end], end) if top > first else []
        if lower and (value := "".join(rows[top - 1].cells[column - 1 : column])):
            merged[reference] = column - 1, top, lower[-1].position, value
    for offset, top, end, value in merged.values():
        for _, cells in take_filled(rows[top:end], end):
            cells += [""] * (offset + 1 - len(cells))
            cells[offset] = value
    return merged


def _rows(sheet: Worksheet, typed: dict[tuple[int, int], str]) -> Iterator[Row]:
    """`typed` has the text of some cells that have no value, by their row and column from 1."""
    sheet.reset_dimensions()  # Many programs record a wrong size.
    for position, row in enumerate(islice(sheet.iter_rows(), _EXCEL_ROWS), start=1):
        cells = [_shown(cell) or typed.get((position, at), "") for at, cell in enumerate(row, 1)]
        while cells and not cells[-1]:
            cells.pop()
        yield Row(position, cells)


def _shown(cell: ReadOnlyCell) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime.timedelta):
        return text_of(value.total_seconds())
    # 007 and 250.00 are stored as numbers with a format. Digits that it hides are kept.
    if type(value) in (int, float) and (padded := _PADDED.fullmatch(cell.number_format)):
        shown = f"{value:0{len(padded[0])}.{len(padded[2] or '')}f}"
        if float(shown) == value:
            return shown
    return text_of(value)
