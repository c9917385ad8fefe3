"""Mechanical Turk's batch results: a line for each assignment of a HIT to a worker."""

import re
from typing import TypeAlias

from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import Export, Table, arrow_of, text_of

# Spreadsheets and databases may have changed the case and the punctuation of these names.
_ANSWER, _INPUT = (re.compile(rf"(?i){start}[\W_]") for start in ("answer", "input"))
# Each checkbox's tag, and the group and the key under which a form holds it.
_Checkboxes: TypeAlias = dict[str, tuple[dict[str, bool], str]]


def adapt(table: Table, options: ReadOptions) -> None:
    answers = list(filter(_ANSWER.match, table.columns))
    hit, worker = (names.find(name, table.columns) for name in ("HITId", "WorkerId"))
    if not (answers and hit and worker):
        return
    table.description = "Mechanical Turk batch results"
    own = [title for title in table.columns if not (_INPUT.match(title) or title in answers)]
    table.export = Export(answers, id=hit, item=hit, labeller=worker, bookkeeping=own)
    # A line with no HIT, such as one of units under the header, is no assignment.
    table.export.counted = ~table[hit].is_in("")
    if status := names.find("AssignmentStatus", own):
        table.export.counted &= ~table[status].is_in("Rejected", "rejected", "REJECTED")
    for box in table.select(answers):
        # A plain checkbox is sent as "on", or not at all.
        if (is_on := box.is_in("on")).any() and box.is_in("on", "").all():
            table.recode(box.title, arrow_of(is_on.tolist()), lambda _, is_on: "on" * is_on)
    # Crowd HTML forms put all their fields in this one column.
    if form_title := names.find("Answer.taskAnswers", answers):
        _read_forms(table, form_title)


def _read_forms(table: Table, title: str) -> None:
    forms = table[title].cells()
    found = [_choices(parse_cell(form)) for form in forms]

    def write(line: int, tags: list[str]) -> str:
        choices = _choices(form := parse_cell(forms[line]))
        if isinstance(choices, list):
            choices[:] = tags
        elif choices:
            for tag, (group, key) in choices.items():
                group[key] = tag in tags
            # A new checkbox joins those that share a name, or has a name of its own.
            is_shared = key != "on" and len(group) == len(choices)
            for tag in [tag for tag in tags if tag not in choices]:
                own = group if is_shared else form[0].setdefault(tag, {})
                own["on" if key == "on" else tag] = True
        return spell_cell(form, forms[line])

    if None not in found:
        table.recode(title, arrow_of([_tags(choices or []) for choices in found]), write)


def _choices(form: object) -> list[str] | _Checkboxes | None:
    """The one part of a form that has tags: a classifier's labels, or its checkboxes."""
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


def _tags(choices: list[str] | _Checkboxes) -> list[str]:
    if isinstance(choices, list):
        return list(map(text_of, choices))
    return [text_of(tag) for tag, (group, key) in choices.items() if group[key]]
