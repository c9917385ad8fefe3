"""Change cells inside a workbook's XML.

A library that loads and saves a workbook loses what it does not model: charts, pictures, the
values of formulas. Here every byte outside the changed cells is copied.
"""

import re
from html import escape, unescape

from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from tagsift.data import archives
from tagsift.data.messages import naming_damage
from tagsift.data.tables.containers.zips import render_members

# Rows, cells and formulas never nest, and a "<" in their text is always escaped.
_ELEMENT = (
    r"(?s)<(?P<prefix>\w+:|){0}(?P<attributes>(?:\s[^<>]*?)?)"
    r"(?:/>|>(?P<body>.*?)(?:</(?P=prefix){0}>|\Z))"
)
_ROW, _CELL, _FORMULA = (re.compile(_ELEMENT.format(tag)) for tag in ("row", "c", "f"))
_MERGED = re.compile(r'<(?:\w+:)?mergeCell ref="([A-Z]{1,3}(\d{1,7}):[A-Z]{1,3}(\d{1,7}))" ?/>')
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_LISTINGS = {"[Content_Types].xml", "xl/_rels/workbook.xml.rels"}
_CALCULATION_ORDER = re.compile(rb"<[^<>]*calcChain\.xml[^<>]*/>")


def uncalculated_formulas(xml: str) -> dict[tuple[int, int], str]:
    """By row and column: text such as "=1+1", which a program wrote and no spreadsheet has run."""
    return {
        coordinate_to_tuple(reference): f"={unescape(formula['body'])}"
        for cell in (_CELL.finditer(xml) if _FORMULA.search(xml) else ())
        if (formula := _FORMULA.search(cell[0])) and formula["body"]
        if _attribute(cell, "t") in (None, "n") and (reference := _attribute(cell, "r"))
    }


def tall_merges(xml: str) -> list[str]:
    """The ranges of cells that are merged over several rows."""
    return [match[1] for match in _MERGED.finditer(xml) if match[2] != match[3]]


def render_sheet(
    content: bytes, name: str, part: str, by_row: dict[int, dict[int, str]], unmerged: list[str]
) -> bytes:
    """The workbook with new values in the sheet stored as `part`, by row number and offset."""
    if not by_row:
        return content
    position = 0
    orphaned: dict[str | None, Translator] = {}

    def edit(row: re.Match[str]) -> str:
        nonlocal position
        position = int(float(_attribute(row, "r") or position + 1))
        values, body = by_row.get(position, {}), row["body"] or ""
        if not (values or _FORMULA.search(body)):
            return row[0]
        start, end = (at - row.start() for at in row.span("body"))
        new = _edit_cells(body, row["prefix"], position, values, orphaned)
        return row[0][:start] + new + row[0][end:]

    with archives.open_zip(content, name) as book, naming_damage(name, "an Excel workbook"):
        new = _ROW.sub(edit, old := book.read(part).decode("utf-8"))
        if split := set(unmerged):
            new = _MERGED.sub(lambda merge: "" if merge[1] in split else merge[0], new)
            # The count is optional, and an empty list is an error.
            new = re.sub(r'(?<=mergeCells) count="\d+"', "", new)
            new = re.sub(r"<((?:\w+:)?mergeCells)>\s*</\1>", "", new)
        changed: dict[str, bytes | None] = {part: new.encode("utf-8")}
        if len(_FORMULA.findall(new)) < len(_FORMULA.findall(old)):
            # Excel calls a workbook damaged if this optional list names a cell with no formula.
            changed["xl/calcChain.xml"] = None
            for listing in _LISTINGS.intersection(book.namelist()):
                changed[listing] = _CALCULATION_ORDER.sub(b"", book.read(listing))
    return render_members(content, changed, name)


def _edit_cells(
    body: str, prefix: str, row: int, values: dict[int, str], orphaned: dict[str | None, Translator]
) -> str:
    """A formula that was filled over many cells is stored in the first alone.

    If that cell is replaced, the formula goes into `orphaned`, and the others spell it out.
    """
    cells: dict[int, re.Match[str]] = {}
    offset = -1
    for cell in _CELL.finditer(body):
        reference = _attribute(cell, "r")
        offset = coordinate_to_tuple(reference)[1] - 1 if reference else offset + 1
        cells[offset] = cell
    pieces = []
    for offset in sorted(cells.keys() | values.keys()):
        old, reference = cells.get(offset), f"{get_column_letter(offset + 1)}{row}"
        formula = _FORMULA.search(old[0]) if old else None
        group = _attribute(formula, "si")
        if offset in values:
            if formula and group and formula["body"]:
                orphaned[group] = Translator(f"={unescape(formula['body'])}", reference)
            pieces.append(_cell(values[offset], reference, prefix, old))
        elif formula and group in orphaned:
            own = escape(orphaned[group].translate_formula(reference)[1:], quote=False)
            pieces.append(cells[offset][0].replace(formula[0], f"<{prefix}f>{own}</{prefix}f>"))
        else:
            pieces.append(cells[offset][0])
    return "".join(pieces) + body[max((cell.end() for cell in cells.values()), default=0) :]


def _cell(value: str, reference: str, prefix: str, old: re.Match[str] | None) -> str:
    """A cell of the old one's style and type. Inline text is never run as a formula."""
    style = _attribute(old, "s")
    start = f'<{prefix}c r="{reference}"' + (f' s="{style}"' if style else "")
    old_type = (old and old["body"] and _attribute(old, "t")) or "n"
    if not value:
        return f"{start}/>"
    if old_type in ("b", "n") and value in ("true", "false"):
        return f'{start} t="b"><{prefix}v>{int(value == "true")}</{prefix}v></{prefix}c>'
    if old_type == "n" and re.fullmatch(r"0|-?[1-9][0-9]{0,8}", value):
        return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(value, quote=False))
    inline = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'{start} t="inlineStr">{inline}</{prefix}c>'


def _attribute(element: re.Match[str] | None, name: str) -> str | None:
    found = element and re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", element["attributes"])
    return found[1] if found else None
