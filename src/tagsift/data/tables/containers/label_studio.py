"""Label Studio's JSON export: tasks, each with the annotations of several labellers."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.tables.containers.json_records import forget_values, gather
from tagsift.data.tables.containers.json_text import Document, JsonPath
from tagsift.data.tables.table import TEXT_LISTS, Edits, Table, column_of, text_of
from tagsift.data.tags import tag_key

_ANNOTATIONS = ("annotations", "completions")
_LEVELS = " > "


@dataclass
class _Answer:
    """The tags that one annotation chose in one control, as they are stored at `path`."""

    control: str
    path: JsonPath
    items: list[Any]

    @property
    def tags(self) -> list[str]:
        return list(map(_tag, self.items))


@dataclass
class _Annotation:
    labeller: str
    is_truth: bool
    # Where a new result would go.
    end: JsonPath
    answers: list[_Answer] = field(default_factory=list)


def is_label_studio(document: Document) -> bool:
    return any(
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and any(isinstance(task.get(key), list) for key in _ANNOTATIONS)
        for _, task in _tasks(document)
    )


def read_label_studio(document: Document) -> Table:
    tasks = _tasks(document)
    controls: dict[str, Any] = {}
    annotations = []
    for position, (path, task) in enumerate(tasks, start=1):
        try:
            annotations.append(_annotations(task, path, controls))
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"{document.name}, task {position} is not laid out as Label Studio's tasks are. "
                "Export the project again, as JSON."
            ) from None
    limits.check_memory(64 * len(tasks) * len(controls), document.name)
    truths = [[one for one in row if one.is_truth] for row in annotations]
    others = [[one for one in row if not one.is_truth] for row in annotations]
    # Truth can score the others only if every labelled task has both. If not, it is a vote.
    has_truth = any(truths) and list(map(bool, truths)) == list(map(bool, others))
    voting = others if has_truth else annotations

    ids = [task.get("id", number) for number, (_, task) in enumerate(tasks, start=1)]
    table = Table(
        document.name,
        "Label Studio export",
        {"id": column_of(ids)},
        partial(_render, forget_values(document), voting, controls),
        range(1, len(tasks) + 1),
        unit="task",
    )
    voters = np.array([len({one.labeller for one in row}) for row in voting], dtype=np.int32)
    for control in controls:
        table.columns[control], table.voters[control] = _votes(voting, control), voters
        if has_truth:
            table.answers[control] = f"{control} (ground truth)"
            table.columns[table.answers[control]] = _votes(truths, control)
    for title, column in gather([task["data"] for _, task in tasks], document.name)[0].items():
        table.columns[f"data.{title}" if title in table.columns else title] = column
    return table


def _tasks(document: Document) -> list[tuple[JsonPath, Any]]:
    top = document.values[0]
    if len(document.values) == 1 and isinstance(top, list):
        return [((0, index), task) for index, task in enumerate(top)]
    return [((index,), task) for index, task in enumerate(document.values)]


def _annotations(task: Any, path: JsonPath, controls: dict[str, Any]) -> list[_Annotation]:
    """A task's annotations that were not cancelled. New controls are added to `controls`."""
    if not isinstance(task["data"], dict):
        raise TypeError
    key = next((key for key in _ANNOTATIONS if task.get(key)), None)
    found = []
    for index, stored in enumerate(task[key] if key else []):
        if stored.get("was_cancelled") or stored.get("skipped"):
            continue
        who = stored.get("completed_by")
        who = who.get("id", who.get("email")) if isinstance(who, dict) else who
        results, at = stored["result"], (*path, str(key), index, "result")
        if not isinstance(results, list):
            raise TypeError
        labeller = f"annotation {index}" if who is None else text_of(who)
        annotation = _Annotation(labeller, bool(stored.get("ground_truth")), (*at, len(results)))
        for number, result in enumerate(results):
            kind = result.get("type")
            # Choices with a start or an x belong to a region, not to the task.
            if kind in ("choices", "taxonomy") and not {"start", "x"} & set(result["value"]):
                control, items = text_of(result["from_name"]), result["value"][kind]
                controls.setdefault(
                    control,
                    {key: result[key] for key in ("from_name", "to_name", "type") if key in result},
                )
                items = items if isinstance(items, list) else [items]
                annotation.answers.append(_Answer(control, (*at, number, "value", kind), items))
        found.append(annotation)
    return found


def _tag(item: Any) -> str:
    """A taxonomy's item is the path to it."""
    return _LEVELS.join(map(text_of, item)) if isinstance(item, list) else text_of(item)


def _votes(annotations: list[list[_Annotation]], control: str) -> Any:
    """Each row's tags, once for each labeller who chose them."""
    rows = [
        {
            (annotation.labeller, tag_key(tag)): tag
            for annotation in row
            for answer in annotation.answers
            if answer.control == control
            for tag in answer.tags
        }
        for row in annotations
    ]
    return pa.array([list(row.values()) for row in rows], TEXT_LISTS)


def _render(
    document: Document, annotations: list[list[_Annotation]], controls: dict[str, Any], edits: Edits
) -> bytes:
    """A dropped tag leaves every annotation, and an added one joins the first."""
    changes: dict[JsonPath, Any] = {}
    for control, cells in edits.items():
        kind = controls[control]["type"]
        for row, tags in cells.items():
            answers = [a for one in annotations[row] for a in one.answers if a.control == control]
            kept = set(map(tag_key, tags))
            given = {tag_key(tag) for answer in answers for tag in answer.tags}
            added = [tag for tag in tags if tag_key(tag) not in given]
            added = [tag.split(_LEVELS) for tag in added] if kind == "taxonomy" else added
            for answer in answers:
                items = [item for item in answer.items if tag_key(_tag(item)) in kept] + added
                added = []
                if items != answer.items:
                    changes[answer.path] = items
            if added:
                *results, end = annotations[row][0].end
                while (*results, end) in changes:
                    end = int(end) + 1
                changes[*results, end] = controls[control] | {"value": {kind: added}}
    return document.render(changes)
