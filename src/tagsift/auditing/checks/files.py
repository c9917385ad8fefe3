"""The answers in a verdicts file, or in a checked table of an audit."""

import re
from typing import NamedTuple

import pandas as pd

from tagsift._errors import InputError
from tagsift.data.spellings import kept_as_text
from tagsift.data.tags import tag_key

# The page writes these in the column "format". A file without that column is read as version 1.
FORMAT_NAME, FORMAT_VERSION = "tagsift-verdicts", 1
_SPOT_CHECK_NAME = "tagsift-spot-check"
_STAMP = re.compile(rf"({FORMAT_NAME}|{_SPOT_CHECK_NAME})-(\d{{1,9}})(?:-seed-(\d{{1,10}}))?")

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
    seed: int | None  # of its spot check, if it is a line of one
    rewritten: set[str]  # the columns in which a spreadsheet may have turned 007 into 7


def spot_check_format(seed: int) -> str:
    """What a line of a spot check has under ``format``."""
    return f"{_SPOT_CHECK_NAME}-{FORMAT_VERSION}" + (f"-seed-{seed}" if seed else "")


def parse_verdicts(cells: pd.DataFrame, name: str, unit: str = "line") -> list[Line]:
    """Pick the verdicts out of a table of strings. Messages give `name`, `unit` and the index."""
    cells = cells.rename(columns=lambda title: str(title).strip().casefold())
    _check_columns(list(cells.columns), name)
    column = "checked" if "checked" in cells else "verdict"
    table = cells.loc[:, cells.columns.isin(_COLUMNS)].reindex(columns=_COLUMNS, fill_value="")
    seeds = {stamp: _spot_check_seed(stamp, name) for stamp in set(table["format"])}
    rewritten = {
        key for key in ("id", "tag") if column == "checked" and not kept_as_text(table[key])
    }
    lines = []
    for line in table[table[column] != ""].itertuples():
        where, typed, seed = (
            f"{name}, {unit} {line.Index}",
            getattr(line, column),
            seeds[line.format],
        )
        answer = _ANSWERS.get(tag_key(typed).lstrip("'+").removesuffix(".0").rstrip("."))
        if answer is None:
            raise InputError(
                f"{where}: {typed[:40]!r} under {column!r} is not a verdict. Write keep if the row "
                "should have the tag, drop if it should not, or leave the cell empty."
            )
        given = _KINDS.get(line.kind) if seed is None else True
        if line.confidence.strip():
            # Only tags.csv has verdicts. A line that a person added has no confidence.
            given = bool(line.verdict.strip())
        cell, replaces = (line.row, line.id, line.tag), bool(line.replaces.strip())
        lines.append(Line(where, *cell, answer, given, replaces, seed, rewritten))
    return [line for line in lines if line.answer]


def _check_columns(titles: list[str], name: str) -> None:
    for title in _COLUMNS:
        # The reader numbers a repeated name.
        if titles.count(title) + titles.count(f"{title} (2)") > 1:
            raise InputError(f"{name} has two columns called {title!r}. Remove one.")
    found = set(titles)
    if not ("tag" in found and found & {"row", "id"} and found & {"verdict", "checked"}):
        raise InputError(
            f"{name} is not a file of verdicts: its columns are {', '.join(titles[:8]) or 'none'}. "
            "It needs id or row, tag, and verdict (or checked, in a tags.csv)."
        )
    if "confidence" in found and "checked" not in found:
        raise InputError(
            f"{name} looks like a tags.csv that has lost its column 'checked', so its verdicts "
            "may be the model's. Put yours under 'checked', or remove the column 'confidence'."
        )


def _spot_check_seed(stamp: str, name: str) -> int | None:
    """None for a line that is not from a spot check. Refuses a format from a later release."""
    match = _STAMP.fullmatch(stamp.strip())
    if match and int(match[2]) > FORMAT_VERSION:
        raise InputError(
            f"{name} is a verdicts file of version {match[2]}, and this tagsift reads "
            f"up to version {FORMAT_VERSION}. Upgrade tagsift."
        )
    return int(match[3] or 0) if match and match[1] == _SPOT_CHECK_NAME else None
