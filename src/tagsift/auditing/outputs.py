"""The folder of an audit: what may be written there, and what must not be lost."""

import filecmp
import shutil
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import check_output_file, refuse_overwriting, staged_file, staged_folder
from tagsift._spreadsheets import guard
from tagsift.auditing.spellings import could_be
from tagsift.auditing.summary import plural
from tagsift.auditing.verdict_files import Line, parse_verdicts
from tagsift.data.tables import read_cells

TAGS, SUGGESTIONS, REPORT, MODEL = "tags.csv", "suggestions.csv", "report.html", "model.tagsift"


def check_folder(folder: Path, data_paths: Sequence[Path], verdict_paths: Sequence[Path]) -> None:
    """Raise now whatever would stop the outputs from being written after the fit."""
    for name in (TAGS, SUGGESTIONS):
        # These two may hold the verdicts, since they are set aside before they are replaced.
        check_output_file(folder / name, data_paths)
    for name in (REPORT, MODEL):
        check_output_file(folder / name, [*data_paths, *verdict_paths])
    for cleaned in folder.glob("cleaned.*"):
        refuse_overwriting(cleaned, [*data_paths, *verdict_paths])
    with staged_folder(folder):
        pass


def set_aside_checks(path: Path, table: pd.DataFrame, *, is_input: bool) -> None:
    """Copy the file that `table` is about to replace, if a person may have typed in it."""
    if not path.is_file():
        return
    try:
        cells = read_cells(path)
        typed = list(cells.columns) != list(table.columns) or any(cells["checked"].str.strip())
        lost = _not_among(parse_verdicts(cells, str(path)).lines, table)
        fault = f"This run did not use {plural(lost, 'check')} in it; to do so" if lost else ""
    except InputError:
        typed, fault = True, "It could not be read; to see why"
    if not (typed or is_input):
        return
    copy = _keep_copy(path)
    if fault:
        message = f"The earlier {path} is kept as {copy}. {fault}, pass it with --verified."
        warnings.warn(message, TagsiftWarning, stacklevel=3)


def same_content(path: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(path, other, shallow=False)


def _keep_copy(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
    copy = next(name for name in names if not name.exists() or same_content(path, name))
    if not copy.exists():
        with staged_file(copy) as staged:
            shutil.copyfile(path, staged)
    return copy


def _not_among(lines: list[Line], table: pd.DataFrame) -> int:
    """How many of the earlier verdicts are on cells that have none in the new table."""
    by_row, by_id = defaultdict(list), defaultdict(list)
    checked = table.loc[table["checked"] != "", ["row", "id", "tag"]]
    for row, id, tag in checked.itertuples(index=False):
        by_row[str(row)].append(tag)
        by_id[guard(id)].append(tag)
    return sum(
        not any(could_be(line.tag, tag) for tag in by_id.get(line.id) or by_row[line.row])
        for line in lines
    )
