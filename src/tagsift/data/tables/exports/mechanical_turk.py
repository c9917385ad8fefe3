"""Mechanical Turk's batch results: a line for each assignment of a HIT to a worker."""

from typing import Any

from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import Export, Table, text_of

# Crowd HTML forms put all their fields in this one column.
_FORM = "Answer.taskAnswers"


def adapt(table: Table, options: ReadOptions) -> None:
    answers = [title for title in table.columns if title.startswith("Answer.")]
    if not (answers and table.has("HITId", "WorkerId")):
        return
    table.description = "Mechanical Turk batch results"
    own = [title for title in table.columns if not title.startswith(("Input.", "Answer."))]
    table.export = Export(answers, id="HITId", item="HITId", labeller="WorkerId", bookkeeping=own)
    if table.has("AssignmentStatus"):
        table.export.counted = ~table["AssignmentStatus"].is_in("Rejected")
    forms = table[_FORM].cells() if table.has(_FORM) else []

    def write(line: int, tags: list[str]) -> str:
        choices = _choices(form := parse_cell(forms[line]))
        if isinstance(choices, list):
            choices[:] = tags
        else:
            choices |= dict.fromkeys(choices, False) | dict.fromkeys(tags, True)
        return spell_cell(form, forms[line])

    if forms and None not in (found := [_choices(parse_cell(form)) for form in forms]):
        lists = [one if isinstance(one, list) else filter(one.get, one) for one in found]
        table.recode(_FORM, [list(map(text_of, tags)) for tags in lists], write)


def _choices(form: Any) -> Any:
    """The one part of a form that has tags: a classifier's labels, or a group of checkboxes."""
    if not (isinstance(form, list) and len(form) == 1 and isinstance(form[0], dict)):
        return None
    groups = [field for field in form[0].values() if isinstance(field, dict)]
    found = [group["labels"] for group in groups if isinstance(group.get("labels"), list)]
    found += [group for group in groups if set(map(type, group.values())) == {bool}]
    return found[0] if len(found) == 1 else None
