"""Argilla's exports, in which a record has each labeller's response to each question.

Flat, a question's responses are three parallel lists. Nested, and in Argilla 1, they are objects.
"""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.messages import naming_damage, quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.exports.nested import parse, spell
from tagsift.data.tables.table import (
    TEXT,
    TEXT_LISTS,
    Column,
    Edits,
    Export,
    Table,
    as_text,
    is_list,
    is_text,
    sample,
    text_of,
)

_OWN = re.compile(
    r"status|inserted_at|updated_at|_server_id|external_id|(responses|suggestions)(\..*)?"
    r"|.*\.responses(\..*)?|.*[.-]suggestion([.-].*)?"
)
_LABELLER = "user_id"


def adapt(table: Table, options: ReadOptions) -> None:
    found = [title for title in table.columns if _has_responses(table, title)]
    if not found:
        return
    table.description = "Argilla export"
    own = [title for title in table.columns if _OWN.fullmatch(title) or title in found]
    table.export = Export(bookkeeping=own)
    if (title := _question(table, found, options)) is None:
        return
    with naming_damage(table.name, "an Argilla export"):
        responses = [
            (row, index, response)
            for row, given in enumerate(_responses(table, title))
            for index, response in enumerate(given)
            if response.get("status") in (None, "submitted")
        ]
    values = [response.get("value") or [] for _, _, response in responses]
    lists = [list(map(text_of, one if isinstance(one, list) else [one])) for one in values]
    users = [text_of(response.get(_LABELLER)) for _, _, response in responses]
    owners = [(row, index) for row, index, _ in responses]
    answers = replace(
        table,
        columns={title: pa.array(lists, TEXT_LISTS), _LABELLER: pa.array(users, TEXT)},
        render=partial(_render, table.render, title, table.columns[title], owners),
        positions=[table.positions[row] for row, _ in owners],
        suffix="",
        can_copy_lines=False,
    )
    rows = np.array([row for row, _ in owners], dtype=int)
    table.export = Export([title], labeller=_LABELLER, bookkeeping=own, answers=answers, rows=rows)


def _has_responses(table: Table, title: str) -> bool:
    if title.endswith(".responses") and f"{title}.users" in table.columns:
        return True
    column = table.columns[title]
    first = parse("".join(sample(column, 1).to_pylist()[:1])) if is_text(column) else None
    if first == []:
        first = parse(max(sample(column).to_pylist(), key=len))
    response = first[0] if isinstance(first, list) and first else None
    return isinstance(response, dict) and {"value", _LABELLER} <= response.keys()


def _question(table: Table, found: list[str], options: ReadOptions) -> str | None:
    """The one that ``--tags`` names, or else the one whose answers are lists of tags."""
    short = {title: re.sub(r"^responses\.|\.responses$", "", title) for title in found}
    if options.tags:
        wanted = names.same(options.tags[0])
        return next((t for t in found if wanted in (names.same(t), names.same(short[t]))), None)
    with naming_damage(table.name, "an Argilla export"):
        values = {t: [r.get("value") for row in _responses(table, t) for r in row] for t in found}
    lists = [
        t
        for t in found
        if any(isinstance(v, list) and v and isinstance(v[0], str) for v in values[t])
    ]
    chosen = lists or [t for t in found if any(isinstance(v, str) for v in values[t])] or found
    if len(chosen) > 1 and not options.trained:
        raise InputError(
            f"{table.name}: the tags could be the answers to {quoted(short[t] for t in chosen)}. "
            f"Choose with --tags, as in --tags {short[chosen[0]]!r}."
        )
    return chosen[0] if len(chosen) == 1 else None


def _lists(column: Column) -> list[list[Any]]:
    cells = column.to_pylist() if is_list(column) else map(parse, as_text(column).to_pylist())
    return [cell or [] for cell in cells]


def _responses(table: Table, title: str) -> list[list[dict[str, Any]]]:
    values = _lists(table.columns[title])
    if f"{title}.users" not in table.columns:
        return values
    responses = [[{"value": value} for value in row] for row in values]
    for key, suffix in [(_LABELLER, "users"), ("status", "status")]:
        if (column := table.columns.get(f"{title}.{suffix}")) is not None:
            for row, parallel in zip(responses, _lists(column), strict=True):
                for response, value in zip(row, parallel, strict=False):
                    response[key] = value
    return responses


def _render(
    render: Callable[[Edits], bytes],
    title: str,
    column: Column,
    owners: list[tuple[int, int]],
    edits: Edits,
) -> bytes:
    cells, changed = _lists(column), set()
    for line, [values] in edits.items():
        row, index = owners[line]
        holder: Any = cells[row]
        holder, key = (
            (holder[index], "value") if isinstance(holder[index], dict) else (holder, index)
        )
        tags = values[title]
        if isinstance(holder[key], str) or is_list(column):
            if tags[1:]:
                message = f"{title!r} takes one answer, so row {row + 1} keeps {tags[-1]!r} alone."
                warnings.warn(message, TagsiftWarning, stacklevel=2)
            tags = tags[-1] if tags else None
        holder[key] = tags
        changed.add(row)
    if is_list(column):
        return render({row: [{title: cells[row]}] for row in changed})
    return render({row: [{title: spell(cells[row], column[row].as_py())}] for row in changed})
