"""Lists such as ``[{"id": 7, "name": "bug"}]``, as GitHub, Annif and many web services write."""

from functools import partial
from typing import Any

from tagsift.data.options import ReadOptions
from tagsift.data.tables.exports.nested import parse, read_as_lists, spell
from tagsift.data.tables.table import Table, as_text, is_text, sample, text_of

_NAMES = ("name", "uri", "label", "tag", "title", "display_name", "term")


def adapt(table: Table, options: ReadOptions) -> None:
    for title, column in table.columns.items():
        if not is_text(column) or title in table.export.bookkeeping:
            continue
        if not all(cell[0] == "[" for cell in sample(column, 20).to_pylist() or [" "]):
            continue
        cells = as_text(column).to_pylist()
        model = max(cells, key=len)
        if _naming_key([parse(model)]) is None:
            continue
        parsed: list[Any] = [parse(cell) if cell else [] for cell in cells]
        if (key := _naming_key(parsed)) is not None:
            objects = [{text_of(item[key]).strip(): item for item in items} for items in parsed]
            examples = {tag: item for items in objects for tag, item in items.items()}
            write = partial(_cell, objects, examples, key, model)
            read_as_lists(table, title, list(map(list, objects)), write)


def _naming_key(cells: list[Any]) -> str | None:
    if not all(isinstance(cell, list) for cell in cells):
        return None
    items = [item for cell in cells for item in cell]
    # An object with a start is a stretch of the text.
    if not items or not all(isinstance(item, dict) and "start" not in item for item in items):
        return None
    return next((key for key in _NAMES if all(isinstance(i.get(key), str) for i in items)), None)


def _cell(
    objects: list[dict[str, Any]],
    examples: dict[str, Any],
    key: str,
    model: str,
    line: int,
    tags: list[str],
) -> str:
    """An added tag is a copy of its object in another row."""
    return spell([objects[line].get(tag) or examples.get(tag, {key: tag}) for tag in tags], model)
