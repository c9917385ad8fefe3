"""Lists such as ``[{"id": 7, "name": "bug"}]``, as GitHub, Annif and many web services write."""

from typing import Any

from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import Column, Table, arrow_of, text_of

_NAMES = ("name", "uri", "label", "tag", "title", "display_name", "term")


def adapt(table: Table, options: ReadOptions) -> None:
    for column in table.select():
        is_own = column.title in table.export.bookkeeping
        if column.is_text and not is_own and {cell[0] for cell in column.sample(20)} == {"["}:
            _read(column)


def _read(column: Column) -> None:
    model = max(cells := column.cells(), key=len)
    if _naming_key([parse_cell(model)]) is None:
        return
    parsed: list[Any] = [parse_cell(cell) if cell else [] for cell in cells]
    if (key := _naming_key(parsed)) is None:
        return
    objects = [{text_of(item[key]).strip(): item for item in items} for items in parsed]
    examples = {tag: item for items in objects for tag, item in items.items()}

    def write(line: int, tags: list[str]) -> str:
        """An added tag is a copy of its object in another row."""
        new = [objects[line].get(tag) or examples.get(tag, {key: tag}) for tag in tags]
        return spell_cell(new, model)

    column.table.recode(column.title, arrow_of(list(map(list, objects))), write)


def _naming_key(cells: list[Any]) -> str | None:
    if not all(isinstance(cell, list) for cell in cells):
        return None
    items = [item for cell in cells for item in cell]
    # An object with a start is a stretch of the text.
    if not items or not all(isinstance(item, dict) and "start" not in item for item in items):
        return None
    return next((key for key in _NAMES if all(isinstance(i.get(key), str) for i in items)), None)
