"""Rows in JSON: one object a line, a list of objects, or one of the layouts that pandas writes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.messages import quoted
from tagsift.data.tables.containers.json_text import Copies, Document, JsonPath
from tagsift.data.tables.table import Column, Edits, Table, column_of, text_of, unique_names

_KEY = "Unnamed: 0"


@dataclass
class _Layout:
    """Where the rows are. A cell lies at ``root + row + column``, or at ``root + column + row``."""

    records: list[Any]
    root: JsonPath
    rows: Sequence[int | str]
    by_column: bool = False
    # Where rows are lists, each column's offset in them.
    offsets: dict[str, int] | None = None

    def path(self, row: int, keys: JsonPath) -> JsonPath:
        first = self.offsets[str(keys[0])] if self.offsets else keys[0]
        steps = (first, self.rows[row]) if self.by_column else (self.rows[row], first)
        return (*self.root, *steps, *keys[1:])


def read_json_rows(document: Document, by_line: bool) -> Table:
    """With `by_line`, a file of one object is one row, whatever lists it holds."""
    layout = _find_layout(document, by_line)
    by_line = not layout.root
    unit = "line" if by_line else "record"
    positions = document.lines if by_line else range(1, len(layout.records) + 1)
    for position, record in zip(positions, layout.records, strict=True):
        if not isinstance(record, dict):
            raise InputError(
                f"{document.name}, {unit} {position} is not an object. Write each row as one, "
                'such as {"text": "...", "tags": ["a", "b"]}.'
            )
    columns, keys = gather(layout.records, document.name)
    if layout.rows and isinstance(layout.rows[0], str) and _KEY not in columns:
        columns = {_KEY: column_of(list(layout.rows))} | columns
    layout.records = []
    return Table(
        document.name,
        "JSONL" if by_line else "JSON",
        columns,
        partial(_render, document.renderer, layout, keys),
        positions,
        unit,
        can_copy_lines=isinstance(layout.rows, range) and not (layout.by_column or layout.offsets),
    )


def gather(
    records: list[dict[str, Any]], name: str
) -> tuple[dict[str, Column], dict[str, JsonPath]]:
    """One column for each key, a nested one as ``outer.inner``, and the keys that lead to it."""
    values: dict[JsonPath, list[Any]] = {}

    def collect(objects: list[dict[str, Any]], outer: JsonPath) -> None:
        keys = dict.fromkeys(key for keys in dict.fromkeys(map(tuple, objects)) for key in keys)
        limits.check_memory(64 * len(objects) * (len(values) + len(keys)), name)
        for key in keys:
            cells = [item.get(key) for item in objects]
            nested = set(map(type, cells)) - {type(None)} == {dict}
            if nested and not _are_choices(cells):
                collect([cell or {} for cell in cells], (*outer, key))
            else:
                values[*outer, key] = cells

    collect(records, ())
    titles = unique_names(text_of(".".join(map(str, keys))).strip() or _KEY for keys in values)
    columns = dict(zip(titles, map(column_of, values.values()), strict=True))
    return columns, dict(zip(titles, values, strict=True))


def _are_choices(cells: Iterable[Any]) -> bool:
    """Label Studio's short export wraps a list of tags as ``{"choices": [...]}``."""
    return all(cell is None or list(cell) == ["choices"] for cell in cells)


def _find_layout(document: Document, by_line: bool) -> _Layout:
    top = document.values[0]
    if len(document.values) == 1 and isinstance(top, list):
        return _Layout(top, (0,), range(len(top)))
    if len(document.values) == 1 and isinstance(top, dict) and top and not by_line:
        layout = _layout_in_object(top, document.name)
        if layout is not None:
            return layout
    return _Layout(document.values, (), range(len(document.values)))


def _layout_in_object(top: dict[str, Any], name: str) -> _Layout | None:
    def is_list_of(kind: type, value: Any) -> bool:
        return isinstance(value, list) and set(map(type, value)) == {kind}

    titles, rows = top.get("columns"), top.get("data")
    if isinstance(titles, list) and is_list_of(list, rows):
        titles = unique_names(map(text_of, titles))
        if {len(row) for row in top["data"]} == {len(titles)}:
            records = [dict(zip(titles, row, strict=True)) for row in top["data"]]
            offsets = {title: offset for offset, title in enumerate(titles)}
            return _Layout(records, (0, "data"), range(len(records)), offsets=offsets)
    lists = [key for key, value in top.items() if is_list_of(dict, value)]
    if len(lists) > 1:
        raise InputError(f"{name}: {quoted(lists)} could each be the rows. Save one of them alone.")
    if lists:
        return _Layout(top[lists[0]], (0, lists[0]), range(len(top[lists[0]])))
    inner = list(top.values())
    if is_list_of(list, inner) and len(set(map(len, inner))) == 1:
        records = [dict(zip(top, row, strict=True)) for row in zip(*inner, strict=True)]
        return _Layout(records, (0,), range(len(records)), by_column=True)
    if not is_list_of(dict, inner):
        return None
    keys = list(inner[0])
    is_even = all(list(cells) == keys for cells in inner)
    are_numbers = [all(map(str.isdecimal, names)) for names in (keys, top)]
    if is_even and (are_numbers[0] or (not are_numbers[1] and len(keys) > len(top))):
        records = [{title: cells[key] for title, cells in top.items()} for key in keys]
        return _Layout(records, (0,), keys, by_column=True)
    return _Layout(inner, (0,), list(top))


def _render(
    render: Callable[[dict[JsonPath, Any]], bytes],
    layout: _Layout,
    keys: dict[str, JsonPath],
    edits: Edits,
) -> bytes:
    changes: dict[JsonPath, Any] = {}
    for row, versions in edits.items():
        by_keys = [{keys[title]: value for title, value in one.items()} for one in versions]
        if len(by_keys) == 1:
            changes |= {layout.path(row, inner): value for inner, value in by_keys[0].items()}
        else:
            changes[*layout.root, row] = Copies(by_keys)
    return render(changes)
