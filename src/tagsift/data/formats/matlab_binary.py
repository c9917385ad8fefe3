"""MAT-files of versions 5 to 7: a tree of tagged elements, some of them compressed.

SciPy's reader trusts the sizes and type codes in a file, so a damaged one can crash the process,
and its writer cannot put back every kind of variable. Here each size is checked against the
bytes present, and a copy changes one element and leaves the rest as they are.
"""

import math
import struct
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data import limits
from tagsift.data.formats.stored import (
    Stored,
    cell_of,
    char_rows,
    checked_sparse,
    is_within,
    member_name,
)

_HEADER_BYTES = 128
_UINT8, _INT32, _UINT32, _DOUBLE, _MATRIX, _COMPRESSED, _UTF8 = 2, 5, 6, 9, 14, 15, 16
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8"}
_TYPES |= {13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_CELL, _STRUCT, _CHAR, _SPARSE, _NUMERIC, _OBJECT = 1, 2, 4, 5, range(6, 16), 17
_COMPLEX, _LOGICAL = 0x800, 0x200


class _Element(NamedTuple):
    type: int
    data: memoryview
    whole: memoryview


class BinaryMat:
    """Raises ValueError, or another built-in error, on a damaged file."""

    def __init__(self, content: bytes, where: str) -> None:
        self._content, self._where = content, where
        self._n_read = 0
        self._order = {b"IM": "<", b"MI": ">"}[content[126:_HEADER_BYTES]]

    def read(self) -> Stored:
        stored: Stored = {}
        for _, name, matrix in self._variables():
            if name:
                stored |= self._read(matrix, name, depth=1)
        return stored

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        """The file, with these variables holding other values of the same shape."""
        header = self._content[:_HEADER_BYTES]
        parts: list[bytes | memoryview] = []
        # The header may hold the offset of a variable in which MATLAB keeps objects.
        (objects_at,), old_at = struct.unpack_from(self._order + "Q", header, 116), _HEADER_BYTES
        for element, name, matrix in self._variables():
            if old_at == objects_at:
                new_at = _HEADER_BYTES + sum(map(len, parts))
                header = header[:116] + struct.pack(self._order + "Q", new_at) + header[124:]
            old_at += len(element.whole)
            part = self._replace(matrix, name, changes)
            if part == matrix.whole:
                part = element.whole
            elif element.type == _COMPRESSED:
                part = self._pack(_COMPRESSED, zlib.compress(part))
            parts.append(part)
        return b"".join([header, *parts])

    def _variables(self) -> Iterator[tuple[_Element, str, _Element]]:
        unpacked_bytes = 0
        for element in self._elements(memoryview(self._content)[_HEADER_BYTES:]):
            matrix = element
            if element.type == _COMPRESSED:
                (size,) = struct.unpack(
                    self._order + "4xI", zlib.decompressobj().decompress(element.data[:1024], 8)
                )
                unpacked_bytes += size
                limits.check_unpacked(unpacked_bytes, len(self._content), self._where)
                stream = zlib.decompressobj()
                unpacked = stream.decompress(element.data, size + 16)
                if not stream.eof:
                    raise ValueError("a compressed variable breaks off")
                matrix = next(self._elements(memoryview(unpacked)))
            if matrix.type != _MATRIX:
                raise ValueError("an element is not a variable")
            parts = self._elements(matrix.data)
            is_object = self._flags(next(parts)) & 0xFF == _OBJECT
            name = next(parts) if is_object else [next(parts), next(parts)][1]
            yield element, bytes(name.data).decode("latin-1"), matrix

    def _elements(self, data: memoryview) -> Iterator[_Element]:
        at = 0
        while at < len(data):
            kind, size = struct.unpack_from(self._order + "II", data, at)
            if kind >> 16:  # Up to four bytes of data share the eight of their tag.
                kind, size, start, end = kind & 0xFFFF, kind >> 16, at + 4, at + 8
            else:
                start = at + 8
                end = start + size + (0 if kind == _COMPRESSED else -size % 8)
            if start + size > min(end, len(data)):
                raise ValueError("a variable is longer than the file")
            yield _Element(kind, data[start : start + size], data[at:end])
            at = end

    def _pack(self, kind: int, data: bytes) -> bytes:
        padding = bytes(0 if kind == _COMPRESSED else -len(data) % 8)
        return struct.pack(self._order + "II", kind, len(data)) + data + padding

    def _numbers(self, element: _Element) -> Array:
        values = np.frombuffer(element.data, self._order + _TYPES[element.type])
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def _flags(self, element: _Element) -> int:
        return int(self._numbers(element)[0])

    def _members(self, parts: list[_Element], name: str) -> dict[int, str]:
        """The names of the parts that are a cell's items or a single struct's fields."""
        kind = self._flags(parts[0]) & 0xFF
        if kind == _CELL:
            return {at: member_name(name, at - 3) for at in range(3, len(parts))}
        if kind != _STRUCT or (self._numbers(parts[1]) != 1).any():
            return {}
        width, packed = int(self._numbers(parts[3])[0]), bytes(parts[4].data)
        fields = [
            packed[at : at + width].split(b"\0")[0] for at in range(0, len(packed), width or 1)
        ]
        return {
            at: member_name(name, field.decode("latin-1")) for at, field in enumerate(fields, 5)
        }

    def _read(self, matrix: _Element, name: str, depth: int) -> Stored:
        limits.check_nesting(depth, self._where)
        parts = list(islice(self._elements(matrix.data), limits.MAX_VARIABLES + 1))
        self._n_read += 1
        limits.check_variable_count(max(self._n_read, len(parts)), self._where)
        if not parts:
            return {}
        flags = self._flags(parts[0])
        kind = flags & 0xFF
        if kind in (_CELL, _STRUCT):
            members: Stored = {}
            for at, member in self._members(parts, name).items():
                members |= self._read(parts[at], member, depth + 1)
            return cell_of(name, members) if kind == _CELL else members
        if flags & _COMPLEX or not (kind in (_CHAR, _SPARSE) or kind in _NUMERIC):
            return {}
        shape = tuple(int(size) for size in self._numbers(parts[1]))
        if len(shape) != 2 or min(shape) < 0 or (0 in shape and kind != _CHAR):
            return {}
        if kind == _SPARSE:
            return {name: self._read_sparse(parts[3:], shape, flags)}
        if 0 in shape:
            return {name: [""]}
        values = self._numbers(parts[3])
        if kind == _CHAR and parts[3].type == _UTF8:
            values = np.array([ord(letter) for letter in bytes(values).decode(errors="replace")])
        if kind == _CHAR and values.size != math.prod(shape):
            # Writers disagree on how to count the letters outside ASCII.
            shape = (1, values.size)
        values = values.reshape(shape, order="F")
        return {name: char_rows(values) if kind == _CHAR else values}

    def _read_sparse(self, parts: list[_Element], shape: tuple[int, ...], flags: int) -> Matrix:
        rows, pointers = self._numbers(parts[0]), self._numbers(parts[1])
        # MATLAB marks the values of a logical matrix as doubles, and writes a byte for each.
        in_bytes = flags & _LOGICAL and len(parts[2].data) < 8 * pointers[-1]
        values = np.frombuffer(parts[2].data, "u1") if in_bytes else self._numbers(parts[2])
        return checked_sparse(values, rows, pointers, shape, self._where)

    def _replace(
        self, matrix: _Element, name: str, changes: Mapping[str, Matrix]
    ) -> bytes | memoryview:
        if not any(is_within(key, name) for key in changes):
            return matrix.whole
        elements = list(self._elements(matrix.data))
        parts: list[bytes | memoryview] = [element.whole for element in elements]
        if name not in changes:
            for at, member in self._members(elements, name).items():
                parts[at] = self._replace(elements[at], member, changes)
        elif sparse.issparse(changes[name]):
            values, flags = sparse.csc_array(changes[name]), self._flags(elements[0])
            values.sort_indices()
            parts[0] = self._pack(
                _UINT32, struct.pack(self._order + "II", flags, max(values.nnz, 1))
            )
            parts[3:] = [
                self._pack_numbers(_INT32, values.indices),
                self._pack_numbers(_INT32, values.indptr),
                self._pack_numbers(_UINT8 if flags & _LOGICAL else _DOUBLE, values.data),
            ]
        else:
            parts[3] = self._pack_numbers(elements[3].type, changes[name])
        return self._pack(_MATRIX, b"".join(parts))

    def _pack_numbers(self, kind: int, values: Array) -> bytes:
        return self._pack(kind, values.astype(self._order + _TYPES[kind]).tobytes(order="F"))
