"""Rows in JSON: one object a line, a list of objects, or one of the layouts that pandas writes."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.messages import quoted, warn
from tagsift.data.tables import names
from tagsift.data.tables.containers.json_text import Copies, Document, JsonPath
from tagsift.data.tables.table import Edits, Table, Values, arrow_of, text_of, unique_names

_KEY = "Unnamed: 0"
_MOST_RARE_KEYS = 300


class _Layout(NamedTuple):
    """Where the rows are. A cell lies at ``root + row + column``, or at ``root + column + row``."""

    root: JsonPath
    # Each row's key, where rows do not go by their index.
    keys: Sequence[str] = ()
    by_column: bool = False
    # Where rows are lists, the columns in their order.
    titles: Sequence[str] = ()

    def path(self, row: int, steps: JsonPath) -> JsonPath:
        key, title = self.keys[row] if self.keys else row, steps[0]
        pair = key, self.titles.index(title) if self.titles else title
        return (*self.root, *(pair[::-1] if self.by_column else pair), *steps[1:])


def read_json_rows(document: Document, values: list[Any], by_line: bool) -> Table:
    """With `by_line`, a file of one object is one row, whatever lists it holds."""
    name, records, layout = document.name, values, _Layout(())
    if len(values) == 1 and isinstance(values[0], list):
        records, layout = values[0], _Layout((0,))
    elif len(values) == 1 and isinstance(values[0], dict) and not by_line:
        records, layout = _rows_in_object(values[0], name) or (records, layout)
    kind, unit = ("JSON", "record") if layout.root else ("JSONL", "line")
    positions = range(1, len(records) + 1) if layout.root else document.lines
    for position, record in zip(positions, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, {unit} {position} is not an object. Write each row as one, "
                'such as {"text": "...", "tags": ["a", "b"]}.'
            )
    columns, paths = gather(records, name)
    if layout.keys and _KEY not in columns:
        columns = {_KEY: arrow_of(list(layout.keys))} | columns

    @cache
    def path_of(title: str) -> JsonPath:
        """A new column joins the object that its title starts with."""
        parents = {".".join(map(str, path[:-1])) + ".": path[:-1] for path in paths.values()}
        start = max(filter(title.startswith, parents), key=len, default="")
        return paths.get(title) or (*parents.get(start, ()), title.removeprefix(start))

    def render(edits: Edits) -> bytes:
        changes: dict[JsonPath, object] = {}
        for row, versions in edits.items():
            copies = Copies({path_of(title): new for title, new in one.items()} for one in versions)
            if len(copies) == 1:
                changes |= {layout.path(row, steps): new for steps, new in copies[0].items()}
            else:
                changes[*layout.root, row] = copies
        return document.render(changes)

    is_list = layout == _Layout(layout.root)
    table = Table(name, kind, columns, render, positions, unit, can_copy_lines=is_list)
    table.has_fixed_columns = layout.by_column or bool(layout.titles)
    return table


def gather(records: list[Any], name: str) -> tuple[dict[str, Values], dict[str, JsonPath]]:
    """One column for each key, a nested one as ``outer.inner``, and the keys that lead to it.

    Past a few hundred, the keys that hardly any row has are left out: each costs a whole column.
    """
    leaves: dict[JsonPath, Values] = {}
    rare: list[tuple[list[dict[str, object]], JsonPath, str]] = []

    def collect(objects: list[dict[str, object]], outer: JsonPath) -> None:
        fewest = min(max(2, len(objects) // 50), len(objects))
        for key, n_rows in Counter(chain.from_iterable(objects)).items():
            if n_rows >= fewest or key in names.ANY_TAGS:
                add(objects, outer, key)
            else:
                rare.append((objects, outer, key))

    def add(objects: list[dict[str, object]], outer: JsonPath, key: str) -> None:
        limits.check_memory(64 * len(objects) * len(leaves), name)
        cells = [item.get(key) for item in objects]
        if _are_records(key, cells):
            collect([cell if isinstance(cell, dict) else {} for cell in cells], (*outer, key))
        else:
            leaves[*outer, key] = arrow_of(cells)

    collect(records, ())
    for at, place in enumerate(rare):  # It grows as nested keys are found.
        if len(rare) > _MOST_RARE_KEYS:
            unread = quoted([key for _, _, key in rare[at:]], 3)
            warn(f"{name}: keys that hardly any row has are not read: {unread}.")
            break
        add(*place)
    titles = unique_names(text_of(".".join(map(str, keys))).strip() or _KEY for keys in leaves)
    return dict(zip(titles, leaves.values(), strict=True)), dict(zip(titles, leaves, strict=True))


def _are_records(title: str, cells: Sequence[object]) -> bool:
    """Whether cells are objects whose keys name columns. Other objects hold a row's tags."""
    if set(map(type, cells)) - {type(None)} != {dict}:
        return False
    objects = [cell for cell in cells if isinstance(cell, dict)]
    shapes = set(map(frozenset, objects))
    if title in names.ANY_TAGS and len(shapes) > 1:
        values = [value for one in objects for value in one.values()]
        is_small = len(set().union(*shapes)) <= _MOST_RARE_KEYS
        are_scores = all(isinstance(value, int | float) for value in values)
        return not are_scores or (is_small and set(values) <= {0, 1})
    # Label Studio's short export wraps a list of tags as {"choices": [...]}.
    return shapes != {frozenset(["choices"])}


def _rows_in_object(top: dict[str, Any], name: str) -> tuple[list[Any], _Layout] | None:
    def is_list_of(kind: type, value: object) -> bool:
        return isinstance(value, list) and set(map(type, value)) == {kind}

    if isinstance(top.get("columns"), list) and is_list_of(list, top.get("data")):
        titles = unique_names(map(text_of, top["columns"]))
        if set(map(len, top["data"])) == {len(titles)}:
            records = [dict(zip(titles, row, strict=True)) for row in top["data"]]
            return records, _Layout((0, "data"), titles=titles)
    lists = [key for key, value in top.items() if is_list_of(dict, value)]
    if len(lists) > 1:
        raise InputError(f"{name}: {quoted(lists)} could each be the rows. Save one of them alone.")
    if lists:
        return top[lists[0]], _Layout((0, lists[0]))
    inner = list(top.values())
    if is_list_of(list, inner) and len(set(map(len, inner))) == 1:
        records = [dict(zip(top, row, strict=True)) for row in zip(*inner, strict=True)]
        return records, _Layout((0,), by_column=True)
    if not is_list_of(dict, inner):
        return None
    keys = list(inner[0])
    is_even = all(list(cells) == keys for cells in inner)
    are_numbers = [all(map(str.isdecimal, side)) for side in (keys, top)]
    if is_even and (are_numbers[0] or (not are_numbers[1] and len(keys) > len(top))):
        records = [{title: cells[key] for title, cells in top.items()} for key in keys]
        return records, _Layout((0,), keys, by_column=True)
    return inner, _Layout((0,), list(top))
