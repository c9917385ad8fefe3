"""A folder of Parquet files on Dask, with no process holding all the rows."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from tagsift._arrays import Array, Matrix
from tagsift._blocks import from_row_blocks, keep_on_workers, results, row_blocks, tasks
from tagsift.auditing.parts.base import Part, Parts, own_folder
from tagsift.data.dataset import Dataset
from tagsift.data.folders.items import as_items, stored_pieces
from tagsift.data.folders.layout import Layout, settle
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import Part as RowGroups
from tagsift.data.folders.whole import CLEANED, check_cleanable, start_cleaned
from tagsift.data.merging import Merges, MergeSource, merge_paths, read_merges
from tagsift.data.options import ReadOptions
from tagsift.methods.fitting import fit_dataset, texts_of


class FolderPart(Part):
    """It reads only the columns that a task asks for."""

    def __init__(self, layout: Layout, merges: Merges, groups: RowGroups) -> None:
        self.layout, self.merges, self.groups, self.start = layout, merges, groups, groups.start

    @cached_property
    def data(self) -> Dataset:  # type: ignore[override]
        return self.merges.apply(self.layout.read_labelled(self.groups))

    @cached_property
    def table(self) -> Any:
        return self.layout.open(self.groups)

    def read(self, rows: Array | None = None) -> Dataset:
        data, features = super().read(rows), self.layout.features(self.table, rows)
        return replace(data, X=features.X, records=features.records, featuriser=features.featuriser)

    def write_cleaned(self, kept: Matrix, folder: Path) -> list[Path]:
        self.data = self.merges.apply(self.layout.labelled(self.groups, self.table))
        return super().write_cleaned(kept, folder)


class OnCluster(Parts):
    """Each pass reads the files again."""

    on_cluster = True

    def __init__(
        self, folder: Folder, options: ReadOptions, merge: "MergeSource | None" = None
    ) -> None:
        self._layout, self.heading = settle(folder, options)
        # Where a line is one labeller's answer, the parts hold items and not lines.
        self._stored, self._folder = folder, as_items(folder, self._layout)
        self.merges = read_merges(merge, self.heading.label_names)
        self.heading = self.merges.apply(self.heading)
        self.lengths = [groups.n_rows for groups in self._folder.parts]
        others = [self._layout.tag_index.file, *options.other_inputs, *merge_paths(merge)]
        self.input_paths = [*folder.paths, *filter(None, others)]
        self.name = folder.path.resolve().name

    def map(self, work: Callable[..., Any], *arguments: Iterable[Any], doing: str) -> Iterable[Any]:
        return results(self._tasks(work, *arguments), doing)

    def keep(self, work: Callable[..., Any], *arguments: Iterable[Any]) -> Sequence[Any]:
        return keep_on_workers(self._tasks(work, *arguments))

    def fit(self, model: Any, verified: Matrix | None) -> Any:
        read = self._tasks(_features_and_texts)
        # Set afterwards, or the data set would make an id for every row.
        data = replace(self.heading)
        data.X = from_row_blocks([pair[0] for pair in read], self.lengths, data.X)
        data.candidates = from_row_blocks(self._tasks(_candidates), self.lengths, data.candidates)
        if data.annotations is not None:
            found = self.map(_annotations, doing="Reading who gave the tags")
            data.annotations = pd.concat(found, ignore_index=True)
        texts = None
        if "text" in data.kinds.values():
            pairs = zip(read, self.lengths, strict=True)
            texts = da.concatenate([da.from_delayed(pair[1], (n,), object) for pair, n in pairs])
        return fit_dataset(model, data, verified, texts=texts)

    def split(self, matrix: Matrix) -> Sequence[Any]:
        return row_blocks(matrix, self.lengths)

    def check_cleanable(self) -> None:
        check_cleanable(self._stored, self._layout.roles.tags)

    def join_cleaned(self, pieces: list[list[Path]], scratch: Path, folder: Path) -> list[str]:
        mains, aside = [paths[0] for paths in pieces], partial(own_folder, scratch)
        remaining = iter(stored_pieces(self._stored, self._layout, mains, aside))
        by_file = start_cleaned(self._stored, folder / CLEANED)
        firsts = [parts[0] for parts in by_file]
        of_file = [[next(remaining) for _ in parts] for parts in by_file]
        joined = results(tasks(partial(_join_file, scratch), firsts, of_file), "Joining the copy")
        for first, file in zip(firsts, list(joined), strict=True):
            file.replace(folder / CLEANED / first.file.name)
        companions = [Path(shutil.copy(path, folder)).name for path in pieces[0][1:]]
        return [CLEANED, *companions]

    def _tasks(self, work: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        opening = partial(FolderPart, self._layout, self.merges)
        return tasks(partial(_on_part, work, opening), self._folder.parts, *arguments)


def _on_part(work: Callable[..., Any], opening: Any, groups: RowGroups, *arguments: Any) -> Any:
    return work(opening(groups), *arguments)


def _features_and_texts(part: FolderPart) -> tuple[Matrix, Array | None]:
    layout = part.layout
    titles = list(layout.roles.trained.values()) or None
    features = layout.features(layout.open(part.groups, titles))
    no_tags = np.empty((0, 0))
    data = Dataset(features.X, no_tags, records=features.records, featuriser=features.featuriser)
    return features.X, texts_of(data)


def _candidates(part: FolderPart) -> Matrix:
    return part.merges.apply_to(part.layout.read_candidates(part.groups), part.layout.label_names)


def _annotations(part: Part) -> pd.DataFrame | None:
    lines = part.data.annotations
    return None if lines is None else lines.assign(row=lines["row"] + part.start)


def _join_file(scratch: Path, first: RowGroups, pieces: list[Path]) -> Path:
    """Join the cleaned `pieces` of one file, one at a time."""
    if len(pieces) == 1 and first.schema.names == first.file.schema.names:
        return pieces[0]
    joined = own_folder(scratch) / CLEANED
    first.file.write_like(map(_read, pieces), map(pq.read_schema, pieces), joined)
    return joined


def _read(path: Path) -> object:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)
