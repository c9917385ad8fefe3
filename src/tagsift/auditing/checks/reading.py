"""From the files and tables that a user passes to `Lines`."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks.files import Line, parse_verdicts, spot_check_format
from tagsift.auditing.checks.lines import Lines
from tagsift.auditing.checks.matching import match_verdicts
from tagsift.auditing.checks.review_store import is_review_store, read_review_store
from tagsift.auditing.checks.spot_check import draw_spot_check, mark_random
from tagsift.auditing.source import DataSource
from tagsift.auditing.wording import row_texts
from tagsift.data.dataset import Dataset
from tagsift.data.tables import read_cells
from tagsift.judge import Answers, Drawn

_Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Verified: TypeAlias = _Source | Iterable[_Source] | None


@dataclass(frozen=True)
class Checks:
    """People's answers, matched to the rows and tags of the data."""

    answers: Answers
    seed: int  # of the sheets' order


def read_checks(verified: Verified, source: DataSource, seed: int = 0) -> Checks:
    lines = _read_lines(verified, source, seed)
    for message in lines.warnings:
        warnings.warn(message, TagsiftWarning, stacklevel=2)
    drawn = np.where(lines.is_random, Drawn.AT_RANDOM, Drawn.UNKNOWN)
    return Checks(Answers(lines.rows, lines.tags, lines.answers, drawn, 0 * drawn), lines.seed)


def make_sheets(source: DataSource, checks: Checks) -> dict[str, pd.DataFrame]:
    """They are blind: nothing in them tells what the model thinks."""
    rows, tags = draw_spot_check(source, 200, checks.seed)
    data = source.rows_at(np.unique(rows))
    at = np.unique(rows).searchsorted(rows)
    sheet = pd.DataFrame(
        {
            "row": data.row_numbers[at],
            "id": np.array(data.ids, object)[at],
            "tag": np.array(data.label_names, object)[tags],
            "text": np.array(row_texts(data, 5000), object)[at],
            "checked": np.array(["drop", "", "keep"], object)[checks.answers.at(rows, tags) + 1],
            "format": spot_check_format(checks.seed),
        }
    )
    return {"row-check": pd.DataFrame(), "spot-check": sheet}


def _read_lines(verified: Verified, parts: DataSource, seed: int = 0) -> Lines:
    """Raises `InputError` if a line names no row or tag of the data, or two lines conflict.

    A spot check that is under way goes on in its own order, whatever the `seed`.
    """
    lines = [line for source in as_sources(verified) for line in _read(source, parts)]
    if not lines:
        return Lines.none(seed)
    matched = match_verdicts(lines, parts)
    rows, tags = np.array(list(matched)).T
    answers = np.array([line.answer for line in matched.values()], np.int8)
    on_sheet = np.array([line.seed is not None for line in matched.values()])
    seeds = [line.seed for line in lines if line.seed is not None]
    going_on = {line.seed for line in matched.values()}
    seed = next((each for each in seeds if each in going_on), max(seeds) + 1 if seeds else seed)
    revised = frozenset(cell for cell, line in matched.items() if line.replaces)
    checks = Lines(rows, tags, answers, on_sheet, seed)
    return replace(mark_random(checks, parts) if on_sheet.any() else checks, revised=revised)


def read_verified(verified: Verified, data: Dataset) -> Matrix:
    """The checks as +1 (keep), -1 (drop) and 0, shaped like ``data.candidates``."""
    checks = read_checks(verified, DataSource.in_memory(data)).answers.matrix(data.candidates)
    return checks if sparse.issparse(data.candidates) else checks.toarray()


def as_sources(verified: Any) -> list[Any]:
    """What Python's ``verified=`` was given, as a list."""
    is_many = isinstance(verified, Iterable) and not isinstance(verified, str | pd.DataFrame)
    return list(verified) if is_many else [verified] * (verified is not None)


def documents(folder: Path) -> list[Path]:
    """A person's files, without a spreadsheet's locks and the system's own."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(file for file in files if not file.name.startswith((".", "~$")))


def _read(source: Any, parts: DataSource) -> list[Line]:
    if isinstance(source, pd.DataFrame):
        cells = source.astype(object).where(source.notna(), "").map(str)
        lines = parse_verdicts(cells, source := "The DataFrame of verdicts", "index")
    elif not isinstance(source, str | PathLike):
        raise InputError(f"Verdicts come as a path or a DataFrame, not {type(source).__name__}.")
    elif is_review_store(path := Path(source)):
        cells = read_review_store(path, None if len(parts.lengths) > 1 else parts.schema)
        lines = parse_verdicts(cells.map(str), str(path), "answer")
    else:
        files = documents(path) if path.is_dir() else [path]
        lines = [line for file in files for line in parse_verdicts(read_cells(file), str(file))]
    if not lines:
        advice = "In a table of an audit, only keep or drop under 'checked' counts."
        warnings.warn(f"{source} holds no verdict. {advice}", TagsiftWarning, stacklevel=4)
    return lines
