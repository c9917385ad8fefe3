"""What the steps of an audit may ask of the data, and the answers for data in memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, stack
from tagsift._errors import InputError
from tagsift._parts import Parts, Result
from tagsift.data.dataset import Dataset
from tagsift.data.formats.writing import writer_for
from tagsift.data.merging import Merges, MergeSource, merge_paths, read_merges
from tagsift.methods.fitting import in_standard_form


class Part:
    """A run of rows that one process can hold."""

    def __init__(self, data: Dataset) -> None:
        self._data, self.start = data, 0  # the number of rows before it

    @property
    def data(self) -> Dataset:
        """The ids, tags, truth and votes. Only `read` is sure to give the features too."""
        return self._data

    @property
    def index(self) -> Array:
        """Each row's position among all the rows."""
        return self.start + np.arange(len(self.data.ids))

    def read(self, rows: Array | None = None) -> Dataset:
        """Some `rows`, or all, with their raw columns and their features."""
        return self.data if rows is None else self.data._take(rows)

    def read_records(self) -> Dataset:
        """All the rows with their raw columns, which may cost less than their features."""
        return self.read()

    def write_cleaned(self, kept: sparse.csr_array, folder: Path) -> list[Path]:
        """Write this part's piece of the cleaned copy."""
        data = self.data
        if data.source is not None:
            return data.source.write_cleaned(data, kept, folder)
        path = folder / "cleaned.npz"
        tags = kept if sparse.issparse(data.candidates) else kept.toarray()
        path.write_bytes(writer_for(path)(replace(data, candidates=tags)))
        return [path]


@dataclass(frozen=True)
class DataSource:
    """All the rows of an audit. `folder_source.FolderOnDask` is the kind that has many parts."""

    parts: Parts[Part]
    lengths: list[int]
    # The tags' names, the vocabulary and the featuriser. In memory it has all the rows too.
    schema: Dataset
    merges: Merges  # those that this audit was given
    input_paths: list[Path]
    name: str | None

    @classmethod
    def in_memory(cls, data: Dataset, merge: "MergeSource | None" = None) -> "DataSource":
        """A data set as one part. One that was made by hand may hold anything, so it is checked."""
        data = in_standard_form(data)
        ids, names = list(map(str, data.ids)), list(map(str, data.label_names))
        n_rows, n_tags = data.candidates.shape
        if n_rows != len(ids):
            raise InputError(f"The data has {n_rows:,} rows but {len(ids):,} ids.")
        if n_tags != len(names):
            raise InputError(f"The data has {n_tags:,} tags but {len(names):,} label_names.")
        merges = read_merges(merge, names)
        data = merges.apply(replace(data, ids=ids, label_names=names))
        name = data.input_paths[0].name if data.input_paths else None
        paths = [*data.input_paths, *merge_paths(merge)]
        return cls(Parts([Part(data)]), [n_rows], data, merges, paths, name)

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def tag_names(self) -> list[str]:
        return self.schema.label_names

    @property
    def merge_targets(self) -> Array:
        """The tag that each tag was merged into, or -1 if it was deleted."""
        return self.schema.merges.targets(self.tag_names)

    def once(self, work: Callable[[Part], Result]) -> Parts[Result]:
        """A small result for each part, which is kept, since making it takes a pass."""
        if work not in self._kept:
            self._kept[work] = self.parts.map(work).persist()
        return self._kept[work]

    @cached_property
    def _kept(self) -> dict[object, Parts[Any]]:
        return {}

    def rows_at(self, index: Array) -> Dataset:
        """A few rows, by their ascending positions, with their raw columns and their features."""
        found = self.parts.map(partial(_rows_at, index)).collect("Gathering rows")
        first, *others = [each for each in found if each is not None]
        if not others:
            return first
        sets = [first, *others]
        return replace(
            first,
            X=stack([each.X for each in sets]),
            candidates=stack([each.candidates for each in sets]),
            ids=[id for each in sets for id in each.ids],
            row_numbers=stack([each.row_numbers for each in sets]),
            records=None if first.records is None else pd.concat([each.records for each in sets]),
            is_test=None if first.is_test is None else stack([each.is_test for each in sets]),
            truth=None,
            votes=None,
            voters=None,
            annotations=None,
        )

    def table_files(self, table: str) -> list[str]:
        """For each part, its file of a table that is as long as the data."""
        return [f"{table}.csv"]

    def check_tagged(self) -> None:
        if not self._has_tags:
            name = self.name or "The data"
            raise InputError(f"{name} has no tags to audit. To tag new rows, use tagsift predict.")

    def check_cleanable(self) -> None:
        """Raise now if no cleaned copy could be written."""

    @property
    def _has_tags(self) -> bool:
        return bool(self.schema.candidates.sum())

    def join_cleaned(self, pieces: list[list[Path]], scratch: Path, folder: Path) -> list[str]:
        """Make the cleaned copy in `folder` from the parts' pieces, and name what was made."""
        return [path.replace(folder / path.name).name for path in pieces[0]]


def own_folder(scratch: Path) -> Path:
    """Where a task writes before it moves its files into place, since it may be run twice."""
    # Making `scratch` too would hide a worker that has a disk of its own.
    if not scratch.is_dir():
        raise InputError(
            f"A worker cannot see {scratch}. Choose an --out that every worker has, "
            "under the same path."
        )
    return Path(mkdtemp(dir=scratch))


def _rows_at(index: Array, part: Part) -> Dataset | None:
    rows = np.flatnonzero(np.isin(part.index, index))
    return part.read(rows) if len(rows) else None
