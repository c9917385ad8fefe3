"""The folder of an audit: what may be written there, and what must not be lost."""

import filecmp
import shutil
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import check_output_file, refuse_overwriting, staged_file, staged_folder
from tagsift._spreadsheets import guard
from tagsift.auditing.checks.files import Line, parse_verdicts
from tagsift.auditing.checks.reading import is_document
from tagsift.auditing.judging.summary import plural
from tagsift.auditing.spellings import could_be
from tagsift.data.folders.listing import is_parquet, refuse_writing_inside
from tagsift.data.folders.whole import CLEANED
from tagsift.data.tables import read_cells

TAGS, SUGGESTIONS, REPORT, MODEL = "tags.csv", "suggestions.csv", "report.html", "model.tagsift"
TAG_PARTS, SUGGESTION_PARTS = "tags", "suggestions"


class _Typing(NamedTuple):
    """What a person may have done to a table. It has no `lines` if it cannot be read."""

    is_typed: bool
    lines: list[Line] | None


def check_folder(
    folder: Path,
    data_paths: Sequence[Path],
    verdict_paths: Sequence[Path],
    *,
    in_parts: bool = False,
) -> None:
    """Raise now whatever would stop the outputs from being written after the fit."""
    # The tables may hold the verdicts, since they are set aside before they are replaced.
    if in_parts:
        _check_output_folder(folder / TAG_PARTS, data_paths)
        _check_output_folder(folder / SUGGESTION_PARTS, data_paths)
    else:
        check_output_file(folder / TAGS, data_paths)
        check_output_file(folder / SUGGESTIONS, data_paths)
    inputs = [*data_paths, *verdict_paths]
    for name in (REPORT, MODEL):
        check_output_file(folder / name, inputs)
    for cleaned in folder.glob("cleaned.*"):
        refuse_overwriting(cleaned, inputs)
    if in_parts or any(map(Path.is_dir, data_paths[:1])):
        refuse_writing_inside(folder, data_paths[0])
        _check_output_folder(folder / CLEANED, inputs)
        for file in filter(is_document, (folder / CLEANED).rglob("*")):
            if not is_parquet(file):
                raise InputError(f"{file} would be lost. Move it, or choose another --out.")
    with staged_folder(folder):
        pass


def write_report(page: str, folder: Path) -> None:
    (folder / REPORT).write_text(page, encoding="utf-8", errors="replace", newline="\n")


def set_aside_checks(path: Path, table: pd.DataFrame, *, is_input: bool) -> None:
    """Copy the file that `table` is about to replace, if a person may have typed in it."""
    if not path.is_file():
        return
    typing = _typing_in(list(table.columns), path)
    if typing.is_typed or is_input:
        _warn_of_unused(path, _keep_copy(path), [typing], table)


def set_aside_parts(folder: Path, table: pd.DataFrame, each: Callable[..., Any]) -> None:
    """The same for the files of a folder. `table` need hold only the new checked lines."""
    files = sorted(filter(is_document, folder.rglob("*")))
    typings = list(each(partial(_typing_in, list(table.columns)), files))
    typed = [file for file, typing in zip(files, typings, strict=True) if typing.is_typed]
    if not typed:
        return
    names = [file.relative_to(folder) for file in typed]

    def holds_them(copy: Path) -> bool:
        return all(same_content(folder / name, copy / name) for name in names)

    copies = (folder.with_name(f"{folder.name}.earlier-{number}") for number in count(1))
    copy = next(copy for copy in copies if not copy.exists() or holds_them(copy))
    if not copy.exists():
        with staged_folder(copy.parent) as stage:
            for name in names:
                (stage / copy.name / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / name, stage / copy.name / name)
    _warn_of_unused(folder, copy, typings, table)


def same_content(path: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(path, other, shallow=False)


def _check_output_folder(path: Path, inputs: Sequence[Path]) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is in the way. Move it, or choose another --out.")
    refuse_overwriting(path, inputs)


def _typing_in(columns: list[str], path: Path) -> _Typing:
    try:
        cells = read_cells(path)
        is_typed = list(cells.columns) != columns or any(cells["checked"].str.strip())
        return _Typing(is_typed, parse_verdicts(cells, str(path)).lines)
    except InputError:
        return _Typing(is_typed=True, lines=None)


def _warn_of_unused(path: Path, copy: Path, typings: list[_Typing], table: pd.DataFrame) -> None:
    if any(typing.lines is None for typing in typings):
        fault = "It could not be read; to see why"
    elif lost := _not_among([line for typing in typings for line in typing.lines or []], table):
        fault = f"This run did not use {plural(lost, 'check')} in it; to do so"
    else:
        return
    message = f"The earlier {path} is kept as {copy}. {fault}, pass it with --verified."
    warnings.warn(message, TagsiftWarning, stacklevel=4)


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
