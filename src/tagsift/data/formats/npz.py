"""NumPy's ``.npz``. A sparse matrix is kept as the parts that ``scipy.sparse.save_npz`` names."""

import io
import math
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.formats.files import InputFile
from tagsift.data.formats.stored import Stored, checked_sparse
from tagsift.data.formats.variables import VERSION_NAME, read_variables
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions

_PARTS = ("data", "indices", "indptr", "shape")


def read_npz(file: InputFile, options: ReadOptions) -> Dataset:
    with naming_damage(str(file), "a NumPy .npz file"):
        container = _Npz(file.content, str(file))
        stored = container.read()
    return read_variables(file, container, stored, "NumPy arrays", options, rows_first=True)


def pack_arrays(arrays: Mapping[str, Matrix]) -> dict[str, bytes]:
    """The members of an ``.npz`` that holds these dense or sparse arrays."""
    members: dict[str, bytes] = {}
    for name, values in arrays.items():
        if sparse.issparse(values):
            rows = sparse.csr_array(values)
            members |= pack_arrays({f"{name}_{part}": getattr(rows, part) for part in _PARTS})
        else:
            np.save(stream := io.BytesIO(), values, allow_pickle=False)
            members[f"{name}.npy"] = stream.getvalue()
    return members


class _Npz:
    def __init__(self, content: bytes, where: str) -> None:
        self._content, self._where = content, where

    def read(self) -> Stored:
        members = archives.read_zip(self._content, self._where)
        found = {
            name.removesuffix(".npy"): _read_array(content)
            for name, content in members.items()
            if name.endswith(".npy")
        }
        arrays = {name: values for name, values in found.items() if values is not None}
        stored: Stored = {}
        for name in [name for name in arrays if name.endswith("indptr")]:
            prefix = name.removesuffix("indptr")
            layout = arrays.pop(prefix + "format", np.array("csr")).astype(str).item()
            parts = [arrays.pop(prefix + part) for part in _PARTS]
            stored[prefix.rstrip("_.") or "data"] = self._read_sparse(layout, *parts)
        for name, values in arrays.items():
            if values.dtype.kind in "SU" or (values.ndim == 1 and values.dtype.kind in "iu"):
                stored[name] = [
                    item.decode(errors="replace") if isinstance(item, bytes) else str(item)
                    for item in values.ravel().tolist()
                ]
            elif values.ndim == 2 and values.dtype.kind in "biuf" and values.size:
                stored[name] = values
            elif values.ndim == 0 and name == VERSION_NAME:
                stored[name] = values.reshape(1, 1)
        n_matrices = sum(not isinstance(values, list) for values in stored.values())
        if n_matrices < 2 and (pickled := [name for name in found if found[name] is None]):
            raise InputError(
                f"{self._where}: {pickled[0]!r} is a pickled object, and opening one can run code. "
                "Save plain arrays, and a sparse X as X_data, X_indices, X_indptr and X_shape."
            )
        return stored

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        members = archives.read_zip(self._content, self._where)
        for name, values in changes.items():
            if not sparse.issparse(values):
                members |= pack_arrays({name: values})
                continue
            prefix = name + ("_" if f"{name}_indptr.npy" in members else ".")
            rows = sparse.csr_array(values)
            members |= pack_arrays({prefix + part: getattr(rows, part) for part in _PARTS})
            if prefix + "format.npy" in members:
                members |= pack_arrays({prefix + "format": b"csr"})
        archives.write_zip(copy := io.BytesIO(), members)
        return copy.getvalue()

    def _read_sparse(
        self, layout: str, values: Array, indices: Array, pointers: Array, shape: Array
    ) -> Matrix:
        n_rows, n_columns = map(int, shape)
        if values.dtype.kind not in "biuf" or {values.ndim, indices.ndim, pointers.ndim} != {1}:
            raise ValueError("a sparse matrix does not hold real numbers")
        if layout == "csc":
            return checked_sparse(values, indices, pointers, (n_rows, n_columns), self._where)
        return checked_sparse(values, indices, pointers, (n_columns, n_rows), self._where).T


def _read_array(content: bytes) -> Array | None:
    """None for pickled objects. `np.load` would allocate whatever size the header declares."""
    stream = io.BytesIO(content)
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.hasobject:
        return None
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell() or not dtype.itemsize:
        raise ValueError("an array is not of the size that it declares")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    values = values.astype(dtype.newbyteorder("="), copy=False)
    return values.reshape(shape, order="F" if is_fortran else "C")
