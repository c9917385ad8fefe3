"""A folder of Parquet files on Dask, with no process holding all the rows."""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from tagsift._arrays import Array
from tagsift._blocks import DaskParts, tasks
from tagsift.auditing.source import DataSource, Part, own_folder
from tagsift.data.dataset import Dataset
from tagsift.data.folders.items import as_items, stored_pieces
from tagsift.data.folders.layout import Layout, settle
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import RowGroups
from tagsift.data.folders.whole import CLEANED, check_cleanable, start_cleaned
from tagsift.data.merging import Merges, MergeSource, merge_paths, read_merges
from tagsift.data.options import ReadOptions
from tagsift.data.tables.cleaned import TAGS_TO_ADD


class FolderPart(Part):
    """It reads only the columns that a task asks for."""

    def __init__(self, layout: Layout, merges: Merges, groups: RowGroups) -> None:
        self._layout, self._merges, self._groups, self.start = layout, merges, groups, groups.start

    @cached_property
    def data(self) -> Dataset:
        return self._merges.apply(self._layout.read_labelled(self._groups))

    @property
    def index(self) -> Array:
        return self.start + np.arange(self._groups.n_rows)

    def read(self, rows: Array | None = None) -> Dataset:
        return replace(super().read(rows), **vars(self._layout.features(self._groups, rows)))

    def read_records(self) -> Dataset:
        return replace(self.data, **vars(self._layout.features(self._groups, records_only=True)))

    def write_cleaned(self, kept: sparse.csr_array, folder: Path) -> list[Path]:
        whole = self._layout.labelled(self._groups, self._layout.open(self._groups))
        return Part(self._merges.apply(whole)).write_cleaned(kept, folder)


@dataclass(frozen=True)
class FolderOnDask(DataSource):
    """Each pass reads the files again."""

    folder: Folder
    layout: Layout

    @classmethod
    def open(
        cls, folder: Folder, options: ReadOptions, merge: "MergeSource | None" = None
    ) -> "FolderOnDask":
        layout, schema = settle(folder, options)
        merges = read_merges(merge, schema.label_names)
        # Where a line is one labeller's answer, the parts hold items and not lines.
        groups = as_items(folder, layout).parts
        parts = DaskParts[Part](tasks(partial(FolderPart, layout, merges), groups))
        others = [layout.tag_index.file, *options.other_inputs, *merge_paths(merge)]
        paths, name = [*folder.paths, *filter(None, others)], folder.path.resolve().name
        lengths = [each.n_rows for each in groups]
        return cls(parts, lengths, merges.apply(schema), merges, paths, name, folder, layout)

    def table_files(self, table: str) -> list[str]:
        digits = max(len(str(len(self.lengths))), 5)
        return [f"{table}/part-{number:0{digits}}.csv" for number in range(len(self.lengths))]

    def check_cleanable(self) -> None:
        check_cleanable(self.folder, self.layout.roles.tags)

    @property
    def _has_tags(self) -> bool:
        return bool(self.layout.roles.tags)

    def join_cleaned(self, pieces: list[list[Path]], scratch: Path, folder: Path) -> list[str]:
        mains, aside = [paths[0] for paths in pieces], partial(own_folder, scratch)
        remaining = iter(stored_pieces(self.folder, self.layout, mains, aside))
        by_file = start_cleaned(self.folder, folder / CLEANED)
        firsts = [parts[0] for parts in by_file]
        of_file = [[next(remaining) for _ in parts] for parts in by_file]
        joined = DaskParts[Path](tasks(partial(_join_file, scratch), firsts, of_file))
        for first, file in zip(firsts, list(joined.collect("Joining the copy")), strict=True):
            file.replace(folder / CLEANED / first.file.name)
        companions = {path.name: path for paths in pieces for path in paths[1:]}
        for path in companions.values():
            shutil.copy(path, folder)
        if TAGS_TO_ADD in companions:
            _join_lists([p for paths in pieces for p in paths if p.name == TAGS_TO_ADD], folder)
        return [CLEANED, *companions]


def _join_lists(lists: list[Path], folder: Path) -> None:
    """Each part lists its own tags that the copy has no place for, under the same header."""
    with (folder / TAGS_TO_ADD).open("wb") as joined:
        for number, path in enumerate(lists):
            header, line_end, lines = path.read_bytes().partition(b"\n")
            joined.write(lines if number else header + line_end + lines)


def _join_file(scratch: Path, first: RowGroups, pieces: list[Path]) -> Path:
    """Join the cleaned `pieces` of one file, one at a time."""
    if len(pieces) == 1 and first.schema.names == first.file.schema.names:
        return pieces[0]
    joined = own_folder(scratch) / CLEANED
    first.file.write_like(map(_read, pieces), map(pq.read_schema, pieces), joined)
    return joined


def _read(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)
