"""Spark's vectors, which it stores as a struct of type, size, indices and values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift.data import limits
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Table, Values, flatten, is_number

_SPARSE = 0


def adapt(table: Table, options: ReadOptions) -> None:
    for name in [title.removesuffix(".values") for title in table.columns]:
        fields = [f"{name}.{key}" for key in ("type", "size", "indices", "values")]
        if table.has(*fields) and is_number(table.columns[fields[0]]) and table[fields[3]].is_list:
            with naming_damage(where := f"{table.name}, column {name!r}", "Spark's vectors"):
                vectors = _vectors(where, *map(table.columns.get, fields))
            titles = [name if title in fields else title for title in table.columns]
            table.columns = {title: table.columns.get(title, vectors) for title in titles}


def _vectors(where: str, kinds: Values, sizes: Values, indices: Values, values: Values) -> Values:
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
    dense, starts = np.zeros(lengths.sum()), np.append(0, np.cumsum(lengths))
    dense[starts[lines] + offsets] = numbers.to_numpy()
    return pa.LargeListArray.from_arrays(starts, dense)
