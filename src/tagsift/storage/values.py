"""Python values to JSON and back.

None, booleans, finite numbers, strings and lists stand for themselves. Any other value is an
object with one key, which names its type.
"""

import dataclasses
import math
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._state import STORABLE
from tagsift.storage.container import NUMBER_KINDS, Container


class UnstorableError(TypeError):
    """A value that the format has no place for. The message is the name of its type."""


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """The JSON for `value`. Its arrays are added to `arrays`, and referred to by name."""
    match value:
        case np.generic() if value.dtype.kind in NUMBER_KINDS:
            return {"scalar": [value.dtype.name, encode(value.item(), arrays)]}
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [encode(item, arrays) for item in value]
        case tuple() if type(value) is tuple:
            return {"tuple": encode(list(value), arrays)}
        case dict():
            return {"dict": [encode([key, item], arrays) for key, item in value.items()]}
        case np.ndarray() if value.dtype.kind in NUMBER_KINDS:
            name = f"arrays/{len(arrays)}.npy"
            arrays[name] = value
            return {"array": name}
        case np.ndarray() if value.ndim == 1 and all(isinstance(item, str) for item in value):
            return {"strings": value.tolist()}
        case sparse.csr_array():
            parts = [value.data, value.indices, value.indptr, *map(int, value.shape)]
            return {"csr": encode(parts, arrays)}
    for name, cls in STORABLE.items():
        if type(value) is cls and dataclasses.is_dataclass(cls):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(cls)}
            return {"record": [name, encode_each(fields, arrays)]}
    raise UnstorableError(type(value).__name__)


def decode(value: Any, container: Container) -> Any:
    """Undo `encode`. Only the types named here, and the storable dataclasses, can be built."""
    match value:
        case list():
            return [decode(item, container) for item in value]
        case {"scalar": [str(dtype), number]} if np.dtype(dtype).kind in NUMBER_KINDS:
            return np.dtype(dtype).type(decode(number, container))
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(decode(items, container))
        case {"dict": list(pairs)}:
            return dict(decode(pairs, container))
        case {"array": str(name)}:
            return container.read_array(name)
        case {"strings": list(texts)} if all(isinstance(text, str) for text in texts):
            return np.array(texts, dtype=object)
        case {"csr": [data, indices, indptr, n_rows, n_columns]}:
            container.check_lengths(n_rows, n_columns)
            return _csr(decode([data, indices, indptr], container), (n_rows, n_columns))
        case {"record": [str(name), dict(fields)]} if name in STORABLE:
            return STORABLE[name](**decode_each(fields, container))
        case dict():
            raise ValueError("it holds a value of an unknown type")
    return value


def encode_each(values: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    return {name: encode(value, arrays) for name, value in values.items()}


def decode_each(values: dict[str, Any], container: Container) -> dict[str, Any]:
    return {name: decode(value, container) for name, value in values.items()}


def _csr(parts: list[Array], shape: tuple[int, int]) -> Matrix:
    """SciPy's kernels trust the indices, so a wrong one would read outside the array."""
    data, indices, indptr = parts
    if indices.dtype.kind != "i" or indptr.dtype.kind != "i" or (indptr[1:] < indptr[:-1]).any():
        raise ValueError("a sparse array has impossible indices")
    matrix = sparse.csr_array((data, indices, indptr), shape=shape)
    matrix.check_format(full_check=True)
    return matrix
