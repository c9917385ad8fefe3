"""MAT-files of versions 4 to 7. From 5 on they are a tree of tagged elements.

SciPy's reader trusts the sizes and type codes in that tree, so a damaged file can crash the
process, and its writer cannot put back every kind of variable. Here each size is checked against
the bytes present, and a copy changes one element and leaves the rest as they are.
"""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.io import loadmat, savemat

from tagsift._arrays import Array, Matrix
from tagsift.data import limits
from tagsift.data.formats.stored import Container, Stored, char_rows, is_within

_HEADER_BYTES = 128
_UINT8, _INT32, _UINT32, _DOUBLE, _MATRIX, _COMPRESSED, _UTF8 = 2, 5, 6, 9, 14, 15, 16
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8"}
_TYPES |= {13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_CELL, _STRUCT, _CHAR, _SPARSE, _NUMERIC, _OBJECT = 1, 2, 4, 5, range(6, 16), 17
_COMPLEX, _LOGICAL = 0x800, 0x200


class Mat4(Container[Matrix]):
    """A plain list of matrices, which SciPy reads in Python and writes back whole."""

    description = "MATLAB 4"

    def read(self) -> Stored:
        with warnings.catch_warnings(action="error"):
            return self._flatten(loadmat(io.BytesIO(self._content), spmatrix=False).items())

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        variables = loadmat(io.BytesIO(self._content), spmatrix=False) | dict(changes)
        savemat(copy := io.BytesIO(), variables, format="4")
        return copy.getvalue()

    def _value(self, node: Matrix) -> Matrix | None:
        if sparse.issparse(node):
            limits.check_feature_count(max(node.shape), self._where)
        if node.dtype.kind == "U":
            return np.char.rstrip(node).tolist()
        is_matrix = node.dtype.kind in "iuf" and 0 not in node.shape
        return node.astype(node.dtype.newbyteorder("=")) if is_matrix else None


class _Element(NamedTuple):
    type: int
    data: memoryview
    whole: memoryview


class Mat5(Container[_Element]):
    """A matrix's parts are its flags, its shape, its name, and then its values or members."""

    description = "MATLAB"

    @property
    def _order(self) -> str:
        return {b"IM": "<", b"MI": ">"}[self._content[126:_HEADER_BYTES]]

    def read(self) -> Stored:
        return self._flatten((name, matrix) for _, name, matrix in self._variables() if name)

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        copy = bytearray(self._content[:_HEADER_BYTES])
        # The header may hold the offset of a variable in which MATLAB keeps objects.
        (objects_at,), old_at = struct.unpack_from(self._order + "Q", copy, 116), _HEADER_BYTES
        for element, name, matrix in self._variables():
            if old_at == objects_at:
                struct.pack_into(self._order + "Q", copy, 116, len(copy))
            old_at += len(element.whole)
            new = self._replace(matrix, name, changes)
            if new == matrix.whole:
                new = element.whole
            elif element.type == _COMPRESSED:
                new = self._pack(_COMPRESSED, zlib.compress(new))
            copy += new
        return bytes(copy)

    def _variables(self) -> Iterator[tuple[_Element, str, _Element]]:
        """Each as it is stored, its name, and it unpacked."""
        self._unpacked_bytes = 0
        for element in self._elements(memoryview(self._content)[_HEADER_BYTES:]):
            matrix = element
            if element.type == _COMPRESSED:
                tag = zlib.decompressobj().decompress(element.data[:1024], 8)
                self._will_unpack(size := struct.unpack(self._order + "4xI", tag)[0])
                stream = zlib.decompressobj()
                matrix = next(
                    self._elements(memoryview(stream.decompress(element.data, size + 16)))
                )
                if not stream.eof:
                    raise ValueError("a compressed variable breaks off")
            if matrix.type != _MATRIX:
                raise ValueError("an element is not a variable")
            flags, parts = self._open(matrix, 3)
            name = parts[1 if flags & 0xFF == _OBJECT else 2]
            yield element, bytes(name.data).decode("latin-1"), matrix

    def _elements(self, data: memoryview) -> Iterator[_Element]:
        at = 0
        while at < len(data):
            kind, size = struct.unpack_from(self._order + "II", data, at)
            start, end = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
            if kind >> 16:  # Up to four bytes of data share the eight of their tag.
                kind, size, start, end = kind & 0xFFFF, kind >> 16, at + 4, at + 8
            if start + size > min(end, len(data)):
                raise ValueError("a variable is longer than the file")
            yield _Element(kind, data[start : start + size], data[at:end])
            at = end

    def _open(self, matrix: _Element, most: int) -> tuple[int, list[_Element]]:
        """A matrix's flags, and its first parts."""
        parts = list(islice(self._elements(matrix.data), most))
        return int(self._numbers(parts[0])[0]) if parts else 0, parts

    def _numbers(self, element: _Element) -> Array:
        values = np.frombuffer(element.data, self._order + _TYPES[element.type])
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def _members(self, node: _Element, name: str) -> list[tuple[str, _Element]]:
        flags, parts = self._open(node, limits.MAX_VARIABLES + 1)
        limits.check_variable_count(len(parts), self._where)
        if flags & 0xFF == _CELL:
            return [(f"{name}{{{number}}}", item) for number, item in enumerate(parts[3:], 1)]
        if flags & 0xFF != _STRUCT or (self._numbers(parts[1]) != 1).any():
            return []
        width, packed = int(self._numbers(parts[3])[0]), bytes(parts[4].data).decode("latin-1")
        fields = (packed[at : at + width].partition("\0")[0] for at in count(0, width))
        return [(f"{name}.{field}", item) for field, item in zip(fields, parts[5:], strict=False)]

    def _value(self, node: _Element) -> Matrix | None:
        flags, parts = self._open(node, 6)
        if flags & _COMPLEX or (kind := flags & 0xFF) not in (_CHAR, _SPARSE, *_NUMERIC):
            return None
        shape = tuple(self._numbers(parts[1]).tolist())
        if len(shape) != 2 or min(shape) <= 0:
            return [""] if kind == _CHAR else None
        values = self._numbers(parts[3])
        if kind == _SPARSE:
            pointers, cells = self._numbers(parts[4]), parts[5]
            # MATLAB marks the values of a logical matrix as doubles, and writes a byte for each.
            if flags & _LOGICAL and len(cells.data) < 8 * int(pointers[-1]):
                cells = cells._replace(type=_UINT8)
            return self._sparse(self._numbers(cells), values, pointers, shape)
        if kind != _CHAR:
            return values.reshape(shape, order="F")
        if parts[3].type == _UTF8:
            values = np.array([ord(letter) for letter in bytes(values).decode(errors="replace")])
        # Writers disagree on how to count the letters outside ASCII.
        shape = shape if values.size == math.prod(shape) else (1, values.size)
        return char_rows(values.reshape(shape, order="F"))

    def _replace(
        self, matrix: _Element, name: str, changes: Mapping[str, Matrix]
    ) -> bytes | memoryview:
        if not any(is_within(key, name) for key in changes):
            return matrix.whole
        flags, elements = self._open(matrix, limits.MAX_VARIABLES)
        parts: list[bytes | memoryview] = [element.whole for element in elements]
        if name not in changes:
            members = self._members(matrix, name)
            parts[-len(members) :] = [self._replace(item, key, changes) for key, item in members]
        elif sparse.issparse(changes[name]):
            values = sparse.csc_array(changes[name]).sorted_indices()
            parts[0] = self._pack_numbers(_UINT32, np.array([flags, max(values.nnz, 1)]))
            parts[3:] = [
                self._pack_numbers(_INT32, values.indices),
                self._pack_numbers(_INT32, values.indptr),
                self._pack_numbers(_UINT8 if flags & _LOGICAL else _DOUBLE, values.data),
            ]
        else:
            parts[3] = self._pack_numbers(elements[3].type, changes[name])
        return self._pack(_MATRIX, b"".join(parts))

    def _pack(self, kind: int, data: bytes) -> bytes:
        padding = bytes(0 if kind == _COMPRESSED else -len(data) % 8)
        return struct.pack(self._order + "II", kind, len(data)) + data + padding

    def _pack_numbers(self, kind: int, values: Array) -> bytes:
        return self._pack(kind, values.astype(self._order + _TYPES[kind]).tobytes(order="F"))
