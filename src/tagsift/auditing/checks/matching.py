"""A person's verdicts, matched to the rows and tags of a data set."""

import warnings
from collections import defaultdict
from collections.abc import Iterable

from tagsift._arrays import Array
from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks.files import Line, VerdictFile
from tagsift.auditing.spellings import Spellings, as_number, could_be
from tagsift.data.dataset import Dataset

_PROBLEMS_SHOWN = 5


def match_verdicts(
    files: Iterable[VerdictFile], data: Dataset, merged_into: Array
) -> dict[tuple[int, int], Line]:
    """The line that decides each (row, tag). One error names the problems of all the files."""
    finder, by_cell, problems = _Finder(data, merged_into), defaultdict(list), []
    for file in files:
        for line in file.lines:
            try:
                by_cell[finder.find(line, file)].append(line)
            except InputError as problem:
                problems.append(str(problem))
    if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
        problems[_PROBLEMS_SHOWN:] = [f"... and {more:,} more."]

    deciding = {}
    for cell, lines in by_cell.items():
        # An answer that replaces an earlier round's is in no conflict with that round.
        first, *others = [line for line in lines if line.replaces] or lines
        if other := next((line for line in others if line.answer != first.answer), None):
            this, that = ("keeps", "drops") if other.answer > 0 else ("drops", "keeps")
            problems.append(
                f"{other.where}: this {this} {finder.describe(*cell)}, but {first.where} {that} "
                "it. Remove one of the conflicting lines."
            )
        seeds = (line.spot_check_seed for line in lines if line.spot_check_seed is not None)
        deciding[cell] = first._replace(spot_check_seed=next(seeds, None))
    if problems:
        raise InputError("\n".join(problems))
    if gone := finder.already_gone:
        warnings.warn(
            f"{gone[0].where}: the row does not have the tag {gone[0].tag!r} that this line drops "
            f"({len(gone):,} such in all). That is right for a cleaned copy; otherwise the "
            "verdicts may be for other data.",
            TagsiftWarning,
            stacklevel=4,
        )
    return deciding


class _Finder:
    """Finds the row and the tag that a line means."""

    def __init__(self, data: Dataset, merged_into: Array) -> None:
        self.already_gone: list[Line] = []
        self._data, self._merged_into = data, merged_into
        self._ids, self._tags = Spellings(data.ids), Spellings(data.label_names)
        self._rows: dict[object, int] = {n: row for row, n in enumerate(data.row_numbers.tolist())}
        self._given = set(zip(*(axis.tolist() for axis in data.candidates.nonzero()), strict=True))

    def find(self, line: Line, file: VerdictFile) -> tuple[int, int]:
        row = self._by_number(line) if line.row.strip() else self._by_id(line, file.ids_rewritten)

        def fits(tag: int) -> bool:
            return ((row, tag) in self._given) == line.given

        tag = self._tags.find_tag(line.tag, line.where, file.tags_rewritten, fits)
        tag = int(self._merged_into[tag])
        # Without ids, this is the only sign that the rows have moved.
        if line.given and not fits(tag):
            if line.answer > 0:
                raise InputError(
                    f"{line.where}: this keeps {self.describe(row, tag)}, but the row no longer "
                    "has that tag. Use the data that the verdicts were made on, or remove the line."
                )
            self.already_gone.append(line)
        return row, tag

    def describe(self, row: int, tag: int) -> str:
        return f"the tag {self._data.label_names[tag]!r} of row {self._data.row_numbers[row]}"

    def _by_id(self, line: Line, rewritten: bool) -> int:
        if not line.id.strip():
            raise InputError(f"{line.where}: the verdict has neither a row nor an id. Fill one in.")
        rows = self._ids.find(line.id, rewritten=rewritten)
        if not rows:
            raise InputError(
                f"{line.where}: no row has the id {line.id!r}. Correct or remove the line."
            )
        if len(rows) > 1:
            first, second = self._data.row_numbers[rows[:2]]
            raise InputError(
                f"{line.where}: the id {line.id!r} fits both row {first} and row {second}. "
                "Say which in a column 'row'."
            )
        return rows[0]

    def _by_number(self, line: Line) -> int:
        row = self._rows.get(as_number(line.row))
        if row is None:
            raise InputError(
                f"{line.where}: there is no labelled row {line.row!r}; the rows run from "
                f"{self._data.row_numbers[0]} to {self._data.row_numbers[-1]}. "
                "Correct or remove the line."
            )
        if line.id.strip() and not could_be(line.id, self._data.ids[row]):
            raise InputError(
                f"{line.where}: row {line.row} has the id {self._data.ids[row]!r} in the data, not "
                f"{line.id!r}. If the data has changed, remove the column 'row' to match by id; "
                "if a spreadsheet has spoilt the ids, remove the column 'id'."
            )
        return row
