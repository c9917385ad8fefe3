"""Python values to JSON and back.

None, booleans, finite numbers, strings and lists stand for themselves. Any other value is an
object with one key, which names its type.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift._state import STORABLE
from tagsift.migrations.model import Record
from tagsift.storage.container import NUMBER_KINDS, Container


class UnstorableError(TypeError):
    """A value that the format has no place for. The message is the name of its type."""


def encode(value: object, arrays: dict[str, Array]) -> object:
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
    for name, (cls, attributes) in STORABLE.items():
        if type(value) is cls:
            fields = {stored: getattr(value, own) for stored, own in attributes.items()}
            return {"record": [name, encode_each(fields, arrays)]}
    raise UnstorableError(type(value).__name__)


def decode(value: object, container: Container) -> object:
    """Undo `encode`, but leave each dataclass as a `Record`, for the migrations and `build`."""
    match value:
        case list():
            return [decode(item, container) for item in value]
        case {"scalar": [str(dtype), number]} if np.dtype(dtype).kind in NUMBER_KINDS:
            return np.dtype(dtype).type(decode(number, container))
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(decode(item, container) for item in items)
        case {"dict": list(pairs)}:
            return {decode(key, container): decode(item, container) for key, item in pairs}
        case {"array": str(name)}:
            return container.read_array(name)
        case {"strings": list(texts)} if all(isinstance(text, str) for text in texts):
            return np.array(texts, dtype=object)
        case {"csr": [{"array": data}, {"array": indices}, {"array": indptr}, n_rows, n_columns]}:
            container.check_lengths(n_rows, n_columns)
            return _csr([*map(container.read_array, (data, indices, indptr))], (n_rows, n_columns))
        case {"record": [str(name), dict(fields)]}:
            return Record(name, decode_each(fields, container))
        case dict():
            raise ValueError("it holds a value of an unknown type")
    return value


def build(value: object) -> object:
    """Replace each `Record` by its dataclass. Only the storable ones can be built."""
    match value:
        case Record(name, fields):
            if name not in STORABLE:
                raise ValueError("it holds a record of an unknown type")
            cls, attributes = STORABLE[name]
            return cls(**{attributes[stored]: build(item) for stored, item in fields.items()})
        case list() | tuple():
            return type(value)(map(build, value))
        case dict():
            return {key: build(item) for key, item in value.items()}
    return value


def encode_each(values: Mapping[str, object], arrays: dict[str, Array]) -> dict[str, object]:
    return {name: encode(value, arrays) for name, value in values.items()}


def decode_each(values: Mapping[str, object], container: Container) -> dict[str, object]:
    return {name: decode(value, container) for name, value in values.items()}


def _csr(parts: list[Array], shape: tuple[int, int]) -> sparse.csr_array:
    """SciPy's kernels trust the indices, so a wrong one would read outside the array."""
    data, indices, indptr = parts
    if indices.dtype.kind != "i" or indptr.dtype.kind != "i" or (indptr[1:] < indptr[:-1]).any():
        raise ValueError("a sparse array has impossible indices")
    matrix = sparse.csr_array((data, indices, indptr), shape=shape)
    matrix.check_format(full_check=True)
    return matrix
