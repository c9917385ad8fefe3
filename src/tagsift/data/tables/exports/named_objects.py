"""Lists such as ``[{"id": 7, "name": "bug"}]``, as GitHub, Annif and many web services write."""

from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import Column, Table, arrow_of, text_of

_NAMES = ("name", "uri", "label", "tag", "title", "display_name", "term")
# Annif names a subject by either of these.
_URI, _LABEL = "uri", "label"


def adapt(table: Table, options: ReadOptions) -> None:
    for column in table.select():
        is_own = column.title in table.export.bookkeeping
        if column.is_text and not is_own and {cell[0] for cell in column.sample(20)} == {"["}:
            _read(column)


def _read(column: Column) -> None:
    model = max(cells := column.cells(), key=len)
    if not _naming_keys([parse_cell(model)]):
        return
    parsed = [parse_cell(cell or "[]") for cell in cells]
    if not (keys := _naming_keys(parsed)):
        return
    every = [item for items in parsed for item in items]
    # A subject that is given by its label alone is the one that has that label elsewhere.
    uris = {text_of(item.get(_LABEL)): item[_URI] for item in every if item.get(_URI)}

    def tag_of(item: dict[str, object]) -> str:
        if len(keys) > 1 and not item.get(_URI):
            return text_of(uris.get(text_of(item[_LABEL]), item[_LABEL])).strip()
        return text_of(item[keys[0]]).strip()

    objects = [{tag_of(item): item for item in items} for items in parsed]
    examples = {tag: item for items in objects for tag, item in items.items()}

    def write(line: int, tags: list[str]) -> str:
        """An added tag is a copy of its object in another row, or else has only its name."""
        new = []
        for tag in tags:
            key = _LABEL if keys[0] == _URI and ":" not in tag else keys[0]
            new.append(objects[line].get(tag) or examples.get(tag, {key: tag}))
        return spell_cell(new, model)

    column.table.recode(column.title, arrow_of(list(map(list, objects))), write)


def _naming_keys(cells: list[object]) -> tuple[str, ...]:
    """The key that names every object, or Annif's two. Empty if these are no lists of tags."""
    lists = [cell for cell in cells if isinstance(cell, list)]
    items = [item for cell in lists for item in cell]
    # An object with a start is a stretch of the text.
    are_tags = all(isinstance(item, dict) and "start" not in item for item in items)
    if items and are_tags and len(lists) == len(cells):
        for keys in [*((key,) for key in _NAMES), (_URI, _LABEL)]:
            if all(any(isinstance(item.get(key), str) for key in keys) for item in items):
                return keys
    return ()
