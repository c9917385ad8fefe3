"""The answers in a verdicts file, or in a checked table of an audit."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from tagsift._errors import InputError
from tagsift.auditing.spellings import kept_as_text

# The page writes these in the column "format". A file without that column is read as version 1.
FORMAT_NAME, FORMAT_VERSION = "tagsift-verdicts", 1
_SPOT_CHECK_NAME, _SPOT_CHECK_VERSION = "tagsift-spot-check", 1
_STAMP = re.compile(
    rf"({FORMAT_NAME}|{_SPOT_CHECK_NAME})-(\d{{1,9}})(?:-seed-(\d{{1,10}}))?", re.ASCII
)

_WORDS = {
    1: "keep kept k yes y true 1 right correct confirm confirmed accept accepted add",
    -1: "drop dropped d no n false 0 -1 wrong incorrect reject rejected remove delete",
    0: "unsure skip maybe ?",
}
_ANSWERS = {word: answer for answer, words in _WORDS.items() for word in words.split()} | {"": 0}
_COLUMNS = ("row", "id", "tag", "verdict", "checked", "confidence", "kind", "format", "replaces")
_KINDS = {"given": True, "suggested": False}


class Line(NamedTuple):
    """One verdict, with its row and its tag as the file spells them."""

    where: str
    row: str
    id: str
    tag: str
    answer: int
    given: bool | None  # whether the row had the tag when the file was written, if the file says
    replaces: bool  # whether it overrules the answer of an earlier round
    spot_check_seed: int | None  # if it is a line of a spot check


@dataclass(frozen=True)
class VerdictFile:
    lines: list[Line]
    # Whether a spreadsheet may have turned 007 into 7 in these columns.
    ids_rewritten: bool
    tags_rewritten: bool


def spot_check_format(seed: int) -> str:
    """What a line of a spot check has under ``format``."""
    return f"{_SPOT_CHECK_NAME}-{_SPOT_CHECK_VERSION}" + (f"-seed-{seed}" if seed else "")


def parse_verdicts(cells: pd.DataFrame, name: str, unit: str = "line") -> VerdictFile:
    """Pick the verdicts out of a table of strings. Messages give `name`, `unit` and the index."""
    table = _known_columns(cells, name)
    column = "checked" if "checked" in table else "verdict"
    whole = table.reindex(columns=_COLUMNS, fill_value="")
    seeds = {stamp: _spot_check_seed(stamp, name) for stamp in set(whole["format"])}
    lines = []
    filled = whole[whole[column].str.strip() != ""]
    for position, line in zip(filled.index, filled.to_dict("records"), strict=True):
        where = f"{name}, {unit} {position}"
        if answer := _answer(line[column], where, column):
            given = _was_given(line) if column == "checked" else _KINDS.get(line["kind"])
            cell, seed = (line["row"], line["id"], line["tag"]), seeds[line["format"]]
            given = given if seed is None else True
            lines.append(Line(where, *cell, answer, given, bool(line["replaces"].strip()), seed))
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


def _spot_check_seed(stamp: str, name: str) -> int | None:
    """None for a line that is not from a spot check. Refuses a format from a later release."""
    if not (match := _STAMP.fullmatch(stamp.strip())):
        return None
    is_spot_check = match[1] == _SPOT_CHECK_NAME
    newest = _SPOT_CHECK_VERSION if is_spot_check else FORMAT_VERSION
    if int(match[2]) > newest:
        raise InputError(
            f"{name} is a verdicts file of version {match[2]}, and this tagsift reads "
            f"up to version {newest}. Upgrade tagsift."
        )
    return int(match[3] or 0) if is_spot_check else None


def _answer(cell: str, where: str, column: str) -> int:
    word = cell.strip().lstrip("'+").casefold().removesuffix(".0")
    if word not in _ANSWERS:
        raise InputError(
            f"{where}: {cell[:40]!r} under {column!r} is not a verdict. Write keep if the row "
            "should have the tag, drop if it should not, or leave the cell empty."
        )
    return _ANSWERS[word]
