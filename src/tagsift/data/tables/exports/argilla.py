"""Argilla's exports, in which a record has each labeller's response to each question.

Flat, a question's responses are three parallel lists. Nested, and in Argilla 1, they are objects.
"""

import re
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data.messages import naming_damage, quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Column, Edits, Export, Table, text_of

_OWN = re.compile(
    r"status|inserted_at|updated_at|_server_id|external_id|(responses|suggestions)(\..*)?"
    r"|.*\.responses(\..*)?|.*[.-]suggestion([.-].*)?|metadata"
)
_OWN_IN_OLDEST = re.compile(
    r"status|multi_label|event_timestamp|(prediction|explanation|metrics).*"
)
_LABELLER = "user_id"
_Response: TypeAlias = dict[str, object]


def adapt(table: Table, options: ReadOptions) -> None:
    if table.has("annotation", "annotation_agent", "multi_label"):
        # Argilla's oldest records have one answer, or null.
        own = list(filter(_OWN_IN_OLDEST.fullmatch, table.columns))
        counted = table.columns["annotation"].is_valid().to_numpy(zero_copy_only=False)
        table.export = Export(["annotation"], labeller="annotation_agent", counted=counted)
        table.export.bookkeeping = own + ["inputs.text"] * table.has("text")
    if not (questions := list(filter(_has_responses, table.select()))):
        return
    table.description = "Argilla export"
    own = [column.title for column in table.select() if column in questions]
    table.export.bookkeeping += own + list(filter(_OWN.fullmatch, table.columns))
    with naming_damage(table.name, "an Argilla export"):
        if (question := _choose(questions, options)) is not None:
            _read_answers(table, question.title)


def _has_responses(column: Column) -> bool:
    if column.title.endswith(".responses") and column.table.has(f"{column}.users"):
        return True
    first = parse_cell(max(column.sample(100), key=len, default="")) if column.is_text else None
    response = first[0] if isinstance(first, list) and first else None
    return isinstance(response, dict) and {"value", _LABELLER} <= response.keys()


def _choose(questions: list[Column], options: ReadOptions) -> Column | None:
    """The question that ``--tags`` names, or else the one whose answers are lists of tags."""
    short = {column: names.WRAPPER.sub("", column.title) for column in questions}
    if options.tags:
        wanted = names.same(names.WRAPPER.sub("", options.tags[0]))
        return next((column for column in questions if names.same(short[column]) == wanted), None)
    values = {c: [one.get("value") for row in _responses(c) for one in row] for c in questions}
    worded = [c for c in questions if any(v and isinstance(v, str) for v in values[c])]
    lists = {c: [v[0] for v in values[c] if v and isinstance(v, list)] for c in questions}
    chosen = [c for c in questions if str in map(type, lists[c])] or worded or questions
    if len(chosen) > 1 and not options.trained:
        raise InputError(
            f"{chosen[0].table.name}: the tags could be the answers to "
            f"{quoted(map(short.get, chosen))}. Choose one, as in --tags {short[chosen[0]]!r}."
        )
    return chosen[0] if len(chosen) == 1 else None


def _lists(column: Column) -> list[list]:
    cells = column.values.to_pylist() if column.is_list else map(parse_cell, column.cells())
    return [cell or [] for cell in cells]


def _responses(column: Column) -> list[list[_Response]]:
    if not column.table.has(f"{column}.users"):
        return _lists(column)
    parallel = {"value": column.title, _LABELLER: f"{column}.users", "status": f"{column}.status"}
    keys = [key for key, title in parallel.items() if column.table.has(title)]
    rows = zip(*(_lists(column.table[parallel[key]]) for key in keys), strict=True)
    return [[dict(zip(keys, one, strict=True)) for one in zip(*row, strict=True)] for row in rows]


def _submitted(table: Table, responses: list[list[_Response]]) -> list[tuple[int, int]]:
    """The record and the place of each response that counts.

    A nested export gives no response its status, so there only a completed record's count.
    """
    is_pending = table["status"].is_in("pending") if table.has("status") else np.zeros(len(table))
    places, n_unknown = [], 0
    for row, given in enumerate(responses):
        for at, response in enumerate(given):
            status = response.get("status")
            n_unknown += status is None
            if status == "submitted" or (status is None and not is_pending[row]):
                places.append((row, at))
    if n_unknown and table.has("status"):
        limit = "This export does not tell drafts and discarded answers from submitted ones"
        remedy = "Export with flatten=True, which keeps each answer's status."
        if not places:
            raise InputError(f"{table.name}: every record is pending. {limit}. {remedy}")
        table.notes.append(f"{limit}, so all those of completed records count. {remedy}")
    return places


def _read_answers(table: Table, title: str) -> None:
    """A line for each submitted response."""
    responses, render, is_flat = _responses(table[title]), table.render, table.has(f"{title}.users")
    cells = None if table[title].is_list else table[title].cells()
    places = _submitted(table, responses)
    submitted = [responses[row][at] for row, at in places]
    is_single_choice = not any(isinstance(one.get("value"), list) for one in submitted)

    def render_answers(edits: Edits) -> bytes:
        changed: dict[int, list[_Response]] = {}
        for line, [values] in edits.items():
            (row, at), tags = places[line], values[title]
            if is_single_choice:
                tags = tags[0] if tags else None
            changed.setdefault(row, list(responses[row]))[at] = submitted[line] | {"value": tags}
        new: Edits = {}
        for row, given in changed.items():
            value = [one["value"] for one in given] if is_flat else given
            new[row] = [{title: value if cells is None else spell_cell(value, cells[row])}]
        return render(new)

    values = [one.get("value") or [] for one in submitted]
    lists = [list(map(text_of, one if isinstance(one, list) else [one])) for one in values]
    users = [text_of(one.get(_LABELLER)) for one in submitted]
    columns = {title: pa.array(lists, TEXT_LISTS), _LABELLER: pa.array(users, TEXT)}
    rows = np.array([row for row, _ in places], dtype=int)
    positions = [table.positions[row] for row in rows]
    answers = Table(table.name, "", columns, render_answers, positions, table.unit)
    own = table.export.bookkeeping
    table.export = Export([title], labeller=_LABELLER, bookkeeping=own, answers=answers, rows=rows)
    table.export.is_single_choice = is_single_choice
    del table.columns[title]
