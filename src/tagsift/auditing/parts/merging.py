"""Tags that the user says are one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.spellings import Spellings
from tagsift.data.tables import read_cells

MergeSource: TypeAlias = str | PathLike[str] | Mapping[str, str]


class Merging:
    """`targets` has the tag that each tag becomes. One that goes keeps its column, empty."""

    def __init__(self, source: MergeSource | None, label_names: Sequence[str]) -> None:
        self.paths = [Path(source)] if isinstance(source, str | PathLike) else []
        self.targets, tags = np.arange(len(label_names)), Spellings(label_names)
        for where, *pair in _pairs(source):
            old, new = (tags.find_tag(name, where) for name in pair)
            if self.targets[old] not in (old, new):
                raise InputError(f"{where}: {pair[0]!r} is merged twice. Remove one of the lines.")
            self.targets[old] = new
        self.remains = self.targets == np.arange(len(label_names))
        for tag in np.flatnonzero(~self.remains[self.targets]).tolist():
            raise InputError(
                f"{label_names[tag]!r} is merged into {label_names[self.targets[tag]]!r}, which is "
                "itself merged. Name the tag that both should become."
            )

    def apply(self, data: Dataset) -> Dataset:
        if self.remains.all():
            return data
        data = replace(data, candidates=self.added_up(data.candidates, 1))
        if data.truth is not None:
            data.truth = self.added_up(data.truth, 1)
        if data.votes is not None:
            data.votes = self.added_up(data.votes, np.inf if data.voters is None else data.voters)
        if (lines := data.annotations) is not None:
            names = np.array(data.label_names, dtype=object)
            renamed = dict(zip(names, names[self.targets], strict=True)) | {"": ""}
            data.annotations = lines.assign(tag=lines["tag"].map(renamed)).drop_duplicates()
        return data

    def added_up(self, matrix: Matrix, most: Matrix) -> Matrix:
        """Add each tag's column to its target's, up to the `most` for all rows or for each."""
        if self.remains.all():
            return matrix
        adding = sparse.eye_array(len(self.targets), dtype=int, format="csr")[self.targets]
        sums = sparse.coo_array(matrix @ adding)
        sums.data = np.minimum(sums.data, np.broadcast_to(most, sums.shape[:1])[sums.row])
        return (sums.tocsr() if sparse.issparse(matrix) else sums.toarray()).astype(matrix.dtype)


def _pairs(source: MergeSource | None) -> list[tuple[str, str, str]]:
    """Where each pair stands, its tag, and the tag that this becomes."""
    if source is None or isinstance(source, Mapping):
        return [("merge", str(old), str(new)) for old, new in (source or {}).items()]
    if not isinstance(source, str | PathLike):
        raise InputError(f"merge takes a dict or a path, not a {type(source).__name__}.")
    cells = read_cells(Path(source)).rename(columns=lambda title: title.strip().casefold())
    if not {"tag", "into"} <= set(cells.columns):
        raise InputError(
            f"{source} needs the columns 'tag' and 'into': each line names a tag, and the tag "
            "that it becomes."
        )
    lines = cells[["tag", "into"]].itertuples()
    return [(f"{source}, line {number}", old, new) for number, old, new in lines if new]
