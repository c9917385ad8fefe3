"""The answers in a verdicts file, or in a checked ``tags.csv`` or ``suggestions.csv``."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from tagsift._errors import InputError
from tagsift.auditing.checks.spellings import kept_as_text

# The page writes these in the column "format". A file without that column is read as version 1.
FORMAT_NAME, FORMAT_VERSION = "tagsift-verdicts", 1

_WORDS = {
    1: "keep kept k yes y true 1 right correct confirm confirmed accept accepted add",
    -1: "drop dropped d no n false 0 -1 wrong incorrect reject rejected remove delete",
    0: "unsure skip maybe ?",
}
_ANSWERS = {word: answer for answer, words in _WORDS.items() for word in words.split()} | {"": 0}
_COLUMNS = ("row", "id", "tag", "verdict", "checked", "confidence", "kind", "format")
_KINDS = {"given": True, "suggested": False}


class Line(NamedTuple):
    """One verdict, with its row and its tag as the file spells them."""

    place: str
    row: str
    id: str
    tag: str
    answer: int
    given: bool | None  # whether the row had the tag when the file was written, if the file says


@dataclass(frozen=True)
class VerdictFile:
    lines: list[Line]
    # Whether a spreadsheet may have turned 007 into 7 in these columns.
    ids_rewritten: bool
    tags_rewritten: bool


def parse_verdicts(cells: pd.DataFrame, name: str, unit: str = "line") -> VerdictFile:
    """Pick the verdicts out of a table of strings. Messages give `name`, `unit` and the index."""
    table = _known_columns(cells, name)
    _check_format(table, name)
    column = "checked" if "checked" in table else "verdict"
    whole = table.reindex(columns=_COLUMNS, fill_value="")
    lines = []
    filled = whole[whole[column].str.strip() != ""]
    for position, line in zip(filled.index, filled.to_dict("records"), strict=True):
        place = f"{name}, {unit} {position}"
        if answer := _answer(line[column], place, column):
            given = _was_given(line) if column == "checked" else _KINDS.get(line["kind"])
            lines.append(Line(place, line["row"], line["id"], line["tag"], answer, given))
    is_sheet = column == "checked"
    return VerdictFile(
        lines,
        ids_rewritten=is_sheet and not kept_as_text(whole["id"]),
        tags_rewritten=is_sheet and not kept_as_text(whole["tag"]),
    )


def _was_given(line: dict[str, str]) -> bool | None:
    """A line that a person added has no confidence. Only ``tags.csv`` has verdicts."""
    return bool(line["verdict"].strip()) if line["confidence"].strip() else None


def _known_columns(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    names = [str(column).strip().casefold() for column in cells.columns]
    for column in _COLUMNS:
        # The reader numbers a repeated name.
        if names.count(column) + names.count(f"{column} (2)") > 1:
            raise InputError(f"{name} has two columns called {column!r}. Remove one.")
    found = set(names)
    if not ("tag" in found and found & {"row", "id"} and found & {"verdict", "checked"}):
        raise InputError(
            f"{name} is not a file of verdicts: its columns are {', '.join(names[:8]) or 'none'}. "
            "It needs id or row, tag, and verdict (or checked, in a tags.csv)."
        )
    if "confidence" in found and "checked" not in found:
        raise InputError(
            f"{name} looks like a tags.csv that has lost its column 'checked', so its verdicts "
            "may be the model's. Put yours under 'checked', or remove the column 'confidence'."
        )
    table = cells.set_axis(names, axis=1)
    return table[[column for column in _COLUMNS if column in found]].astype(object)


def _check_format(table: pd.DataFrame, name: str) -> None:
    for stamp in set(table.get("format", ())):
        version = re.fullmatch(rf"{FORMAT_NAME}-(\d{{1,9}})", stamp.strip())
        if version and int(version[1]) > FORMAT_VERSION:
            raise InputError(
                f"{name} is a verdicts file of version {version[1]}, and this tagsift reads "
                f"up to version {FORMAT_VERSION}. Upgrade tagsift."
            )


def _answer(cell: str, place: str, column: str) -> int:
    word = cell.strip().lstrip("'+").casefold().removesuffix(".0")
    if word not in _ANSWERS:
        raise InputError(
            f"{place}: {cell[:40]!r} under {column!r} is not a verdict. Write keep if the row "
            "should have the tag, drop if it should not, or leave the cell empty."
        )
    return _ANSWERS[word]
