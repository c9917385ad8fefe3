"""The lines of a file of answers, as the file spells them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tagsift._errors import InputError
from tagsift._spreadsheets import unguard
from tagsift.auditing.checks.finding_rows import RememberedRow
from tagsift.auditing.checks.stamps import SPOT_CHECK, Stamp, read_stamp
from tagsift.data.spellings import as_number, kept_as_text
from tagsift.data.tables import read_cells
from tagsift.data.tags import tag_key

_WORDS = {
    1: "keep kept k yes y true 1 right correct confirm confirmed accept accepted add",
    -1: "drop dropped d no n false 0 -1 wrong incorrect reject rejected remove delete",
    0: "unsure skip maybe ?",
}
VERDICT_OF_WORD = {word: value for value, words in _WORDS.items() for word in words.split()}
_COLUMNS = (
    *("row", "id", "key", "text", "format"),
    *("tags", "true_tags"),
    *("tag", "verdict", "checked", "confidence", "kind", "replaces", "replacement"),
)
# So many unanswered lines of a table without keys show whether its rows have moved.
_WITNESSES = 300


class Line(NamedTuple):
    """A question about one tag or about a whole row, answered or not."""

    where: str
    row: RememberedRow
    stamp: Stamp | None
    is_ours: bool  # whether tagsift wrote it, so that its row did exist
    typed: str  # the answer
    tag: str | None = None  # None for a whole row
    shown: str | None = None  # the tags that stood beside the answer on a whole row
    # Whether the row had the tag, and what the audit made of that, if the file says.
    given: bool | None = None
    model_verdict: str = ""
    replaces: bool = False  # whether it overrules the answer of an earlier round
    is_tag_rewritten: bool = False  # whether a spreadsheet may have turned 007 into 7


def file_lines(path: Path) -> list[Line]:
    return _lines(read_cells(path), str(path), "line")


def frame_lines(frame: pd.DataFrame) -> list[Line]:
    is_used = [_title(column) in _COLUMNS for column in frame.columns]
    cells = frame.loc[:, is_used].astype(object).map(_as_cell) if any(is_used) else frame
    return _lines(cells, "The DataFrame of answers", "index")


def verdict_of(line: Line) -> int:
    """+1 for keep, -1 for drop and 0 for no answer."""
    word = tag_key(line.typed).lstrip("'+").removesuffix(".0").rstrip(".!")
    if word and word not in VERDICT_OF_WORD:
        raise InputError(
            f"{line.where}: {line.typed[:40]!r} is not a verdict. Write keep if the row should "
            "have the tag, drop if it should not, or leave the cell empty."
        )
    return VERDICT_OF_WORD.get(word, 0)


def _as_cell(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return json.dumps(list(map(str, value)), ensure_ascii=False)
    return "" if pd.isna(value) else str(value).strip()


def _title(column: object) -> str:
    return "_".join(tag_key(str(column)).replace("-", " ").split())


def _lines(cells: pd.DataFrame, name: str, unit: str) -> list[Line]:
    cells = cells.rename(columns=_title)
    column = _answer_column(list(cells.columns), name)
    table = cells.loc[:, cells.columns.isin(_COLUMNS)].reindex(columns=_COLUMNS, fill_value="")
    is_rewritten = column == "checked" and not kept_as_text(table["tag"])
    # A sheet's open lines say which were skipped, and whether the data has changed.
    is_wanted = ((table[column] != "") | (table["format"] != "")).to_numpy(copy=True)
    if "confidence" in cells and "key" not in cells:
        is_wanted[:: len(table) // _WITNESSES + 1] = True
    lines = []
    for index, *values in table[is_wanted].astype(object).itertuples(name=None):
        cell = dict(zip(_COLUMNS, values, strict=True))
        where, stamp = f"{name}, {unit} {index}", read_stamp(cell["format"], name)
        is_ours = bool(stamp or cell["confidence"])
        # In a person's own list of verdicts, "text" and "key" may be anything.
        text = unguard(cell["text"]) if is_ours or column == "true_tags" else ""
        key = (stamp and stamp.key) or (cell["key"] if is_ours or text else "")
        number = _number(cell["row"])
        if cell["row"] and number is None and not key:
            raise InputError(
                f"{where}: there is no labelled row {cell['row']!r}. Correct or remove the line."
            )
        row = RememberedRow(key, cell["id"], number, text)
        line = Line(where, row, stamp, is_ours, cell[column])
        if column == "true_tags":
            lines.append(line._replace(shown=cell["tags"] if "tags" in cells else None))
            continue
        given = {"given": True, "suggested": False}.get(cell["kind"])
        if (stamp and stamp.draw.kind == SPOT_CHECK) or (key and "replacement" in cells):
            given = True
        elif cell["confidence"] and not key:
            # Of the tables without keys, only tags.csv has verdicts.
            given = bool(cell["verdict"])
        lines.append(
            line._replace(
                tag=cell["tag"],
                given=given,
                model_verdict=cell["verdict"] if cell["confidence"] else "",
                replaces=bool(cell["replaces"]),
                is_tag_rewritten=is_rewritten,
            )
        )
    return lines


def _number(cell: str) -> int | None:
    number = as_number(cell.removeprefix("'"))
    if number is not None and number == number.to_integral_value() and 0 <= number < 10**15:
        return int(number)
    return None


def _answer_column(titles: list[str], name: str) -> str:
    for title in _COLUMNS:
        # The reader numbers a repeated name.
        if titles.count(title) + titles.count(f"{title}_(2)") > 1:
            raise InputError(f"{name} has two columns called {title!r}. Remove one.")
    found = set(titles)
    has_verdicts = "tag" in found and bool(found & {"verdict", "checked"})
    if not (found & {"row", "id", "format"} and (has_verdicts or "true_tags" in found)):
        raise InputError(
            f"{name} is not a file of verdicts or of true tags: its columns are "
            f"{', '.join(titles[:8]) or 'none'}. It needs id or row; and either true_tags, or tag "
            "and verdict (checked, in a table of an audit)."
        )
    if has_verdicts and "true_tags" in found:
        raise InputError(
            f"{name} has a column 'true_tags' beside verdicts on single tags, so it is not clear "
            "which are your answers. Remove one or the other."
        )
    if has_verdicts and "confidence" in found and "checked" not in found:
        raise InputError(
            f"{name} looks like a tags.csv that has lost its column 'checked', so its verdicts "
            "may be the model's. Put yours under 'checked', or remove the column 'confidence'."
        )
    return next(title for title in ("true_tags", "checked", "verdict") if title in found)
