"""From the files and tables that a user passes to `Checks`."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks.answers import Checks
from tagsift.auditing.checks.files import Line, VerdictFile, parse_verdicts
from tagsift.auditing.checks.matching import match_verdicts
from tagsift.auditing.checks.review_store import is_review_store, read_review_store
from tagsift.auditing.checks.spot_check import mark_random
from tagsift.auditing.parts import InMemory, Part, Parts
from tagsift.auditing.spellings import Spellings, as_number
from tagsift.data.dataset import Dataset
from tagsift.data.tables import read_cells

VerdictSource: TypeAlias = str | PathLike[str] | pd.DataFrame


def read_checks(sources: Iterable[VerdictSource], parts: Parts, seed: int = 0) -> Checks:
    """Raises `InputError` if a line names no row or tag of the data, or two lines conflict.

    A spot check that is under way goes on in its own order, whatever the `seed`.
    """
    files = [file for source in sources for file in _read(source, parts)]
    lines = [line for file in files for line in file.lines]
    if not lines:
        return Checks.none(seed)
    rows, named = _named_rows(lines, parts)
    matched = match_verdicts(files, named, parts.merging.targets)
    stamped = {cell: line for cell, line in matched.items() if line.spot_check_seed is not None}
    checks = _as_checks(matched, rows, seed)
    if not stamped:
        return checks
    checks = replace(checks, seed=next(iter(stamped.values())).spot_check_seed or 0)
    return mark_random(checks, _as_checks(stamped, rows, seed), parts)


def read_verified(sources: Iterable[VerdictSource], data: Dataset) -> Matrix:
    """The checks as +1 (keep), -1 (drop) and 0, shaped like ``data.candidates``."""
    verified = read_checks(sources, InMemory(data)).matrix(data.candidates.shape)
    return verified if sparse.issparse(data.candidates) else verified.toarray()


def as_sources(verified: Any) -> list[VerdictSource]:
    """What Python's ``verified=`` was given, as a list."""
    if verified is None:
        return []
    is_one = isinstance(verified, str | pd.DataFrame) or not isinstance(verified, Iterable)
    return [verified] if is_one else list(verified)


def is_document(path: Path) -> bool:
    """Whether a file of a folder is a person's, and not a spreadsheet's lock or the system's."""
    return path.is_file() and not path.name.startswith((".", "~$"))


def _read(source: VerdictSource, parts: Parts) -> list[VerdictFile]:
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        files = list(parts.map_files(_open, sorted(filter(is_document, Path(source).iterdir()))))
    elif isinstance(source, str | PathLike) and is_review_store(Path(source)):
        cells = read_review_store(Path(source), None if parts.on_cluster else parts.heading)
        files = [parse_verdicts(cells.map(str), str(source), "answer")]
    else:
        files = [_open(source)]
    if not any(file.lines for file in files):
        warnings.warn(
            f"{_name(source)} holds no verdict. In a table of an audit, only keep or drop under "
            "'checked' counts.",
            TagsiftWarning,
            stacklevel=4,
        )
    return files


def _open(source: VerdictSource) -> VerdictFile:
    cells, unit = _cells_of(source)
    return parse_verdicts(cells, _name(source), unit)


def _cells_of(source: VerdictSource) -> tuple[pd.DataFrame, str]:
    """A table of strings, and what messages call its index."""
    if isinstance(source, pd.DataFrame):
        return source.astype(object).where(source.notna(), "").map(str), "index"
    if isinstance(source, str | PathLike):
        return read_cells(Path(source)), "line"
    raise InputError(f"Verdicts come as a path or a DataFrame, not {type(source).__name__}.")


def _name(source: VerdictSource) -> str:
    return "The DataFrame of verdicts" if isinstance(source, pd.DataFrame) else str(source)


def _named_rows(lines: list[Line], parts: Parts) -> tuple[Array, Dataset]:
    """Only the rows that a line may mean are brought together."""
    numbers = {as_number(line.row) for line in lines}
    ids = {line.id for line in lines if not line.row.strip()}
    found = parts.map(partial(_named_in_part, numbers, ids), doing="Finding the checked rows")
    rows, candidates, row_ids, row_numbers = zip(*found, strict=True)
    return np.concatenate(rows), Dataset(
        np.empty((0, 0)),
        sparse.vstack(candidates, "csr"),
        label_names=parts.heading.label_names,
        ids=[id for of_part in row_ids for id in of_part],
        row_numbers=np.concatenate(row_numbers),
    )


def _named_in_part(numbers: set[Any], ids: set[str], part: Part) -> tuple[Any, ...]:
    data = part.read_tags()
    # With the two ends, a message can say where the rows run.
    named = {0, len(data.ids) - 1}
    named.update(row for row, number in enumerate(data.row_numbers.tolist()) if number in numbers)
    spellings = Spellings(data.ids)
    for id in ids:
        named.update(spellings.find(id), spellings.find(id, rewritten=True))
    rows = np.array(sorted(named))
    candidates = sparse.csr_array(data.candidates[rows])
    return rows + part.start, candidates, [data.ids[row] for row in rows], data.row_numbers[rows]


def _as_checks(lines: dict[tuple[int, int], Line], rows: Array, seed: int) -> Checks:
    named, tags = np.array(list(lines)).T
    answers = np.array([line.answer for line in lines.values()], np.int8)
    revised = frozenset((int(rows[row]), tag) for (row, tag), at in lines.items() if at.replaces)
    return Checks(rows[named], tags, answers, np.zeros(len(lines), bool), seed, (), revised)
