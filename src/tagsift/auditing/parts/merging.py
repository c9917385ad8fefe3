"""Tags that the user says are one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.auditing.spellings import Spellings
from tagsift.data.dataset import Dataset
from tagsift.data.tables import read_cells

MergeSource: TypeAlias = str | PathLike[str] | Mapping[str, str]


@dataclass(frozen=True)
class Merging:
    """`targets` has the tag that each tag becomes. One that goes keeps its column, empty."""

    targets: Array
    paths: list[Path] = field(default_factory=list)

    @classmethod
    def read(cls, source: MergeSource | None, label_names: Sequence[str]) -> Self:
        """From a mapping of each tag to the one that it becomes, or a table of such pairs."""
        targets, tags = np.arange(len(label_names)), Spellings(label_names)
        for where, pair in _pairs(source):
            old, new = (tags.find_tag(name, where) for name in pair)
            if targets[old] not in (old, new):
                raise InputError(f"{where}: {pair[0]!r} is merged twice. Remove one of the lines.")
            targets[old] = new
        merged = np.flatnonzero(targets != np.arange(len(targets)))
        for tag in merged[np.isin(targets[merged], merged)]:
            raise InputError(
                f"{label_names[tag]!r} is merged into {label_names[targets[tag]]!r}, which is "
                "itself merged. Name the tag that both should become."
            )
        return cls(targets, [Path(source)] if isinstance(source, str | PathLike) else [])

    @property
    def remains(self) -> Array:
        """Whether each tag is still in use."""
        return self.targets == np.arange(len(self.targets))

    def apply(self, data: Dataset) -> Dataset:
        if self.remains.all():
            return data
        annotations, votes = data.annotations, data.votes
        if annotations is not None:
            names = np.array(data.label_names, dtype=object)
            renamed = dict(zip(names, names[self.targets], strict=True)) | {"": ""}
            annotations = annotations.assign(tag=annotations["tag"].map(renamed)).drop_duplicates()
        if votes is not None:
            votes = sparse.coo_array(self.added_up(votes))
            if data.voters is not None:
                votes.data = np.minimum(votes.data, data.voters[votes.row])
            votes = votes.tocsr()
        truth = None if data.truth is None else self.of_tags(data.truth)
        candidates = self.of_tags(data.candidates)
        return replace(
            data, candidates=candidates, truth=truth, votes=votes, annotations=annotations
        )

    def of_tags(self, tags: Matrix) -> Matrix:
        return (self.added_up(tags) > 0).astype(np.int8)

    def added_up(self, matrix: Matrix) -> Matrix:
        """Each tag's column added to that of the tag that it becomes."""
        n_tags = len(self.targets)
        cells = np.ones(n_tags, np.int32), (np.arange(n_tags), self.targets)
        return matrix @ sparse.csr_array(cells, shape=(n_tags, n_tags))


def _pairs(source: MergeSource | None) -> list[tuple[str, tuple[str, str]]]:
    if source is None or isinstance(source, Mapping):
        return [("merge", (str(old), str(new))) for old, new in (source or {}).items()]
    cells = read_cells(Path(source)).rename(columns=lambda title: title.strip().casefold())
    if not {"tag", "into"} <= set(cells.columns):
        raise InputError(
            f"{source} needs the columns 'tag' and 'into': each line names a tag, and the tag "
            "that it becomes."
        )
    lines = cells.loc[cells["into"].str.strip() != "", ["tag", "into"]].itertuples()
    return [(f"{source}, line {number}", (old, new)) for number, old, new in lines]
