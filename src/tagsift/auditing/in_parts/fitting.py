"""A folder's features, tags and checks as Dask arrays, and a fit on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tagsift._blocks import from_row_blocks, results, tasks
from tagsift.auditing.checks import read_checks
from tagsift.auditing.parts.cluster import OnCluster
from tagsift.data.dataset import Dataset
from tagsift.data.folders.layout import Layout
from tagsift.data.folders.listing import Folder
from tagsift.data.options import ReadOptions
from tagsift.methods.fitting import fit_dataset


@dataclass(frozen=True)
class OpenFolder:
    """`heading` is the data set without its rows: the names, the featuriser and the notes."""

    folder: Folder
    layout: Layout
    heading: Dataset
    parts: OnCluster

    @classmethod
    def of(cls, folder: Folder, options: ReadOptions) -> "OpenFolder":
        parts = OnCluster(folder, options)
        return cls(folder, parts._layout, parts.heading, parts)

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
        checks = read_checks(paths, self.parts)
        shape = self.parts.n_rows, len(self.heading.label_names)
        return checks.matrix(shape) if len(checks) else None


def each_on_workers(work: Callable[[Path], Any], paths: Sequence[Path]) -> Iterator[Any]:
    """Like ``map``, for the tables in a folder, which together are as long as the data."""
    return results(tasks(work, [path.absolute() for path in paths]), "Reading checked tables")
