"""A person's verdicts, matched to the rows and tags of the data."""

import warnings
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from scipy import sparse

from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks.files import Line
from tagsift.auditing.source import DataSource, Part
from tagsift.data.spellings import Spellings, as_number, could_be

_PROBLEMS_SHOWN = 5


class _Row(NamedTuple):
    position: int  # among all the rows, from 0
    number: int
    id: str
    tags: frozenset[int]

    def fits(self, line: Line, tag: int) -> bool:
        return (tag in self.tags) == line.given


def match_verdicts(lines: list[Line], parts: DataSource) -> dict[tuple[int, int], Line]:
    """The line that decides each (row, tag). One error names the problems of all the lines."""
    rows_of_line, names = defaultdict(list), parts.schema.label_names
    for found in parts.parts.map(partial(_rows_meant, lines)).collect("Finding the checked rows"):
        for at, row in found:
            rows_of_line[at].append(row)
    tags, by_cell, problems, gone = Spellings(names), defaultdict(list), [], []
    targets = parts.merge_targets
    for at, line in enumerate(lines):
        try:
            row = _only_row(line, rows_of_line[at])
            tag = tags.find_tag(
                line.tag, line.where, "tag" in line.rewritten, partial(row.fits, line)
            )
        except InputError as problem:
            problems.append(str(problem))
            continue
        if (tag := int(targets[tag])) < 0:
            continue
        by_cell[row, tag].append(line)
        # Without ids, this is the only sign that the rows have moved.
        if line.given and tag not in row.tags and line.answer < 0:
            gone.append(line)
        elif line.given and tag not in row.tags:
            problems.append(
                f"{line.where}: this keeps the tag {names[tag]!r} of row {row.number}, but the row "
                "no longer has that tag. Use the data that the verdicts were made on, or remove "
                "the line."
            )
    if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
        problems[_PROBLEMS_SHOWN:] = [f"... and {more:,} more."]

    # Once a spot check's wrong tags are out of the data, the rest of it is no random sample.
    spent, deciding = {line.seed for line in gone} - {None}, {}
    for (row, tag), of_cell in by_cell.items():
        # An answer that replaces an earlier round's is in no conflict with that round.
        first, *others = [line for line in of_cell if line.replaces] or of_cell
        if other := next((line for line in others if line.answer != first.answer), None):
            this, that = ("keeps", "drops") if other.answer > 0 else ("drops", "keeps")
            problems.append(
                f"{other.where}: this {this} the tag {names[tag]!r} of row {row.number}, but "
                f"{first.where} {that} it. Remove one of the conflicting lines."
            )
        seed = next((line.seed for line in of_cell if line.seed not in (None, *spent)), None)
        deciding[row.position, tag] = first._replace(seed=seed)
    if problems:
        raise InputError("\n".join(problems))
    if gone:
        warnings.warn(
            f"{gone[0].where}: the row does not have the tag {gone[0].tag!r} that this line drops "
            f"({len(gone):,} such in all). That is right for a cleaned copy; otherwise the "
            "verdicts may be for other data."
            + " Their spot check measures nothing here: answer the new one."
            * bool(spent),
            TagsiftWarning,
            stacklevel=4,
        )
    return deciding


def _rows_meant(lines: list[Line], part: Part) -> list[tuple[int, _Row]]:
    """The rows of a part that each line may mean: by its number, or else by its id."""
    data, found = part.data, []
    ids, given = Spellings(data.ids), sparse.csr_array(data.candidates != 0)
    by_number: dict[object, list[int]] = {n: [at] for at, n in enumerate(data.row_numbers.tolist())}
    for at, line in enumerate(lines):
        if line.row.strip():
            rows = by_number.get(as_number(line.row), [])
        else:
            rows = ids.find(line.id, rewritten="id" in line.rewritten)
        for row in rows:
            tags = frozenset(given.indices[slice(*given.indptr[row : row + 2])].tolist())
            found.append((at, _Row(part.start + row, data.row_numbers[row], data.ids[row], tags)))
    return found


def _only_row(line: Line, rows: list[_Row]) -> _Row:
    has_number, has_id = line.row.strip(), line.id.strip()
    if len(rows) > 1:
        # An exact match in one part beats a loose one in another.
        ids = Spellings([row.id for row in rows])
        rows = [rows[at] for at in ids.find(line.id, rewritten="id" in line.rewritten)]
    if not (has_number or has_id):
        problem = "the verdict has neither a row nor an id. Fill one in."
    elif has_number and not rows:
        problem = f"there is no labelled row {line.row!r}. Correct or remove the line."
    elif not rows:
        problem = f"no row has the id {line.id!r}. Correct or remove the line."
    elif len(rows) > 1:
        problem = (
            f"the id {line.id!r} fits both row {rows[0].number} and row {rows[1].number}. "
            "Say which in a column 'row'."
        )
    elif has_id and not could_be(line.id, rows[0].id):
        problem = (
            f"row {line.row} has the id {rows[0].id!r} in the data, not {line.id!r}. If the data "
            "has changed, remove the column 'row' to match by id; if a spreadsheet has spoilt the "
            "ids, remove the column 'id'."
        )
    else:
        return rows[0]
    raise InputError(f"{line.where}: {problem}")
