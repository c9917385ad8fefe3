"""MAT-files of version 7.3, which are HDF5 files with every matrix transposed."""

import io
import math
from collections.abc import Iterator, Mapping
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.formats.stored import (
    Stored,
    cell_of,
    char_rows,
    checked_sparse,
    is_within,
    member_name,
)

# The work is bounded even if references lead in circles or to the same object many times.
_BYTES_PER_OBJECT = 8


class Hdf5Mat:
    def __init__(self, content: bytes, where: str) -> None:
        self._content, self._where = content, where
        self._unpacked_bytes = self._n_objects = 0

    def read(self) -> Stored:
        stored: Stored = {}
        with h5py.File(io.BytesIO(self._content), "r") as file:
            for name, node in self._children(file):
                stored |= self._read(node, name, depth=1)
        return stored

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        """The file, with these variables holding other values of the same shape."""
        copy = io.BytesIO(self._content)
        with h5py.File(copy, "r+") as file:
            for name, node in list(self._children(file)):
                self._replace(node, name, changes)
        return copy.getvalue()

    def _children(self, group: Any) -> Iterator[tuple[str, Any]]:
        for name in group:
            if not isinstance(group.get(name, getlink=True), h5py.HardLink):
                raise self._points_elsewhere(name)
            if not name.startswith("#"):
                yield name, group[name]

    def _members(self, node: Any, name: str) -> Iterator[tuple[str, Any]]:
        if isinstance(node, h5py.Group):
            for field, child in self._children(node):
                yield member_name(name, field), child
        else:
            for index, reference in enumerate(self._values(node).ravel()):
                yield member_name(name, index), node.file[reference]

    def _read(self, node: Any, name: str, depth: int) -> Stored:
        limits.check_nesting(depth, self._where)
        self._n_objects += 1
        if self._n_objects > len(self._content) // _BYTES_PER_OBJECT:
            raise ValueError("its references repeat without end")
        is_group = isinstance(node, h5py.Group)
        if is_group and "MATLAB_sparse" in node.attrs:
            return {name: self._read_sparse(node)}
        if is_group or _is_cell(node):
            members: Stored = {}
            for member, child in self._members(node, name):
                members |= self._read(child, member, depth + 1)
            return members if is_group else cell_of(name, members)
        is_text = _attribute(node, "MATLAB_class") == b"char"
        if "MATLAB_empty" in node.attrs:
            return {name: [""]} if is_text else {}
        if node.ndim != 2 or node.dtype.kind not in "biuf" or not node.size:
            return {}
        values = self._values(node).T
        return {name: char_rows(values) if is_text else values}

    def _read_sparse(self, group: Any) -> Matrix:
        parts = {name: self._values(node).ravel() for name, node in self._children(group)}
        # MATLAB leaves out the values and the rows of a matrix that is all zero.
        values, rows = parts.get("data", np.empty(0)), parts.get("ir", np.empty(0, int))
        shape = int(_attribute(group, "MATLAB_sparse")), len(parts["jc"]) - 1
        return checked_sparse(values, rows, parts["jc"], shape, self._where)

    def _values(self, dataset: Any) -> Array:
        if dataset.external or dataset.is_virtual:
            raise self._points_elsewhere(dataset.name)
        if dataset.dtype.kind not in "biuf" and not _is_cell(dataset):
            raise ValueError("a matrix does not hold real numbers")
        n_cells = max(math.prod(dataset.shape), math.prod(dataset.chunks or ()))
        self._unpacked_bytes += n_cells * dataset.dtype.itemsize
        limits.check_unpacked(self._unpacked_bytes, len(self._content), self._where)
        return dataset[()]

    def _points_elsewhere(self, name: str) -> InputError:
        return InputError(
            f"{self._where}: {name!r} is a link to other data, and links are not followed. "
            "Save the variables themselves in one file."
        )

    def _replace(self, node: Any, name: str, changes: Mapping[str, Matrix]) -> None:
        if name not in changes:
            if any(is_within(key, name) for key in changes):
                for member, child in list(self._members(node, name)):
                    self._replace(child, member, changes)
        elif sparse.issparse(changes[name]):
            values = sparse.csc_array(changes[name])
            values.sort_indices()
            is_logical = _attribute(node, "MATLAB_class") == b"logical"
            node["jc"][...] = values.indptr.reshape(node["jc"].shape)
            for part in {"data", "ir"} & set(node):
                del node[part]
            if values.nnz:
                node["data"] = values.data.astype(np.uint8 if is_logical else float)
                node["ir"] = values.indices.astype(np.uint64)
        else:
            node[...] = changes[name].T


def _attribute(node: Any, name: str) -> Any:
    """MATLAB's own are of a fixed size. Others lie in a heap, which is best left unread."""
    is_plain = name in node.attrs and node.attrs.get_id(name).dtype.kind in "Siu"
    return node.attrs[name] if is_plain else None


def _is_cell(dataset: Any) -> bool:
    return h5py.check_ref_dtype(dataset.dtype) is h5py.Reference
