"""What a worker does with a part once its tags are judged.

A task may run twice if a worker is lost, so each file is written aside and then moved into place.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow.parquet as pq

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.auditing.in_parts.excerpts import Excerpt, Quota
from tagsift.auditing.judging.counts import Counts, count, count_changes
from tagsift.auditing.judging.truth import beside_truth
from tagsift.auditing.judging.verdicts import decide
from tagsift.auditing.writing.outputs import SUGGESTION_PARTS, TAG_PARTS
from tagsift.auditing.writing.tables import suggestions_table, tags_table, write_table
from tagsift.data.folders.layout import Layout
from tagsift.data.folders.parts import Part
from tagsift.data.folders.whole import CLEANED


@dataclass(frozen=True)
class Assignment:
    """A part, and the rows of it that are wanted back."""

    part: Part
    name: str
    shown: Quota
    scored: Array


@dataclass(frozen=True)
class Findings:
    counts: Counts
    changes: Counter[str]
    beside_truth: Array
    excerpt: Excerpt
    cleaned: Path


def part_names(n_parts: int) -> list[str]:
    """Names that sort in the order of the rows."""
    return [f"part-{number:0{max(len(str(n_parts)), 5)}}" for number in range(n_parts)]


def own_folder(scratch: Path) -> Path:
    """A new folder in the client's `scratch`. Making that too would hide a worker's own disk."""
    if not scratch.is_dir():
        raise InputError(
            f"A worker cannot see {scratch}. Choose an --out that every worker has, "
            "under the same path."
        )
    (folder := scratch / uuid4().hex).mkdir()
    return folder


def write_part(
    layout: Layout,
    stage: Path,
    scratch: Path,
    job: Assignment,
    judged: dict[str, Matrix],
    unaided: dict[str, Matrix],
) -> Findings:
    """`judged` has this part's arguments for `decide`, and `unaided` those without the checks."""
    aside, table = own_folder(scratch), layout.open(job.part)
    data = layout.labelled(job.part, table)
    matrices = {"candidates": data.candidates, **judged}
    judgement = decide(**matrices)

    names = data.row_numbers, data.ids, data.label_names
    for folder, lines in [
        (TAG_PARTS, tags_table(judgement.given, *names)),
        (SUGGESTION_PARTS, suggestions_table(judgement.missing, *names)),
    ]:
        write_table(lines, aside / folder)
        (aside / folder).replace(stage / folder / f"{job.name}.csv")
    assert data.source is not None
    within_part = replace(data, row_numbers=np.arange(job.part.n_rows) + 1)
    cleaned, *_ = data.source.write_cleaned(within_part, judgement.kept(), aside)

    changes = Counter[str]()
    if unaided:
        changes.update(count_changes(decide(data.candidates, **unaided).given, judgement.given))
    scored = judgement.given[np.isin(judgement.given.rows, job.scored)]
    rows = job.shown.rows(judgement)
    excerpt = Excerpt(
        layout.features(table, rows),
        [data.ids[row] for row in rows],
        data.row_numbers[rows],
        {name: matrix[rows] for name, matrix in matrices.items()},
    )
    return Findings(count(judgement), changes, beside_truth(scored, data.truth), excerpt, cleaned)


def assemble(scratch: Path, part: Part, pieces: list[Path]) -> Path:
    """Join the cleaned `pieces` of the file of `part`, one at a time, and return the result."""
    if len(pieces) == 1 and part.schema.names == part.file.schema.names:
        return pieces[0]
    joined = own_folder(scratch) / CLEANED
    part.file.write_like(map(_read, pieces), map(pq.read_schema, pieces), joined)
    return joined


def _read(path: Path) -> object:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)
