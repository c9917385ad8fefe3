"""Which files of a folder hold its rows, in what order, and with what columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.folders.parts import PartFile, RowGroups
from tagsift.data.messages import naming_damage, no_such_file, quoted
from tagsift.data.tables.containers.columnar import open_parquet, writer_options
from tagsift.data.tables.tag_index import natural_order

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
    parts: list[RowGroups]
    notes: list[str]

    @property
    def n_rows(self) -> int:
        return sum(part.n_rows for part in self.parts)

    @property
    def n_bytes(self) -> int:
        return sum(part.n_bytes for part in self.parts)

    @property
    def paths(self) -> list[Path]:
        return [self.path, *(file.path for file in self.files)]


def list_folder(path: Path, ignore: Sequence[str] = ()) -> Folder:
    """Read the files' footers. Columns to `ignore` need not agree. One file is a folder of one."""
    found, others = _find_files(path)
    root = path if path.is_dir() else path.parent
    footers = [_read_footer(file, root) for file in track(found, "Listing the files")]
    if not (filled := [file for file, runs in footers if runs]):
        raise InputError(f"{path} has no rows of data. Check that it was written whole.")
    schema, parts, start = _common_schema(filled, ignore), [], 0
    for file, runs in footers:
        file_start = start
        for groups, n_rows, n_bytes in runs:
            limits.check_unpacked(n_bytes // 4, file.n_bytes, str(file.path))
            parts.append(
                RowGroups(file, schema, groups, n_rows, n_bytes, start, start - file_start)
            )
            start += n_rows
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


def _visible_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Spark and Dask start the names of their own files, such as _SUCCESS, with _ or a dot."""
    if folder.resolve() in above:
        raise InputError(f"{folder} links to a folder that holds it. Remove the link.")
    for entry in sorted(folder.iterdir(), key=lambda entry: natural_order(entry.name)):
        if entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name):
            continue
        if entry.is_dir():
            yield from _visible_files(entry, (*above, folder.resolve()))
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
    wanted = {file: is_parquet(file) for file in _visible_files(path)}
    if not any(wanted.values()):
        raise InputError(f"{path} is a folder with no Parquet file. Name one file in it.")
    return [file for file in wanted if wanted[file]], [file for file in wanted if not wanted[file]]


def _read_footer(path: Path, root: Path) -> tuple[PartFile, list[tuple[list[int], int, int]]]:
    with naming_damage(str(path), "Parquet"), open_parquet(path) as stored:
        schema, writing = stored.schema_arrow, writer_options(stored.metadata)
        runs = [run for run in _runs(stored.metadata) if run[1]]
    if len(set(schema.names)) < len(schema.names):
        raise InputError(f"{path} has two columns of one name. Rename one.")
    name = path.relative_to(root)
    pairs = (level.split("=", 1) for level in name.parent.parts if "=" in level)
    partitions = {unquote(k): None if v == _NO_PARTITION else unquote(v) for k, v in pairs}
    return PartFile(path.absolute(), name, path.stat().st_size, schema, writing, partitions), runs


def _runs(metadata: pq.FileMetaData) -> Iterator[tuple[list[int], int, int]]:
    """The row groups of each part of a file, with their rows and bytes."""
    groups, n_rows, n_bytes = list[int](), 0, 0
    for at, group in enumerate(map(metadata.row_group, range(metadata.num_row_groups))):
        chunks = map(group.column, range(group.num_columns))
        # A run of equal values is stored as one, so the declared sizes alone would not do.
        size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
        if n_rows + group.num_rows > _PART_ROWS or n_bytes + size > _PART_BYTES:
            yield groups, n_rows, n_bytes
            groups, n_rows, n_bytes = [], 0, 0
        groups, n_rows, n_bytes = [*groups, at], n_rows + group.num_rows, n_bytes + size
    yield groups, n_rows, n_bytes


def _common_schema(files: list[PartFile], ignore: Sequence[str]) -> pa.Schema:
    """Columns are matched by name, and take the narrowest type that holds every file's."""
    types = [dict(zip(file.schema.names, file.schema.types, strict=True)) for file in files]
    for file, own in zip(files, types, strict=True):
        own |= {name: pa.string() for name in file.partitions if name not in own}
    patterns = [_PANDAS_INDEX, *(p.strip().casefold() for n in ignore for p in (n, *n.split(",")))]
    fields = {}
    for name in {name: None for own in types for name in own}:
        is_optional = any(fnmatchcase(name.casefold(), pattern) for pattern in patterns)
        holders: dict[pa.DataType | None, PartFile] = {}
        for file, own in zip(files, types, strict=True):
            holders.setdefault(own.get(name), file)
        if (lacking := holders.pop(None, None)) and not is_optional:
            holder, *_ = holders.values()
            raise InputError(
                f"{lacking.path} lacks the column {name!r}, which {holder.name} has. "
                f"Give all files the same columns, or use --ignore {name!r}."
            )
        fields[name] = _common_type(name, holders, is_optional)
    return pa.schema(fields)


def _common_type(name: str, kinds: dict[pa.DataType, PartFile], is_optional: bool) -> pa.DataType:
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
