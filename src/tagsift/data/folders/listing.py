"""Which files of a folder hold its rows, in what order, and with what columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.folders.parts import Part, PartFile
from tagsift.data.messages import naming_damage, no_such_file, quoted
from tagsift.data.tables.containers.columnar import open_parquet, writer_options
from tagsift.data.tables.vocabulary import natural_order

# Row groups are joined into a part up to these sizes. One that is larger is a part by itself.
_PART_BYTES, _PART_ROWS = 32 * 2**20, 100_000
_SUFFIXES, _SIGNATURE = (".parquet", ".pq", ".parq"), b"PAR1"
# These keep deleted and superseded files beside the current ones.
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PANDAS_INDEX = "__*index*__"


@dataclass(frozen=True)
class Folder:
    """`files` includes those with no rows; `parts` does not."""

    path: Path
    files: list[PartFile]
    parts: list[Part]
    notes: list[str]

    @property
    def n_rows(self) -> int:
        return sum(part.n_rows for part in self.parts)

    @property
    def paths(self) -> list[Path]:
        return [self.path, *(file.path for file in self.files)]


def list_folder(path: Path, ignore: Sequence[str] = ()) -> Folder:
    """Read the files' footers. Columns to `ignore` need not agree. One file is a folder of one."""
    found, others = _find_files(path)
    root = path if path.is_dir() else path.parent
    footers = [_read_footer(file, root) for file in track(found, "Listing the files")]
    filled = [file for file, sizes in footers if any(n_rows for n_rows, _ in sizes)]
    if not filled:
        raise InputError(f"{path} has no rows of data. Check that it was written whole.")
    schema = _common_schema(filled, ignore)
    parts: list[Part] = []
    for file, sizes in footers:
        start_in_file = 0
        for groups in _runs(sizes):
            n_rows, n_bytes = map(sum, zip(*sizes[groups.start : groups.stop], strict=True))
            limits.check_unpacked(n_bytes // 4, file.n_bytes, str(file.path))
            start = parts[-1].start + parts[-1].n_rows if parts else 0
            if n_rows:
                parts.append(Part(file, schema, groups, n_rows, n_bytes, start, start_in_file))
            start_in_file += n_rows
    notes = [f"Parquet files: {len(found):,}, whose rows are numbered in the order of their names."]
    if others:
        notes.append(f"Left out as not Parquet: {quoted(file.name for file in others)}.")
    return Folder(path, [file for file, _ in footers], parts, notes if path.is_dir() else [])


def refuse_writing_inside(output: Path, source: Path) -> None:
    """Parquet files that are written there would be read as data the next time."""
    if source.is_dir() and output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output} is in the folder of the data. Choose another --out.")


def is_parquet(path: Path) -> bool:
    """Hive gives its files no suffix."""
    with path.open("rb") as stream:
        return path.suffix.lower() in _SUFFIXES or stream.read(len(_SIGNATURE)) == _SIGNATURE


def visible_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Spark and Dask start the names of their own files, such as _SUCCESS, with _ or a dot."""
    if folder.resolve() in above:
        raise InputError(f"{folder} links to a folder that holds it. Remove the link.")
    for entry in sorted(folder.iterdir(), key=lambda entry: natural_order(entry.name)):
        if entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name):
            continue
        if entry.is_dir():
            yield from visible_files(entry, (*above, folder.resolve()))
        elif entry.is_file():
            yield entry
        else:
            raise InputError(f"{entry} is a broken link, a pipe or a device. Remove it.")


def _find_files(path: Path) -> tuple[list[Path], list[Path]]:
    if not path.is_dir():
        if not path.is_file():
            raise no_such_file(path)
        if not is_parquet(path):
            raise InputError(
                f"{path}: --scheduler reads Parquet only, as a folder or as one file. "
                "Save the data so, or leave --scheduler out."
            )
        return [path], []
    for log, kind in _TABLE_LOGS.items():
        if any(path.glob(log)):
            raise InputError(
                f"{path} is a table of {kind}, whose files may hold deleted rows. "
                "Export it as plain Parquet files."
            )
    wanted = {file: is_parquet(file) for file in visible_files(path)}
    if not any(wanted.values()):
        raise InputError(f"{path} is a folder with no Parquet file. Name one file in it.")
    return [file for file in wanted if wanted[file]], [file for file in wanted if not wanted[file]]


def _read_footer(path: Path, root: Path) -> tuple[PartFile, list[tuple[int, int]]]:
    """The file, and the rows and bytes of each of its row groups."""
    with naming_damage(str(path), "Parquet"), open_parquet(path) as stored:
        metadata, schema = stored.metadata, stored.schema_arrow
        sizes = [_size(metadata.row_group(at)) for at in range(metadata.num_row_groups)]
    if len(set(schema.names)) < len(schema.names):
        raise InputError(f"{path} has two columns of one name. Rename one.")
    name = path.relative_to(root)
    pairs = (level.split("=", 1) for level in name.parent.parts if "=" in level)
    partitions = {unquote(k): None if v == _NO_PARTITION else unquote(v) for k, v in pairs}
    size = path.stat().st_size
    return PartFile(
        path.absolute(), name, size, schema, writer_options(metadata), partitions
    ), sizes


def _size(group: Any) -> tuple[int, int]:
    chunks = map(group.column, range(group.num_columns))
    # A run of equal values is stored as one, so the declared sizes alone would not do.
    return group.num_rows, sum(max(c.total_uncompressed_size, 4 * c.num_values) for c in chunks)


def _runs(sizes: list[tuple[int, int]]) -> list[range]:
    starts, rows_so_far, bytes_so_far = [], _PART_ROWS + 1, 0
    for at, (n_rows, n_bytes) in enumerate(sizes):
        rows_so_far, bytes_so_far = rows_so_far + n_rows, bytes_so_far + n_bytes
        if rows_so_far > _PART_ROWS or bytes_so_far > _PART_BYTES:
            starts.append(at)
            rows_so_far, bytes_so_far = n_rows, n_bytes
    return [range(*ends) for ends in pairwise([*starts, len(sizes)])]


def _common_schema(files: list[PartFile], ignore: Sequence[str]) -> Any:
    """Columns are matched by name, and take the narrowest type that holds every file's."""
    holders: dict[str, dict[Any, PartFile]] = {}
    for file in files:
        own = dict(zip(file.schema.names, file.schema.types, strict=True))
        for name in [*own, *file.partitions]:
            holders.setdefault(name, {}).setdefault(own.get(name, pa.string()), file)
    columns = [{*file.schema.names, *file.partitions} for file in files]
    patterns = [_PANDAS_INDEX, *(p.strip().casefold() for n in ignore for p in (n, *n.split(",")))]
    fields = []
    for name, kinds in holders.items():
        is_optional = any(fnmatchcase(name.casefold(), pattern) for pattern in patterns)
        lacking = next(
            (f for f, held in zip(files, columns, strict=True) if name not in held), None
        )
        if lacking and not is_optional:
            holder, *_ = kinds.values()
            raise InputError(
                f"{lacking.path} lacks the column {name!r}, which {holder.name} has. "
                f"Give all files the same columns, or use --ignore {name!r}."
            )
        fields.append(pa.field(name, _common_type(name, kinds, is_optional)))
    return pa.schema(fields)


def _common_type(name: str, kinds: dict[Any, PartFile], is_optional: bool) -> Any:
    (common, first), *others = kinds.items()
    for kind, file in others:
        plain = [k.value_type if pa.types.is_dictionary(k) else k for k in (common, kind)]
        try:
            schemas = [pa.schema({name: k}) for k in plain]
            common = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        except pa.ArrowException:
            if is_optional and not any(map(pa.types.is_nested, kinds)):
                return pa.string()
            raise InputError(
                f"{file.path}: the column {name!r} holds {kind}, but in {first.name} it holds "
                f"{common}. Write all the files with one schema."
            ) from None
    return common
