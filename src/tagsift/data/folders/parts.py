"""A run of rows in one Parquet file, which one process can read on its own."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.messages import naming_damage
from tagsift.data.tables.containers.columnar import open_parquet
from tagsift.data.tables.table import Export


@dataclass(frozen=True)
class PartFile:
    """One file of a folder, as it was when the folder was listed."""

    path: Path
    name: Path  # within the folder
    n_bytes: int
    schema: pa.Schema
    writing: dict[str, object]
    # The columns that its subfolders give, as in ``year=2024/``.
    partitions: dict[str, str | None]

    def write_like(
        self, tables: Iterable[pa.Table], schemas: Iterable[pa.Schema], path: Path
    ) -> None:
        """Write `tables`, whose `schemas` are known ahead, with this file's own columns."""
        fields = {}
        for schema in schemas:
            for own in self.schema:
                field = schema.field(own.name)
                # An edit may have widened a column in some of the tables only.
                if own.name not in fields or field.type != own.type:
                    fields[own.name] = field
        schema = pa.schema(fields.values(), self.schema.metadata)
        with pq.ParquetWriter(path, schema, **self.writing) as writer:
            for table in tables:
                writer.write_table(table.select(schema.names).cast(schema))


@dataclass(frozen=True)
class RowGroups:
    """Whole row groups of a file. `schema` has the columns and types of the whole folder."""

    file: PartFile
    schema: pa.Schema
    groups: list[int]
    n_rows: int
    n_bytes: int  # about what it takes in memory
    start: int  # the rows before it in the folder
    start_in_file: int

    def read(self, columns: Collection[str] | None = None) -> pa.Table:
        """An Arrow table of `columns`, or of all."""
        file = self.file
        if not file.path.is_file() or file.path.stat().st_size != file.n_bytes:
            raise InputError(
                f"{file.path} has changed since the folder was listed, or a worker cannot see it. "
                "Every worker needs the folder, unchanged, under the same path."
            )
        fields = [field for field in self.schema if columns is None or field.name in columns]
        own = [field.name for field in fields if field.name in file.schema.names]
        with naming_damage(str(file.path), "Parquet"), open_parquet(file.path) as opened:
            stored = opened.read_row_groups(self.groups, own, use_threads=False)
            stored.validate(full=True)
        # Arrow keeps freed buffers, and Dask pauses a worker for good once they fill its memory.
        pa.default_memory_pool().release_unused()
        schema = pa.schema(fields, file.schema.metadata)
        return pa.table([self._column(stored, field) for field in fields], schema=schema)

    def _column(self, stored: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in stored.column_names:
            value = pa.scalar(self.file.partitions.get(field.name), field.type)
            return pa.repeat(value, self.n_rows)
        try:
            return stored[field.name].cast(field.type)
        except pa.ArrowException as error:
            raise InputError(
                f"{self.file.path}, column {field.name!r}: it does not fit the type {field.type} "
                f"that other files give it ({error}). Write them all with one schema."
            ) from None


@dataclass(frozen=True)
class ItemRowGroups(RowGroups):
    """The items whose first line is in a `stored` part. `start` and `n_rows` count items."""

    stored: RowGroups
    lines: Array
    numbers: Array
    # Its answers are all these items' lines of tags, whichever part they are stored in.
    export: Export
