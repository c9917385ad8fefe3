"""NumPy's ``.npz``. A sparse matrix is kept as the parts that ``scipy.sparse.save_npz`` names."""

import io
import math
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.formats.stored import VERSION_NAME, Container, Stored

_PARTS = ("data", "indices", "indptr", "shape")


class Npz(Container[Array]):
    description = "NumPy arrays"

    def read(self) -> Stored:
        members = archives.read_zip(self._content, self._where).items()
        arrays: Stored = {n[:-4]: _read_array(c) for n, c in members if n.endswith(".npy")}
        stored: Stored = {}
        for prefix in [name.removesuffix("indptr") for name in arrays if name.endswith("indptr")]:
            is_csc = arrays.pop(prefix + "format", np.array("csr")).astype(str) == "csc"
            values, indices, pointers, shape = (arrays.pop(prefix + part) for part in _PARTS)
            # The parts of a CSR matrix are those of its transpose as CSC.
            shape = tuple(map(int, shape if is_csc else shape[::-1]))
            matrix = self._sparse(values, indices, pointers, shape)
            stored[prefix.rstrip("_.") or "data"] = matrix if is_csc else matrix.T
        if VERSION_NAME in arrays:
            arrays[VERSION_NAME] = np.atleast_2d(arrays[VERSION_NAME])
        stored |= self._flatten((name, v) for name, v in arrays.items() if v is not None)
        n_matrices = sum(not isinstance(values, list) for values in stored.values())
        if n_matrices < 2 and (pickled := [name for name in arrays if arrays[name] is None]):
            raise InputError(
                f"{self._where}: {pickled[0]!r} is a pickled object, and opening one can run code. "
                "Save plain arrays, and a sparse X as X_data, X_indices, X_indptr and X_shape."
            )
        return stored

    def _value(self, node: Array) -> Matrix | None:
        if node.dtype.kind in "SU" or (node.ndim == 1 and node.dtype.kind in "iu"):
            items = node.ravel().tolist()
            return [i.decode(errors="replace") if isinstance(i, bytes) else str(i) for i in items]
        return node if node.ndim == 2 and node.dtype.kind in "biuf" and node.size else None

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        members = archives.read_zip(self._content, self._where)
        for name, values in changes.items():
            joint = "." if f"{name}.indptr.npy" in members else "_"
            members |= pack_arrays({name: values}, joint)
            if f"{name}{joint}format.npy" in members:
                members |= pack_arrays({f"{name}{joint}format": b"csr"})
        return archives.pack_zip(members)


def pack_arrays(arrays: Mapping[str, Matrix], joint: str = "_") -> dict[str, bytes]:
    """The members of an ``.npz`` that holds these dense or sparse arrays."""
    members: dict[str, bytes] = {}
    for name, values in arrays.items():
        if sparse.issparse(values):
            rows = sparse.csr_array(values)
            members |= pack_arrays({name + joint + part: getattr(rows, part) for part in _PARTS})
        else:
            np.save(stream := io.BytesIO(), values, allow_pickle=False)
            members[f"{name}.npy"] = stream.getvalue()
    return members


def _read_array(content: bytes) -> Array | None:
    """None for pickled objects. `np.load` would allocate whatever size the header declares."""
    npy, stream = np.lib.format, io.BytesIO(content)
    is_first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        return None
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell() or not dtype.itemsize:
        raise ValueError("an array is not of the size that it declares")
    return np.load(io.BytesIO(content)).astype(dtype.newbyteorder("="), copy=False)
