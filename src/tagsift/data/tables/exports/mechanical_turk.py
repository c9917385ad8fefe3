"""Mechanical Turk's batch results: a line for each assignment of a HIT to a worker."""

from typing import Any

from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import Export, Table, arrow_of, text_of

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
    for box in table.select(answers):
        # A plain checkbox is sent as "on", or not at all.
        if (is_on := box.is_in("on")).any() and box.is_in("on", "").all():
            table.recode(box.title, arrow_of(is_on.tolist()), lambda _, is_on: "on" * is_on)
    forms = table[_FORM].cells() if table.has(_FORM) else []

    def write(line: int, tags: list[str]) -> str:
        choices = _choices(form := parse_cell(forms[line]))
        if isinstance(choices, list):
            choices[:] = tags
        else:
            for tag, (group, key) in choices.items():
                group[key] = tag in tags
            for tag in [tag for tag in tags if tag not in choices]:
                # A new checkbox joins those that share a name, or has a name of its own.
                if len({id(group) for group, _ in choices.values()}) == 1 and key != "on":
                    group[tag] = True
                else:
                    form[0][tag] = {"on" if key == "on" else tag: True}
        return spell_cell(form, forms[line])

    if forms and None not in (found := [_choices(parse_cell(form)) for form in forms]):
        table.recode(_FORM, arrow_of(list(map(_tags, found))), write)


def _choices(form: Any) -> Any:
    """The one part of a form that has tags: a classifier's labels, or each checkbox's place."""
    if not (isinstance(form, list) and len(form) == 1 and isinstance(form[0], dict)):
        return None
    groups = {name: field for name, field in form[0].items() if isinstance(field, dict)}
    found = [group["labels"] for group in groups.values() if isinstance(group.get("labels"), list)]
    groups = {name: one for name, one in groups.items() if set(map(type, one.values())) == {bool}}
    # Checkboxes share a name, or else each has its own, and perhaps only "on" for a value.
    if len(groups) == 1 or set(map(len, groups.values())) == {1}:
        boxes = [(name, group, key) for name, group in groups.items() for key in group]
        found.append({name if key == "on" else key: (group, key) for name, group, key in boxes})
    return found[0] if len(found) == 1 else None


def _tags(choices: Any) -> list[str]:
    if isinstance(choices, list):
        return list(map(text_of, choices))
    return [text_of(tag) for tag, (group, key) in choices.items() if group[key]]
