"""The variables of a MATLAB or NumPy file, under flat names such as ``set.views{2}``."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Generic, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data import limits

# Each value is a matrix, dense or sparse, or a list of texts.
Stored: TypeAlias = dict[str, Matrix]
# Files that tagsift writes carry this variable, and their features have a row for each example.
VERSION_NAME, VERSION = "tagsift_version", 1
# A variable as its format stores it.
Node = TypeVar("Node")


class Container(ABC, Generic[Node]):
    """A file of variables. A damaged one raises ValueError, or another built-in error."""

    description: str

    def __init__(self, content: bytes, where: str) -> None:
        self._content, self._where = content, where
        self._n_variables = self._unpacked_bytes = 0

    @abstractmethod
    def read(self) -> Stored: ...

    @abstractmethod
    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        """The file, with these variables holding other values of the same shape."""

    def _members(self, node: Node, name: str) -> Iterable[tuple[str, Node]]:
        """The fields of a struct, or the items of a cell."""
        return ()

    def _value(self, node: Node) -> Matrix | None:
        """None for all but a matrix or a text."""
        return None

    def _flatten(self, nodes: Iterable[tuple[str, Node]], depth: int = 1) -> Stored:
        stored: Stored = {}
        for name, node in nodes:
            self._n_variables += 1
            limits.check_variable_count(self._n_variables, self._where)
            limits.check_nesting(depth, self._where)
            if (value := self._value(node)) is not None:
                stored[name] = value
                continue
            items = self._flatten(self._members(node, name), depth + 1)
            texts = [v[0] for n, v in items.items() if n[-1] == "}" and _is_one_text(v)]
            # A cell of texts is one list; the items of any other cell stand on their own.
            stored |= {name: texts} if 0 < len(texts) == len(items) else items
        return stored

    def _will_unpack(self, n_bytes: int) -> None:
        self._unpacked_bytes += n_bytes
        limits.check_unpacked(self._unpacked_bytes, len(self._content), self._where)

    def _sparse(self, values: Array, rows: Array, pointers: Array, shape: tuple) -> Matrix:
        """A CSC array. SciPy's compiled code reads out of bounds unless the parts are checked."""
        # Its other length costs no bytes in the file, and would cost memory here.
        limits.check_feature_count(shape[0], self._where)
        kinds = {rows.dtype.kind, pointers.dtype.kind}
        if (
            values.dtype.kind not in "biuf"
            or kinds - {"i", "u"}
            or any(pointers[1:] < pointers[:-1])
        ):
            raise ValueError("the parts of a sparse matrix do not fit together")
        parts = (part[: int(pointers[-1])] for part in (values, rows))
        matrix = sparse.csc_array((*parts, pointers), shape=shape, copy=True)
        matrix.check_format(full_check=True)
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix


def _is_one_text(value: Matrix) -> bool:
    return isinstance(value, list) and len(value) == 1


def is_within(name: str, parent: str) -> bool:
    return name == parent or name.startswith((parent + ".", parent + "{"))


def char_rows(letters: Array) -> list[str]:
    """The rows of a matrix of character codes, without the spaces that pad them."""
    kind, encoding = ("<u2", "utf-16-le") if letters.dtype.itemsize <= 2 else ("<u4", "utf-32-le")
    texts = [row.astype(kind).tobytes().decode(encoding, "replace") for row in letters]
    return [text.rstrip() for text in texts] if len(texts) > 1 else texts
