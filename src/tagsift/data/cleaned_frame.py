"""The cleaned copy as a DataFrame, with no file written."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tagsift._arrays import Array, Matrix
from tagsift._labels import to_tag_lists
from tagsift.data.dataset import Dataset
from tagsift.data.folders.whole import LINE, FolderSource
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.table import TEXT, Table

# Codes such as 007, and whole numbers that a float would round, stay text.
_NUMBER = r"^(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?)?$"


def cleaned_frame(data: Dataset, kept: Matrix) -> pd.DataFrame:
    """The rows of `data` as they were read, whose tags are now `kept`.

    A pandas DataFrame keeps its index and types. Where the tags are in no column of the rows, they
    come as lists in a last column. Data that was no table gives the columns ``id`` and ``tags``.
    """
    source = data.source.joined if isinstance(data.source, FolderSource) else data.source
    if not isinstance(source, TableSource):
        return pd.DataFrame({"id": data.ids, "tags": to_tag_lists(kept, data.label_names)})
    changes, table = source.changes(data, kept), source.outline
    render, *others = source.files.values()
    content, are_apart = render(changes.edits), bool(others)
    if table.frame is not None:
        copies = np.ones(len(table), int)
        if source.table.can_copy_lines and not are_apart:
            edits = table.export.rewrite(changes.edits)
            copies[list(edits)] = list(map(len, edits.values()))
        lines = np.repeat(np.arange(len(table)), copies)
        frame = _edited(table.frame, lines, _read(render({})), _read(content))
    elif table.reopen is None or content.startswith(b"PAR1"):
        stored = _read(content)
        stored = stored.drop_columns([LINE] if LINE in stored.column_names else [])
        frame = stored.to_pandas()
        for title in {*source.table.columns} & {*frame.columns}:
            if pa.types.is_nested(stored[title].type):
                frame[title] = pd.Series(stored[title].to_pylist(), frame.index, object)
    else:
        is_untyped = bool(table.separator) or table.description.startswith("Excel")
        frame = _as_frame(table.reopen(content), list(source.table.columns), is_untyped)
        # Label Studio's tasks keep their answers apart from their columns.
        are_apart |= not source.table.columns.keys() <= set(frame.columns)
    if are_apart:
        # A header of column numbers is read as a row until the second file shows it to be none.
        frame = frame.tail(len(table))
        lists = dict(zip(data.row_numbers - 1, to_tag_lists(kept, data.label_names), strict=True))
        tags = pd.Series([lists.get(row) for row in range(len(frame))], frame.index, object)
        frame.insert(frame.shape[1], "tags", tags, allow_duplicates=True)
    return frame


def _read(parquet: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(parquet)).read()


def _as_frame(table: Table, tag_titles: list[str], is_untyped: bool) -> pd.DataFrame:
    """CSV files and workbooks are read as text, so their columns of numbers are converted."""
    columns = {}
    for column in table.select():
        values = column.values
        if is_untyped and values.type == TEXT and column.sample(1):
            cells = column.text()
            if pc.all(pc.match_substring_regex(cells, _NUMBER)).as_py():
                has_gaps_in_tags = column.title in tag_titles and column.is_in("").any()
                numbers = pd.to_numeric(cells.to_pandas().replace("", None))
                columns[column.title] = numbers.convert_dtypes() if has_gaps_in_tags else numbers
                continue
        is_list = column.is_list
        columns[column.title] = pd.Series(values.to_pylist()) if is_list else values.to_pandas()
    return pd.DataFrame(columns)


def _edited(frame: pd.DataFrame, lines: Array, before: pa.Table, after: pa.Table) -> pd.DataFrame:
    """The `lines` of `frame`, with the cells in which `after` differs from them in `before`.

    The two tables have the levels of the index that were read, and then the frame's columns.
    """
    result, n_levels = frame.take(lines), before.num_columns - frame.shape[1]
    for at, title in enumerate(after.column_names):
        if at >= before.num_columns:
            result[title] = after[title].to_pandas().array
            continue
        old, new = before.column(at).take(lines), after.column(at)
        if old.equals(new):
            continue
        pairs = enumerate(zip(old.to_pylist(), new.to_pylist(), strict=True))
        # NaN differs from itself, and its text does not.
        cells = {row: now for row, (was, now) in pairs if was != now and repr(was) != repr(now)}
        if cells and at >= n_levels:
            result.isetitem(at - n_levels, _with_cells(result.iloc[:, at - n_levels], cells).array)
        elif cells and title in frame.index.names:
            levels = result.index.to_frame(index=False)
            levels[title] = _with_cells(levels[title], cells).array
            result.index = levels.set_index(list(levels.columns)).index.set_names(frame.index.names)
    return result


def _with_cells(column: pd.Series, cells: dict[int, object]) -> pd.Series:
    """The column with other cells at some places, in its own type or the nearest that has gaps."""
    values, dtype = column.tolist(), column.dtype
    usual: object = next(
        (value for value in values if np.ndim(value) or isinstance(value, set)), []
    )
    for row, cell in cells.items():
        like = values[row] if isinstance(values[row], Iterable) else usual
        if isinstance(cell, list) and isinstance(like, np.ndarray):
            cell = np.array(
                cell, object if like.dtype.kind in "OU" or not like.size else like.dtype
            )
        elif isinstance(cell, list) and isinstance(like, tuple | set | frozenset):
            cell = type(like)(cell)
        values[row] = cell
    if isinstance(dtype, pd.CategoricalDtype):
        new = pd.Index([cell for cell in dict.fromkeys(cells.values()) if cell is not None])
        dtype = column.cat.add_categories(new.difference(dtype.categories)).dtype
    elif dtype.kind in "iub" and None in cells.values():
        dtype = column.convert_dtypes().dtype
    return pd.Series(values, dtype=dtype)
