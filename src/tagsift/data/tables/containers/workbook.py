"""Excel workbooks: the sheet that holds the table, as the text that its cells show."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice, repeat
from typing import Any

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.messages import naming_damage, quoted
from tagsift.data.tables import names
from tagsift.data.tables.containers.grid import HEAD_ROWS, Grid, filled, read_grid
from tagsift.data.tables.containers.header import Row, find_start
from tagsift.data.tables.containers.sheet_xml import has_formulas, merged_ranges, render_sheet
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import Table, text_of

_EXCEL_ROWS = 2**20
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_workbook(content: bytes, name: str, expected: Expected) -> Table:
    from openpyxl import load_workbook

    archives.check_zip(content, name)
    open_book = partial(load_workbook, read_only=True, keep_links=False)
    with naming_damage(name, "an Excel workbook"), warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it would lose in saving. It saves nothing.
        warnings.simplefilter("ignore", UserWarning)
        with closing(open_book(io.BytesIO(content), data_only=True)) as book:
            sheet = _choose_sheet(book.worksheets, name, expected)
            formulas = None
            if has_formulas(content, sheet.title, name):
                formulas = open_book(io.BytesIO(content))[sheet.title]
            grid = read_grid(_rows(sheet, formulas), name, None, expected)
            grid.notes += _merged_notes(merged_ranges(content, sheet.title, name), grid)
            if len(book.worksheets) > 1:
                grid.notes.insert(0, f"Read the sheet {sheet.title!r} (--tags 'SHEET!COLUMN').")
    render = partial(render_sheet, content, name, sheet.title, grid.offsets, grid.positions)
    return Table(name, "Excel workbook", grid.columns, render, grid.positions, notes=grid.notes)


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
        has_tags = any(names.says(names.TAGS, cell) for cell in header)
        known = expected.count(header)
        visible = sheet.sheet_state == "visible"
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
    header, *body = rows
    for offset in [at for at, title in enumerate(header.cells) if title][:2]:
        if names.says(names.TAGS, header.cells[offset]):
            tags = ["".join(row.cells[offset : offset + 1]) for row in body]
            is_first = not any(names.says(names.TEXT, title) for title in header.cells[:offset])
            return (
                is_first and len(set(tags)) == len(tags) and not re.search("[,;|]", "".join(tags))
            )
    return False


def _merged_notes(ranges: list[str], grid: Grid) -> list[str]:
    """A cell that is merged down over several rows holds its value in the first alone."""
    from openpyxl.utils.cell import range_boundaries

    rows = set(grid.positions)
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
