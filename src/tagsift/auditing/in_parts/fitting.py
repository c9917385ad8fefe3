"""A folder's features, tags and checks as Dask arrays, and a fit on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._blocks import from_row_blocks, results, tasks
from tagsift.auditing.checks.matching import match_verdicts, read_verdicts
from tagsift.auditing.checks.spellings import Spellings, as_number
from tagsift.data.dataset import Dataset
from tagsift.data.folders.layout import Layout, settle
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import Part
from tagsift.data.options import ReadOptions
from tagsift.methods.fitting import fit_dataset


@dataclass(frozen=True)
class OpenFolder:
    """`heading` is the data set without its rows: the names, the featuriser and the notes."""

    folder: Folder
    layout: Layout
    heading: Dataset

    @classmethod
    def of(cls, folder: Folder, options: ReadOptions) -> "OpenFolder":
        return cls(folder, *settle(folder, options))

    @property
    def lengths(self) -> list[int]:
        return [part.n_rows for part in self.folder.parts]

    @property
    def input_paths(self) -> list[Path]:
        return [*self.folder.paths, *filter(None, [self.layout.vocabulary.file])]

    def fit(self, model: Any, verified: Any = None) -> Any:
        """Fit a `Sift`. Each of its passes reads the files again."""
        parts, heading = self.folder.parts, self.heading
        X = from_row_blocks(tasks(self.layout.read_features, parts), self.lengths, heading.X)
        tags = tasks(self.layout.read_candidates, parts)
        # Set afterwards, or the data set would make an id for every row.
        data = replace(heading)
        data.X, data.candidates = X, from_row_blocks(tags, self.lengths, heading.candidates)
        return fit_dataset(model, data, verified)

    def read_verified(self, paths: Sequence[Path]) -> Any:
        """Verdicts as a Dask array of +1, -1 and 0, or None if there are none."""
        files = read_verdicts(paths, each_on_workers)
        lines = [line for file in files for line in file.lines]
        if not lines:
            return None
        # Only the rows that a line may mean come here. With the ends, a message can name them.
        numbers = {1, self.folder.n_rows, *(as_number(line.row) for line in lines)}
        ids = {line.id for line in lines if not line.row.strip()}
        find = partial(_named_rows, self.layout, numbers, ids)
        found = list(results(tasks(find, self.folder.parts), "Finding the checked rows"))
        named = Dataset(
            np.empty((0, 0)),
            sparse.vstack([candidates for candidates, _, _ in found], "csr"),
            label_names=self.heading.label_names,
            ids=[id for _, ids_found, _ in found for id in ids_found],
            row_numbers=np.concatenate([row_numbers for _, _, row_numbers in found]),
        )
        checks = match_verdicts(files, named).tocoo()
        cells = np.array([named.row_numbers[checks.row] - 1, checks.col, checks.data])
        blocks = tasks(partial(_checks_of, cells, checks.shape[1]), self.folder.parts)
        return from_row_blocks(blocks, self.lengths, self.heading.candidates)


def each_on_workers(work: Callable[[Path], Any], paths: Sequence[Path]) -> Iterator[Any]:
    """Like ``map``, for the tables in a folder, which together are as long as the data."""
    return results(tasks(work, [path.absolute() for path in paths]), "Reading checked tables")


def _named_rows(
    layout: Layout, numbers: set[Any], ids: set[str], part: Part
) -> tuple[Matrix, list[str], Array]:
    data = layout.read_labelled(part)
    rows = {row for row, number in enumerate(data.row_numbers.tolist()) if number in numbers}
    spellings = Spellings(data.ids)
    for id in ids:
        rows.update(spellings.find(id), spellings.find(id, rewritten=True))
    chosen = np.array(sorted(rows), dtype=int)
    return data.candidates[chosen], [data.ids[row] for row in chosen], data.row_numbers[chosen]


def _checks_of(cells: Array, n_labels: int, part: Part) -> Matrix:
    inside = (part.start <= cells[0]) & (cells[0] < part.start + part.n_rows)
    rows, tags, answers = cells[:, inside]
    shape = part.n_rows, n_labels
    return sparse.csr_array((answers, (rows - part.start, tags)), shape, dtype=np.int8)
