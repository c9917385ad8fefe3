"""Label Studio's exports: JSON, of tasks with their annotations, and the flat CSV and JSON-MIN."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError
from tagsift._spreadsheets import guard, unguard
from tagsift.data import limits
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.containers.json_records import gather
from tagsift.data.tables.containers.json_text import Document, JsonPath, parse_cell, spell_cell
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Edits, Export, Table, arrow_of, text_of

_ANNOTATIONS = ("annotations", "completions")
_KINDS = ("choices", "taxonomy")
_LEVELS = " > "
_LABELLER = "completed_by"
# Choices that come with a shape belong to a region, not to the task.
_SHAPES = {"start", "x", "points", "rle", "vertices", "sequence", "ranges", "imageDataURL"}
_OWN = {
    "annotation_id",
    "annotator",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "history",
}
# For each control's name, the keys by which a result names it.
_Controls: TypeAlias = dict[str, dict[str, str]]


class _Annotation(NamedTuple):
    row: int
    labeller: str
    is_truth: bool
    # The path of its list of results, and that list's length.
    path: JsonPath
    n_results: int
    # For each control, the items that its results chose, by the result's index.
    chosen: dict[str, dict[int, list[object]]]

    def tags(self, control: str) -> list[str]:
        return [_tag(item) for items in self.chosen.get(control, {}).values() for item in items]


def read(document: Document, values: list[Any]) -> Table | None:
    name, is_list = document.name, len(values) == 1 and isinstance(values[0], list)
    tasks = values[0] if is_list else values
    if not any(map(_is_task, tasks)):
        return None
    controls: _Controls = {}
    annotations: list[_Annotation] = []
    for row, task in enumerate(tasks):
        try:
            annotations += _annotations(task, row, (0, row) if is_list else (row,), controls)
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"{name}, task {row + 1} is not laid out as Label Studio's tasks are. "
                "Export the project again, as JSON."
            ) from None
    limits.check_memory(64 * len(annotations) * len(controls), name)
    columns = {"id": arrow_of([task.get("id", at + 1) for at, task in enumerate(tasks)])}
    export = Export(list(controls), id="id", labeller=_LABELLER)
    # Truth can score the others only if every labelled task has both. If not, it is a vote.
    truths = [one for one in annotations if one.is_truth]
    others = [one for one in annotations if not one.is_truth]
    if truths and {one.row for one in truths} == {one.row for one in others}:
        annotations = others
        for control in controls:
            lists: list[list[str]] = [[] for _ in tasks]
            for one in truths:
                lists[one.row] += one.tags(control)
            export.truths[control] = f"{control} (ground truth)"
            columns[export.truths[control]] = pa.array(lists, TEXT_LISTS)
    for title, column in gather([task["data"] for task in tasks], name)[0].items():
        columns[f"data.{title}" if title in columns or title in controls else title] = column

    def render(edits: Edits) -> bytes:
        changes: dict[JsonPath, object] = {}
        for line, [values] in edits.items():
            one = annotations[line]
            for spare, (control, tags) in enumerate(values.items(), start=one.n_results):
                kind = controls[control]["type"]
                added = _items([tag for tag in tags if tag not in one.tags(control)], kind)
                for number, items in one.chosen.get(control, {}).items():
                    kept, added = [item for item in items if _tag(item) in tags] + added, []
                    if kept != items:
                        changes[*one.path, number, "value", kind] = kept
                if added:
                    changes[*one.path, spare] = controls[control] | {"value": {kind: added}}
        return document.render(changes)

    answers = {c: pa.array([one.tags(c) for one in annotations], TEXT_LISTS) for c in controls}
    answers[_LABELLER] = pa.array([one.labeller for one in annotations], TEXT)
    export.rows = np.array([one.row for one in annotations], dtype=int)
    export.answers = Table(name, "", answers, render, (export.rows + 1).tolist(), "task")
    positions = range(1, len(tasks) + 1)
    return Table(name, "Label Studio export", columns, render, positions, "task", export=export)


def _is_task(task: object) -> bool:
    if not (isinstance(task, dict) and isinstance(task.get("data"), dict)):
        return False
    return any(isinstance(task.get(key), list) for key in _ANNOTATIONS)


def _annotations(task: Any, row: int, path: JsonPath, controls: _Controls) -> Iterator[_Annotation]:
    """A task's annotations that were not cancelled. New controls are added to `controls`."""
    if not isinstance(task["data"], dict):
        raise TypeError
    key = next(filter(task.get, _ANNOTATIONS), "")
    for index, stored in enumerate(task[key] if key else []):
        if stored.get("was_cancelled") or stored.get("skipped"):
            continue
        who, results = stored.get(_LABELLER), stored["result"]
        who = who.get("id", who.get("email")) if isinstance(who, dict) else who
        if not isinstance(results, list):
            raise TypeError
        chosen: dict[str, dict[int, list[object]]] = {}
        for number, result in enumerate(results):
            if (kind := result.get("type")) in _KINDS and _SHAPES.isdisjoint(result["value"]):
                control, items = text_of(result["from_name"]), result["value"][kind]
                naming = {k: result[k] for k in ("from_name", "to_name", "type") if k in result}
                controls.setdefault(control, naming)
                chosen.setdefault(control, {})[number] = items if type(items) is list else [items]
        is_truth, at = bool(stored.get("ground_truth")), (*path, key, index, "result")
        yield _Annotation(row, text_of(who), is_truth, at, len(results), chosen)


def _tag(item: object) -> str:
    """A taxonomy's item is the path to it."""
    return (_LEVELS.join(map(text_of, item)) if isinstance(item, list) else text_of(item)).strip()


def _items(tags: list[str], kind: str) -> list[object]:
    return [tag.split(_LEVELS) if kind == "taxonomy" else tag for tag in tags]


def adapt(table: Table, options: ReadOptions) -> None:
    """Flat, a line is an annotation, or a task that has none. A bare cell is exactly one choice."""
    export, titles = table.export, {name: names.find(name, table.columns) for name in [*_OWN, "id"]}
    if not ((annotation := titles["annotation_id"]) and titles["annotator"]):
        return
    task = titles.pop("id")
    export.bookkeeping += (own := list(filter(None, titles.values())))
    if not (task and titles["lead_time"]):
        return
    table.description = f"Label Studio export, as {table.description}"
    export.id, export.labeller, export.item = task, titles["annotator"], task
    export.counted, export.separator = ~table[annotation].is_in(""), "none"
    for column in [one for one in table.select() if one.is_text and one.title not in own]:
        cells = list(map(unguard, column.cells())) if table.separator else column.cells()
        chosen = list(map(_flat_choices, cells))
        pairs = list(zip(cells, chosen, strict=True))
        if model := next((cell for cell, tags in pairs if tags is not None), None):
            lists = [[cell] if tags is None else tags for cell, tags in pairs]
            table.recode(
                column.title, arrow_of(lists), partial(_flat_cell, chosen, model, table.separator)
            )
            export.questions.append(column.title)


def _flat_choices(cell: str) -> list[str] | None:
    """The tags of ``{"choices": [...]}`` or ``[{"taxonomy": [...]}]``."""
    match parse_cell(cell):
        case {"choices": [*items], **rest} | [{"taxonomy": [*items], **rest}] if not rest:
            return list(map(_tag, items))
    return None


def _flat_cell(
    chosen: list[list[str] | None], model: str, separator: str | None, line: int, tags: list[str]
) -> str:
    if model.startswith("["):
        return spell_cell([{"taxonomy": _items(tags, "taxonomy")}], model)
    if tags[1:] or chosen[line] is not None:
        return spell_cell({"choices": tags}, model)
    return guard("".join(tags)) if separator else "".join(tags)
