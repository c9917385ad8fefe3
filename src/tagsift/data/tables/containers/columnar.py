"""Parquet files and DataFrames, whose columns come with types."""

import io
import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tagsift.data import limits
from tagsift.data.messages import naming_damage
from tagsift.data.tables import names
from tagsift.data.tables.table import TEXT, Edits, Table, Values, arrow_of, text_of, unique_names

# A column's index in the table, then the index of each field that leads to it in nested structs.
_Path = tuple[int, ...]
_CODECS = {"SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4"}


def open_parquet(source: Path | pa.NativeFile) -> pq.ParquetFile:
    """In nanoseconds, which pyarrow would use, Spark's INT96 dates wrap around after 2262."""
    return pq.ParquetFile(source, coerce_int96_timestamp_unit="us")


def read_parquet(content: bytes, name: str) -> Table:
    with naming_damage(name, "Parquet"):
        file = open_parquet(pa.BufferReader(content))
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        # A run of equal values is stored as one, so the declared sizes alone would not do.
        unpacked = sum(chunk.total_uncompressed_size + chunk.num_values for chunk in chunks)
        limits.check_unpacked(unpacked, len(content), name)
        limits.check_memory(8 * sum(chunk.num_values for chunk in chunks), name)
        stored = file.read().combine_chunks()
        stored.validate(full=True)
        return arrow_table(stored, name, "Parquet", writer_options(file.metadata))


def writer_options(metadata: pq.FileMetaData) -> dict[str, object]:
    """What makes pyarrow write a file as this one was written."""
    has_values = metadata.num_row_groups and metadata.num_columns
    codec = metadata.row_group(0).column(0).compression if has_values else None
    leaves = map(metadata.schema.column, range(metadata.num_columns))
    types = {(leaf.physical_type, leaf.logical_type.type) for leaf in leaves}
    times = {stored for stored, logical in types if stored == "INT96" or logical == "TIMESTAMP"}
    return {
        "compression": codec if codec in _CODECS else "NONE",
        "use_deprecated_int96_timestamps": times == {"INT96"},
    }


def read_frame(frame: Any) -> Table:
    """A pandas or Polars frame, a Hugging Face Dataset, or any other table of Arrow's."""
    if isinstance(frame, pd.DataFrame):
        table = arrow_table(_pandas_table(frame), "The DataFrame", "DataFrame", {})
        return replace(table, frame=frame.copy())
    if hasattr(frame, "with_format"):
        # Its own table still has the rows that `filter` and `select` left out.
        stored = frame.with_format("arrow")[:]
    elif hasattr(frame, "to_arrow"):
        stored = frame.to_arrow()
    elif hasattr(frame, "__arrow_c_stream__"):
        stored = pa.table(frame)
    else:
        stored = _pandas_table(frame.to_pandas())
    return arrow_table(stored, "The DataFrame", "DataFrame", {})


def _pandas_table(frame: pd.DataFrame) -> pa.Table:
    """The index is a column too, unless it is of numbers and has no name."""
    index = frame.index
    series = {}
    if any(index.names) or not pd.api.types.is_integer_dtype(index):
        for level, title in enumerate(index.names):
            if title not in frame.columns or title is None:
                series[str(title or f"__index_level_{level}__")] = index.get_level_values(level)
    titles = unique_names([*series, *map(str, frame.columns)])
    values = [*series.values(), *(frame.iloc[:, at] for at in range(frame.shape[1]))]
    return pa.table([_from_pandas(column) for column in values], names=titles)


def _from_pandas(values: pd.Series | pd.Index) -> Values:
    # Its cells may be of several types, or of one that the cleaned copy could not hold.
    with suppress(OverflowError, TypeError, ValueError, pa.ArrowException):
        # As a struct, objects with different keys would have a field in every row for each key.
        shapes = {frozenset(value) for value in values[:100] if isinstance(value, dict)}
        is_mapping = len(shapes) > (1 if str(values.name) in names.ANY_TAGS else 20)
        if not (is_mapping or any(isinstance(value, set | frozenset) for value in values[:100])):
            array = pa.array(values, from_pandas=True)
            if not pa.types.is_primitive(array.type):
                pq.write_table(pa.table({"trial": array[:1]}), pa.MockOutputStream())
            return array
    return arrow_of([_plain(value) for value in values])


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [item.item() if isinstance(item, np.generic) else item for item in value]
    return None if pd.isna(value) is True else value


def arrow_table(stored: pa.Table, name: str, description: str, writing: dict[str, object]) -> Table:
    """The columns of an Arrow table, which is written back as Parquet with these options."""
    leaves: list[tuple[str, _Path, Values]] = []

    def collect(array: pa.Array, title: str, path: _Path) -> None:
        limits.check_nesting(len(path), f"{name}, column {title[:40]!r}")
        if not pa.types.is_struct(array.type):
            leaves.append((title.strip() or f"Unnamed: {path[0]}", path, _usual(array)))
        else:
            for at, child in enumerate(array.flatten()):
                collect(child, f"{title}.{array.type.field(at).name}", (*path, at))

    for at, title in enumerate(stored.column_names):
        collect(_whole(stored.column(at)), title, (at,))
    named = dict(zip(unique_names(leaf[0] for leaf in leaves), leaves, strict=True))
    return Table(
        name,
        description,
        {title: leaf[2] for title, leaf in named.items()},
        partial(_render, stored, {title: leaf[1] for title, leaf in named.items()}, writing),
        range(1, stored.num_rows + 1),
        suffix=".parquet",
        can_copy_lines=True,
        metadata=stored.schema.metadata or {},
    )


def _whole(chunks: pa.ChunkedArray) -> Values:
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()


def _usual(array: pa.Array) -> Values:
    """The same values in one of the few types that `Values` have."""
    kind, types = array.type, pa.types
    if isinstance(array, pa.ExtensionArray) and hasattr(kind, "shape"):
        return _usual(array.storage)
    if types.is_dictionary(kind):
        return _usual(array.dictionary_decode())
    if types.is_floating(kind):
        array = array.cast(pa.float32()) if types.is_float16(kind) else array
        return pc.if_else(gaps, None, array) if (gaps := pc.is_nan(array)).true_count else array
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_timestamp(kind):
        return array
    if types.is_date(kind):
        return array.cast(pa.timestamp("ms"), safe=False)
    if types.is_duration(kind):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(array.cast(pa.int64()).cast(pa.float64(), safe=False), float(per_second))
    if types.is_list_view(kind) or types.is_large_list_view(kind):
        return _usual(pa.array(array.to_pylist(), pa.large_list(kind.value_type)))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        item = kind.value_type
        if types.is_integer(item) or types.is_floating(item):
            return array.cast(pa.large_list(item))
        if not types.is_nested(item):
            return array.cast(pa.large_list(TEXT))
    try:
        return array.cast(TEXT)
    except pa.ArrowException:
        if types.is_binary(kind) or types.is_large_binary(kind):
            return pa.nulls(len(array), TEXT)  # A picture or a sound: nothing that can be read.
        return pa.array(map(text_of, array.to_pylist()), TEXT)


def _render(
    stored: pa.Table, paths: dict[str, _Path], writing: dict[str, object], edits: Edits
) -> bytes:
    copies = np.ones(stored.num_rows, dtype=int)
    copies[list(edits)] = list(map(len, edits.values()))
    if (copies != 1).any():
        stored = stored.take(np.repeat(np.arange(len(copies)), copies))
    starts = np.cumsum(copies) - copies
    by_column: dict[str, dict[int, object]] = {}
    for line, versions in edits.items():
        for row, values in enumerate(versions, start=starts[line]):
            for title, value in values.items():
                by_column.setdefault(title, {})[row] = value
    for title, cells in by_column.items():
        if title not in paths:
            stored = stored.append_column(title, pa.array(map(cells.get, range(len(stored)))))
            continue
        at, *inner = paths[title]
        array = _edited(_whole(stored.column(at)), inner, cells)
        field = stored.field(at).with_type(array.type)
        field = field.with_nullable(field.nullable or array.null_count > 0)
        stored = stored.set_column(at, field, array)
    content = io.BytesIO()
    pq.write_table(stored, content, **writing)
    return content.getvalue()


def _edited(array: pa.Array, path: list[int], cells: dict[int, object]) -> Values:
    if path:
        children, fields = array.flatten(), list(array.type)
        child = children[path[0]] = _edited(children[path[0]], path[1:], cells)
        fields[path[0]] = fields[path[0]].with_type(child.type)
        absent = array.is_null().to_numpy(zero_copy_only=False)
        absent[list(cells)] = False
        return pa.StructArray.from_arrays(children, fields=fields, mask=pa.array(absent))
    rows = np.arange(len(array))
    rows[list(cells)] = len(array) + np.arange(len(cells))
    values = list(cells.values())
    if pa.types.is_nested(array.type) or not any(value is not None for value in values):
        nested = [json.loads(v) if v and isinstance(v, str) else v for v in values]
        with suppress(pa.ArrowException, ValueError):
            return pa.concat_arrays([array, pa.array(nested, array.type)]).take(rows)
    column = _usual(array)
    if not pa.types.is_large_list(column.type) and any(isinstance(value, str) for value in values):
        # A column of single numbers holds an emptied cell as null, and two tags only as text.
        values = [text_of(value) or ("" if column.type == TEXT else None) for value in values]
        column = column.cast(TEXT)
    edited = pa.concat_arrays([column, pa.array(values, column.type)]).take(rows)
    try:
        if pa.types.is_dictionary(array.type):
            return edited.cast(array.type.value_type).dictionary_encode()
        return edited.cast(array.type)
    except pa.ArrowException:
        return edited
