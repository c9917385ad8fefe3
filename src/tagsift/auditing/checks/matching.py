"""A person's verdicts, matched to the rows and tags of a data set."""

import warnings
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks.files import Line, VerdictFile, parse_verdicts
from tagsift.auditing.checks.spellings import Spellings, as_number, could_be
from tagsift.data.dataset import Dataset
from tagsift.data.tables import read_cells

VerdictSource: TypeAlias = str | PathLike[str] | pd.DataFrame
EachFile: TypeAlias = Callable[[Callable[[Path], Any], list[Path]], Iterable[Any]]

_PROBLEMS_SHOWN = 5


def read_verified(sources: Iterable[VerdictSource], data: Dataset) -> Matrix:
    """Read files of verdicts into +1 (keep), -1 (drop) and 0, shaped like ``data.candidates``.

    Raises `InputError` if a line names no row or tag of `data`, or two lines conflict.
    """
    return match_verdicts(read_verdicts(sources), data)


def read_verdicts(sources: Iterable[VerdictSource], each: EachFile = map) -> list[VerdictFile]:
    """The verdicts in each table. `each` maps a function over the tables of a folder."""
    files = []
    for source in sources:
        if isinstance(source, str | PathLike) and Path(source).is_dir():
            tables = sorted(filter(is_document, Path(source).iterdir()))
            found = list(each(_open, tables))
        else:
            found = [_open(source)]
        if not any(file.lines for file in found):
            warnings.warn(
                f"{_name(source)} holds no verdict. In a tags.csv or suggestions.csv, only keep "
                "or drop under 'checked' counts.",
                TagsiftWarning,
                stacklevel=3,
            )
        files += found
    return files


def is_document(path: Path) -> bool:
    """Whether a file of a folder is a person's, and not a spreadsheet's lock or the system's."""
    return path.is_file() and not path.name.startswith((".", "~$"))


def match_verdicts(files: Iterable[VerdictFile], data: Dataset) -> Matrix:
    """As `read_verified`. `data` need hold only the rows that the verdicts may mean."""
    matcher = _Matcher(data)
    for file in files:
        matcher.add(file)
    matcher.report_problems()
    cells = np.array(list(matcher.lines), dtype=int).reshape(-1, 2)
    answers = np.array([line.answer for line in matcher.lines.values()], dtype=np.int8)
    verified = sparse.csr_array((answers, tuple(cells.T)), shape=data.candidates.shape)
    return verified if sparse.issparse(data.candidates) else verified.toarray()


def _open(source: VerdictSource) -> VerdictFile:
    if isinstance(source, pd.DataFrame):
        unit, cells = "index", source.astype(object).where(source.notna(), "").map(str)
    elif isinstance(source, str | PathLike):
        unit, cells = "line", read_cells(Path(source))
    else:
        raise InputError(f"Verdicts come as a path or a DataFrame, not {type(source).__name__}.")
    return parse_verdicts(cells, _name(source), unit)


def _name(source: VerdictSource) -> str:
    return "The DataFrame of verdicts" if isinstance(source, pd.DataFrame) else str(source)


class _Matcher:
    """Gathers lines by cell, and every problem, so that one run names them together."""

    def __init__(self, data: Dataset) -> None:
        self.lines: dict[tuple[int, int], Line] = {}
        self._data = data
        self._problems: list[str] = []
        self._already_gone: list[Line] = []
        self._ids, self._tags = Spellings(data.ids), Spellings(data.label_names)
        self._rows: dict[object, int] = {n: row for row, n in enumerate(data.row_numbers.tolist())}

    def add(self, file: VerdictFile) -> None:
        for line in file.lines:
            try:
                row = self._find_row(line, file.ids_rewritten)
                self._record(line, row, self._find_tag(line, row, file.tags_rewritten))
            except InputError as problem:
                self._problems.append(f"{line.place}: {problem}")

    def report_problems(self) -> None:
        if self._problems:
            shown, more = self._problems[:_PROBLEMS_SHOWN], len(self._problems) - _PROBLEMS_SHOWN
            raise InputError("\n".join(shown + [f"... and {more:,} more."] * (more > 0)))
        if self._already_gone:
            first = self._already_gone[0]
            warnings.warn(
                f"{first.place}: the row does not have the tag {first.tag!r} that this line drops "
                f"({len(self._already_gone):,} such in all). That is right for a cleaned copy; "
                "otherwise the verdicts may be for other data.",
                TagsiftWarning,
                stacklevel=4,
            )

    def _find_row(self, line: Line, rewritten: bool) -> int:
        if line.row.strip():
            return self._row_by_number(line)
        if not line.id.strip():
            raise InputError("the verdict has neither a row nor an id. Fill one in.")
        rows = self._ids.find(line.id, rewritten=rewritten)
        if not rows:
            raise InputError(f"no row has the id {line.id!r}. Correct or remove the line.")
        if len(rows) > 1:
            first, second = self._data.row_numbers[rows[:2]]
            raise InputError(
                f"the id {line.id!r} fits both row {first} and row {second}. "
                "Say which in a column 'row'."
            )
        return rows[0]

    def _row_by_number(self, line: Line) -> int:
        row = self._rows.get(as_number(line.row))
        if row is None:
            raise InputError(
                f"there is no labelled row {line.row!r}; the rows run from "
                f"{self._data.row_numbers[0]} to {self._data.row_numbers[-1]}. "
                "Correct or remove the line."
            )
        if line.id.strip() and not could_be(line.id, self._data.ids[row]):
            raise InputError(
                f"row {line.row} has the id {self._data.ids[row]!r} in the data, not {line.id!r}. "
                "If the data has changed, remove the column 'row' to match by id; "
                "if a spreadsheet has spoilt the ids, remove the column 'id'."
            )
        return row

    def _find_tag(self, line: Line, row: int, rewritten: bool) -> int:
        names = self._data.label_names
        tags = self._tags.find(line.tag, rewritten=rewritten)
        if not tags:
            close = get_close_matches(line.tag[:100], names, n=1)
            remedy = f"Is it {close[0]!r}?" if close else "Correct or remove the line."
            raise InputError(f"the data has no tag {line.tag!r}. {remedy}")
        if len(tags) > 1 and line.given is not None:
            tags = [tag for tag in tags if self._has(row, tag) == line.given] or tags
        if len(tags) > 1:
            raise InputError(
                f"the tag {line.tag!r} may be {names[tags[0]]!r} or {names[tags[1]]!r}. "
                "Write it exactly, after an apostrophe if it is a number."
            )
        return tags[0]

    def _record(self, line: Line, row: int, tag: int) -> None:
        cell = f"the tag {self._data.label_names[tag]!r} of row {self._data.row_numbers[row]}"
        # Without ids, this is the only sign that the rows have moved.
        if line.given and not self._has(row, tag):
            if line.answer > 0:
                raise InputError(
                    f"this keeps {cell}, but the row no longer has that tag. Use the data "
                    "that the verdicts were made on, or remove the line."
                )
            self._already_gone.append(line)
        earlier = self.lines.setdefault((row, tag), line)
        if earlier.answer != line.answer:
            this, that = ("keeps", "drops") if line.answer > 0 else ("drops", "keeps")
            raise InputError(
                f"this {this} {cell}, but {earlier.place} {that} it. "
                "Remove one of the conflicting lines."
            )

    def _has(self, row: int, tag: int) -> bool:
        return bool(self._data.candidates[row, tag])
