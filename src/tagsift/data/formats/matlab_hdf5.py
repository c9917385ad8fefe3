"""MAT-files of version 7.3, which are HDF5 files with every matrix transposed."""

import io
import math
from collections.abc import Iterator, Mapping

import h5py
import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data.formats.stored import Container, Stored, char_rows, is_within

# The work is bounded even if references lead in circles or to the same object many times.
_BYTES_PER_OBJECT = 8


class Mat73(Container[h5py.HLObject]):
    description = "MATLAB 7.3"

    def read(self) -> Stored:
        with h5py.File(io.BytesIO(self._content), "r") as file:
            return self._flatten(self._members(file, ""))

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        self._unpacked_bytes = 0
        with h5py.File(copy := io.BytesIO(self._content), "r+") as file:
            for name, values in changes.items():
                _write(self._find(file, "", name), values)
        return copy.getvalue()

    def _find(self, node: h5py.HLObject, name: str, wanted: str) -> h5py.HLObject:
        while name != wanted:
            name, node = next(m for m in self._members(node, name) if is_within(wanted, m[0]))
        return node

    def _members(self, node: h5py.HLObject, name: str) -> Iterator[tuple[str, h5py.HLObject]]:
        if self._n_variables > len(self._content) // _BYTES_PER_OBJECT:
            raise ValueError("its references repeat without end")
        if isinstance(node, h5py.Group):
            for field in node:
                link = node.get(field, getlink=True)
                self._refuse_link(field, not isinstance(link, h5py.HardLink))
                if not field.startswith("#"):
                    yield f"{name}.{field}" if name else field, node[field]
        elif h5py.check_ref_dtype(node.dtype) is h5py.Reference:
            for number, reference in enumerate(self._read(node).ravel(), 1):
                yield f"{name}{{{number}}}", node.file[reference]

    def _value(self, node: h5py.HLObject) -> Matrix | None:
        if isinstance(node, h5py.Group):
            return self._read_sparse(node) if "MATLAB_sparse" in node.attrs else None
        is_text = _attribute(node, "MATLAB_class") == b"char"
        if "MATLAB_empty" in node.attrs:
            return [""] if is_text else None
        if node.ndim != 2 or node.dtype.kind not in "biuf" or not node.size:
            return None
        return char_rows(self._read(node).T) if is_text else self._read(node).T

    def _read_sparse(self, group: h5py.Group) -> Matrix:
        members = self._members(group, "")
        parts = {name: self._read(n).ravel() for name, n in members if n.dtype.kind in "biuf"}
        # MATLAB leaves out the values and the rows of a matrix that is all zero.
        values, rows = parts.get("data", np.empty(0)), parts.get("ir", np.empty(0, int))
        shape = int(_attribute(group, "MATLAB_sparse")), len(parts["jc"]) - 1
        return self._sparse(values, rows, parts["jc"], shape)

    def _read(self, dataset: h5py.Dataset) -> Array:
        self._refuse_link(dataset.name, dataset.external or dataset.is_virtual)
        n_cells = max(math.prod(dataset.shape), math.prod(dataset.chunks or ()))
        self._will_unpack(n_cells * dataset.dtype.itemsize)
        return dataset[()]

    def _refuse_link(self, name: str, is_link: bool) -> None:
        if is_link:
            raise InputError(
                f"{self._where}: {name!r} is a link to other data, and links are not followed. "
                "Save the variables themselves in one file."
            )


def _write(node: h5py.HLObject, values: Matrix) -> None:
    if not sparse.issparse(values):
        node[...] = values.T
        return
    values = sparse.csc_array(values).sorted_indices()
    node["jc"][...] = values.indptr.reshape(node["jc"].shape)
    for part in {"data", "ir"} & set(node):
        del node[part]
    if values.nnz:
        is_logical = _attribute(node, "MATLAB_class") == b"logical"
        node["data"] = values.data.astype(np.uint8 if is_logical else float)
        node["ir"] = values.indices.astype(np.uint64)


def _attribute(node: h5py.HLObject, name: str) -> bytes | int:
    """MATLAB's own are of a fixed size. Others lie in a heap, which is best left unread."""
    is_plain = name in node.attrs and node.attrs.get_id(name).dtype.kind in "Siu"
    return node.attrs[name] if is_plain else b""
