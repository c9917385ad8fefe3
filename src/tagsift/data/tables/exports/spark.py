"""Spark's vectors, which it stores as a struct of type, size, indices and values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift.data import limits
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Column, Table, flatten, is_list, is_number, lists_by_line

_FIELDS = ("type", "size", "indices", "values")
_SPARSE = 0


def adapt(table: Table, options: ReadOptions) -> None:
    for name in [title.removesuffix(".values") for title in table.columns]:
        kinds, sizes, indices, values = (table.columns.get(f"{name}.{key}") for key in _FIELDS)
        if kinds is None or sizes is None or indices is None or values is None:
            continue
        if is_number(kinds) and is_list(values) and name not in table.columns:
            where = f"{table.name}, column {name!r}"
            with naming_damage(where, "Spark's vectors"):
                vectors = _vectors(kinds, sizes, indices, values, where)
            fields = {f"{name}.{key}" for key in _FIELDS}
            titles = [name if title in fields else title for title in table.columns]
            table.columns = {title: table.columns.get(title, vectors) for title in titles}


def _vectors(kinds: Column, sizes: Column, indices: Column, values: Column, where: str) -> Column:
    is_sparse = pc.equal(kinds, _SPARSE).fill_null(False)
    if not is_sparse.true_count:
        return values
    lengths = pc.if_else(is_sparse, sizes, pc.list_value_length(values)).fill_null(0).to_numpy()
    limits.check_memory(24 * int(lengths.sum()), where)
    lines, numbers = flatten(values)
    offsets = np.arange(len(lines)) - np.searchsorted(lines, lines)
    offsets[is_sparse.to_numpy(zero_copy_only=False)[lines]] = pc.list_flatten(indices).to_numpy()
    if ((offsets < 0) | (offsets >= lengths[lines])).any():
        raise ValueError("an index is past its vector's size")
    dense = np.zeros(lengths.sum())
    dense[(np.cumsum(lengths) - lengths)[lines] + offsets] = numbers.to_numpy()
    return lists_by_line(np.repeat(np.arange(len(kinds)), lengths), pa.array(dense), len(kinds))
