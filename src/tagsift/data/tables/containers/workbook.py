"""Excel workbooks: the sheet that holds the table, as the text that its cells show."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any

from openpyxl.reader.excel import ExcelReader, load_workbook
from openpyxl.utils.cell import range_boundaries

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.messages import naming_damage, quoted
from tagsift.data.tables import names
from tagsift.data.tables.containers.grid import HEAD_ROWS, Grid, filled
from tagsift.data.tables.containers.header import Expected, Row, find_start
from tagsift.data.tables.containers.sheet_xml import FORMULA, render_sheet
from tagsift.data.tables.table import Edits, Table, text_of

_EXCEL_ROWS = 2**20
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_MERGED = re.compile(r'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')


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
        xml, formulas = archive.read(part).decode("utf-8", "replace"), None
        if FORMULA.search(xml):
            formulas = load_workbook(io.BytesIO(content), True, keep_links=False)[sheet.title]
        grid = Grid(_rows(sheet, formulas), name, None, expected)
        notes = grid.notes + _merged_notes(_MERGED.findall(xml), set(grid.positions))
    if len(book.wb.worksheets) > 1:
        notes.insert(0, f"Read the sheet {sheet.title!r} (--tags 'SHEET!COLUMN').")
    columns, grid.columns = grid.columns, {}  # The cleaned copy needs none of them.

    def render(edits: Edits) -> bytes:
        by_row = {position: values for position, [values] in grid.place(edits).items()}
        return render_sheet(content, name, part, by_row)

    return Table(name, "Excel workbook", columns, render, grid.positions, notes=notes)


def _choose_sheet(sheets: list[Any], name: str, expected: Expected) -> Any:
    if expected.sheet is not None:
        for sheet in sheets:
            if names.same(sheet.title) == names.same(expected.sheet):
                return sheet
        titles = quoted(sheet.title for sheet in sheets)
        raise InputError(f"{name} has no sheet {expected.sheet!r}. Its sheets are {titles}.")

    def merit(sheet: Any) -> tuple[bool, ...]:
        head = list(islice(filled(_rows(sheet)), HEAD_ROWS))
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


def _merged_notes(ranges: list[str], rows: set[int]) -> list[str]:
    """A cell that is merged down over several rows holds its value in the first alone."""
    spans = {reference: range_boundaries(reference)[1::2] for reference in ranges}
    tall = [cells for cells, (top, end) in spans.items() if top != end and {top, end} <= rows]
    note = (
        f"The merged cells {quoted(tall, 3)} count for their first row only. Unmerge and fill "
        "them if they hold for every row."
    )
    return [note] if tall else []


def _rows(sheet: Any, formulas: Any = None) -> Iterator[Row]:
    """A formula that was never calculated is text that a program wrote, such as "=1+1"."""
    sheet.reset_dimensions()  # Many programs record a wrong size.
    typed: Any = repeat(())
    if formulas is not None:
        formulas.reset_dimensions()
        typed = formulas.iter_rows(values_only=True)
    rows = zip(range(1, _EXCEL_ROWS + 1), sheet.iter_rows(), typed, strict=False)
    for position, row, sources in rows:
        cells = [_shown(cell) for cell in row]
        for offset, source in enumerate(sources):
            if isinstance(source, str) and not cells[offset] and row[offset].data_type == "n":
                cells[offset] = source
        while cells and not cells[-1]:
            cells.pop()
        yield Row(position, cells)


def _shown(cell: Any) -> str:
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
