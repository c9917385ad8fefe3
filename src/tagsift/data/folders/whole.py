"""A folder that fits in memory, read as the one table that its files make."""

import shutil
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift._memory import machine_memory
from tagsift._progress import track
from tagsift.data.dataset import Dataset
from tagsift.data.folders.listing import Folder, list_folder
from tagsift.data.folders.parts import RowGroups
from tagsift.data.options import ReadOptions
from tagsift.data.tables import read_table
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.containers.columnar import arrow_table
from tagsift.data.tables.table import Table

CLEANED = "cleaned"
DESCRIPTION = "folder of Parquet files"
# The stored columns and the features. The other half of the memory is the method's.
_COPIES = 2
LINE = "__tagsift_line__"


@dataclass(frozen=True)
class FolderSource:
    """`joined` is the source of all the rows as one table."""

    folder: Folder
    joined: TableSource
    description: str = DESCRIPTION

    @property
    def paths(self) -> list[Path]:
        return [*self.folder.paths, *self.joined.paths]

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        check_cleanable(self.folder, list(self.joined.table.columns))
        written = self.joined.write_cleaned(data, kept, folder)
        with pq.ParquetFile(joined := written.pop(0)) as file:
            rows = file.read()
        joined.unlink()
        # Lines may have been removed or copied, so each says which line it was.
        lines = rows[LINE].to_numpy()
        for parts in start_cleaned(self.folder, folder / CLEANED):
            ends = np.searchsorted(lines, [parts[0].start, *(p.start + p.n_rows for p in parts)])
            tables = (rows.slice(start, end - start) for start, end in pairwise(ends))
            parts[0].file.write_like(tables, [rows.schema], folder / CLEANED / parts[0].file.name)
        return [folder / CLEANED, *written]


def read_folder(path: Path, options: ReadOptions) -> Dataset:
    """Read every part, with the same result as from one file of the same rows."""
    folder = list_folder(path, options.ignore)
    if _COPIES * folder.n_bytes > machine_memory() // 2:
        raise InputError(
            f"{path} is too large for this machine's memory. Give audit, train or predict "
            "--scheduler local, to work on it a part at a time."
        )
    table = joined_table(folder, [part.read() for part in track(folder.parts, "Reading the files")])
    data = read_table(table, options)
    assert isinstance(data.source, TableSource)
    data.source = FolderSource(folder, data.source)
    return data


def joined_table(folder: Folder, stored: list[pa.Table]) -> Table:
    """One table of Arrow tables from the folder's parts."""
    joined = pa.concat_tables(stored)
    joined = joined.append_column(LINE, pa.array(np.arange(joined.num_rows)))
    table = arrow_table(joined, str(folder.path), DESCRIPTION, {"compression": "NONE"})
    del table.columns[LINE]
    table.has_fixed_columns = True
    return replace(table, notes=list(folder.notes), folder=folder.path.absolute().parent)


def check_cleanable(folder: Folder, titles: list[str]) -> None:
    """A row whose tags name its subfolder would have to move."""
    for title in titles:
        if any(title in file.partitions for file in folder.files):
            raise InputError(
                f"{folder.path} is partitioned by {title!r}, which holds the tags, so no cleaned "
                "copy can have the same files. Write it again without that partition."
            )


def start_cleaned(folder: Folder, cleaned: Path) -> list[list[RowGroups]]:
    """Make the subfolders, and copy the files with no rows. Return the parts of each other file."""
    by_file: dict[Path, list[RowGroups]] = {}
    for part in folder.parts:
        by_file.setdefault(part.file.name, []).append(part)
    for file in folder.files:
        (cleaned / file.name).parent.mkdir(parents=True, exist_ok=True)
        if file.name not in by_file:
            shutil.copyfile(file.path, cleaned / file.name)
    return list(by_file.values())
