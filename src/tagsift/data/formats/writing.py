"""Writes a data set with both its candidates and its truth, so that `load` reads it back."""

import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import savemat

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._labels import to_tag_lists
from tagsift._spreadsheets import guard
from tagsift.data import archives, limits
from tagsift.data.dataset import Dataset
from tagsift.data.formats.npz import pack_arrays
from tagsift.data.formats.stored import VERSION, VERSION_NAME

_LARGEST_MAT_VARIABLE = 2**31


def writer_for(path: Path) -> Callable[[Dataset], bytes]:
    """What turns a data set into the content of `path`, chosen by its suffix."""
    writers: dict[str, Callable[[Dataset], bytes]] = {
        ".npz": _npz,
        ".mat": _mat,
        ".csv": partial(_delimited, separator=","),
        ".tsv": partial(_delimited, separator="\t"),
        ".parquet": lambda data: _table(data).to_parquet(index=False),
    }
    suffix = archives.format_suffix(path)
    if suffix not in writers:
        fault = "has no place for truth beside the candidates"
        fault = fault if suffix in (".arff", ".svm", ".txt") else "is not one that can be written"
        raise InputError(f"{path}: this format {fault}. End --out with {', '.join(writers)}.")
    return writers[suffix]


def _row_names(data: Dataset) -> dict[str, Array]:
    """The ids, unless they only count the rows."""
    only_count = data.ids == [str(number) for number in range(1, len(data.ids) + 1)]
    return {} if only_count else {"ids": np.array(data.ids)}


def _npz(data: Dataset) -> bytes:
    arrays = {"X": data.X, "candidates": data.candidates}
    arrays |= {} if data.truth is None else {"truth": data.truth}
    arrays |= {"label_names": np.array(data.label_names), VERSION_NAME: VERSION}
    return archives.pack_zip(pack_arrays(arrays | _row_names(data)))


def _mat(data: Dataset) -> bytes:
    """The names and shapes that the published MATLAB code for these methods expects."""
    matrices = {"data": data.X, "partial_labels": data.candidates.T}
    matrices |= {} if data.truth is None else {"target": data.truth.T}
    sizes = [(12 if sparse.issparse(matrix) else 8) * matrix.size for matrix in matrices.values()]
    if max(sizes) >= _LARGEST_MAT_VARIABLE:
        raise InputError("The data is too large for a MATLAB file. End --out with .npz.")
    variables = {name: matrix.astype(float) for name, matrix in matrices.items()}
    variables |= {"label_names": np.array(data.label_names, object), VERSION_NAME: VERSION}
    content = io.BytesIO()
    compress = sum(sizes) < limits.ALWAYS_UNPACKED_BYTES // 2
    savemat(content, variables | _row_names(data), do_compression=compress, oned_as="column")
    # SciPy puts the time in the header, and the same seed should give the same file.
    return b"MATLAB 5.0 MAT-file, written by tagsift".ljust(116) + content.getvalue()[116:]


def _table(data: Dataset) -> pd.DataFrame:
    if data.records is not None:
        table = data.records.reset_index(drop=True)
    elif sparse.issparse(data.X):
        raise InputError("Sparse features would swell in a table. End --out with .npz or .mat.")
    else:
        numbered = [f"x{number}" for number in range(1, data.X.shape[1] + 1)]
        table = pd.DataFrame(data.X, columns=data.feature_layout.get("names", numbered))
    matrices = {"tags": data.candidates} | ({} if data.truth is None else {"truth": data.truth})
    tags = {name: to_tag_lists(matrix, data.label_names) for name, matrix in matrices.items()}
    own = {"id": data.ids, **tags}
    table = table.rename(columns=lambda name: f"{name}_feature" if name.lower() in own else name)
    return pd.concat([pd.DataFrame(own), table], axis=1)[["id", *table.columns, *tags]]


def _delimited(data: Dataset, separator: str) -> bytes:
    table = _table(data)
    for name in table.select_dtypes(exclude=["number", "datetime"]):
        table[name] = table[name].map(_as_text)
    table = table.rename(columns=guard)
    return table.to_csv(sep=separator, index=False, lineterminator="\r\n").encode()


def _as_text(cell: object) -> str:
    if isinstance(cell, list | np.ndarray):
        return json.dumps(cell if isinstance(cell, list) else cell.tolist(), ensure_ascii=False)
    return guard(cell) if isinstance(cell, str) else ""
