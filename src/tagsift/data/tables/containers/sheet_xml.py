"""Change cells inside a workbook's XML.

A library that loads and saves a workbook loses what it does not model: charts, pictures, the
values of formulas. Here every byte outside the changed cells is copied.
"""

import posixpath
import re
from collections.abc import Iterator
from html import unescape
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZipFile

from defusedxml import ElementTree

from tagsift.data import archives
from tagsift.data.messages import naming_damage
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.table import Edits, text_of


def _element(tag: str) -> re.Pattern[str]:
    """Rows, cells and formulas never nest, and a "<" in their text is always escaped."""
    return re.compile(
        rf"<(?P<prefix>\w+:|){tag}(?P<attributes>(?:\s[^<>]*?)?)"
        rf"(?:/>|>(?P<body>.*?)(?:</(?P=prefix){tag}>|\Z))",
        re.DOTALL,
    )


_ROW, _CELL, _FORMULA = _element("row"), _element("c"), _element("f")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_CALCULATION_ORDER = "xl/calcChain.xml"
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def has_formulas(content: bytes, title: str, name: str) -> bool:
    with archives.open_zip(content, name) as book:
        return re.search(rb"<(?:\w+:)?f[\s>/]", book.read(_sheet_part(book, title))) is not None


def merged_ranges(content: bytes, title: str, name: str) -> list[str]:
    """Such as ``B2:B5``. openpyxl gives none for a sheet that it reads row by row."""
    with archives.open_zip(content, name) as book:
        found = _MERGED.findall(book.read(_sheet_part(book, title)))
    return [reference.decode("ascii") for reference in found]


def render_sheet(
    content: bytes,
    name: str,
    title: str,
    offsets: dict[str, int],
    positions: list[int],
    edits: Edits,
) -> bytes:
    """The workbook with new values in some cells of the sheet `title`."""
    by_row = {
        positions[line]: {offsets[title]: text_of(value) for title, value in values.items()}
        for line, [values] in edits.items()
    }
    if not by_row:
        return content
    with archives.open_zip(content, name) as book, naming_damage(name, "an Excel workbook"):
        part = _sheet_part(book, title)
        old = book.read(part).decode("utf-8")
        new = _edit_rows(old, by_row)
        changed: dict[str, bytes | None] = {part: new.encode("utf-8")}
        if len(_FORMULA.findall(new)) < len(_FORMULA.findall(old)):
            changed |= _without_calculation_order(book)
    return render_members(content, changed, name)


def _sheet_part(book: ZipFile, title: str) -> str:
    def targets(folder: str, file: str) -> Iterator[tuple[dict[str, str], str]]:
        for link in ElementTree.fromstring(book.read(posixpath.join(folder, "_rels", file))):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
            yield link.attrib, target.lstrip("/")

    main = next(to for link, to in targets("", ".rels") if link["Type"].endswith("officeDocument"))
    sheets = ElementTree.fromstring(book.read(main)).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    folder, file = posixpath.split(main)
    return next(to for link, to in targets(folder, f"{file}.rels") if link["Id"] == link_id)


def _edit_rows(sheet: str, by_row: dict[int, dict[int, str]]) -> str:
    position = 0
    orphaned: dict[str | None, Any] = {}

    def edit(row: re.Match[str]) -> str:
        nonlocal position
        position = int(float(_attribute(row, "r") or position + 1))
        values, body = by_row.get(position, {}), row["body"] or ""
        if not (values or _FORMULA.search(body)):
            return row[0]
        start, end = (at - row.start() for at in row.span("body"))
        new = _edit_cells(body, row["prefix"], position, values, orphaned)
        return row[0][:start] + new + row[0][end:]

    return _ROW.sub(edit, sheet)


def _edit_cells(
    body: str, prefix: str, position: int, values: dict[int, str], orphaned: dict[str | None, Any]
) -> str:
    """A formula that was filled over many cells is stored in the first alone.

    If that cell is replaced, the formula goes into `orphaned`, and the others spell it out.
    """
    from openpyxl.formula.translate import Translator
    from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

    cells: dict[int, re.Match[str]] = {}
    offset = -1
    for cell in _CELL.finditer(body):
        reference = _attribute(cell, "r")
        offset = coordinate_to_tuple(reference)[1] - 1 if reference else offset + 1
        cells[offset] = cell
    pieces = []
    for offset in sorted(cells.keys() | values.keys()):
        old, reference = cells.get(offset), f"{get_column_letter(offset + 1)}{position}"
        formula = _FORMULA.search(old[0]) if old else None
        group = _attribute(formula, "si") if formula else None
        if offset in values:
            if formula and group and formula["body"]:
                orphaned[group] = Translator(f"={unescape(formula['body'])}", reference)
            pieces.append(_cell(values[offset], reference, prefix, old))
        elif formula and group in orphaned:
            own = escape(orphaned[group].translate_formula(reference)[1:])
            pieces.append(cells[offset][0].replace(formula[0], f"<{prefix}f>{own}</{prefix}f>"))
        else:
            pieces.append(cells[offset][0])
    return "".join(pieces) + body[max((cell.end() for cell in cells.values()), default=0) :]


def _cell(value: str, reference: str, prefix: str, old: re.Match[str] | None) -> str:
    """A cell of the old one's style and type. Inline text is never run as a formula."""
    style = _attribute(old, "s") if old else None
    start = f'<{prefix}c r="{reference}"' + (f' s="{style}"' if style else "")
    old_type = (_attribute(old, "t") if old and old["body"] else None) or "n"
    if not value:
        return f"{start}/>"
    if old_type in ("b", "n") and value in ("true", "false"):
        return f'{start} t="b"><{prefix}v>{int(value == "true")}</{prefix}v></{prefix}c>'
    if old_type == "n" and re.fullmatch(r"0|-?[1-9][0-9]{0,8}", value):
        return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(value))
    inline = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'{start} t="inlineStr">{inline}</{prefix}c>'


def _attribute(element: re.Match[str], name: str) -> str | None:
    found = re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", element["attributes"])
    return found[1] if found else None


def _without_calculation_order(book: ZipFile) -> dict[str, bytes | None]:
    """Excel calls a workbook damaged if this list names a cell with no formula. It is optional."""
    mention = re.compile(rb"<[^<>]*calcChain\.xml[^<>]*/>")
    listings = {"[Content_Types].xml", "xl/_rels/workbook.xml.rels"} & set(book.namelist())
    return {_CALCULATION_ORDER: None} | {
        part: mention.sub(b"", book.read(part)) for part in listings
    }
