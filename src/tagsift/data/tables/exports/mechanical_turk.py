"""Mechanical Turk's batch results: a line for each assignment of a HIT to a worker."""

from functools import partial
from typing import Any

import pyarrow.compute as pc

from tagsift.data.options import ReadOptions
from tagsift.data.tables.exports.nested import parse, read_as_lists, spell
from tagsift.data.tables.table import Export, Table, as_text, text_of

# Crowd HTML forms put all their fields in this one column.
_FORM = "Answer.taskAnswers"


def adapt(table: Table, options: ReadOptions) -> None:
    answers = [title for title in table.columns if title.startswith("Answer.")]
    if not answers or not {"HITId", "WorkerId"} <= table.columns.keys():
        return
    table.description = "Mechanical Turk batch results"
    table.export = Export(
        answers,
        id="HITId",
        labeller="WorkerId",
        bookkeeping=[t for t in table.columns if not t.startswith(("Input.", "Answer."))],
        item="HITId",
    )
    if (status := table.columns.get("AssignmentStatus")) is not None:
        table.export.counted = pc.not_equal(as_text(status), "Rejected").to_numpy(False)
    if _FORM in answers:
        cells = as_text(table.columns[_FORM]).to_pylist()
        choices = [_choices(parse(cell)) for cell in cells]
        if all(found is not None for found in choices):
            lists = [
                [text_of(tag) for tag in found if isinstance(found, list) or found[tag]]
                for found in choices
            ]
            read_as_lists(table, _FORM, lists, partial(_form, cells))


def _choices(form: Any) -> Any:
    """The one part of a form that has tags: a classifier's labels, or a group of checkboxes."""
    if not (isinstance(form, list) and len(form) == 1 and isinstance(form[0], dict)):
        return None
    groups = [field for field in form[0].values() if isinstance(field, dict)]
    found = [group["labels"] for group in groups if isinstance(group.get("labels"), list)]
    found += [group for group in groups if set(map(type, group.values())) == {bool}]
    return found[0] if len(found) == 1 else None


def _form(cells: list[str], line: int, tags: list[str]) -> str:
    choices = _choices(form := parse(cells[line]))
    if isinstance(choices, list):
        choices[:] = tags
    else:
        choices |= dict.fromkeys(choices, False) | dict.fromkeys(tags, True)
    return spell(form, cells[line])
