"""Marks the dataclasses that may travel in a model file.

A fitted estimator or featuriser holds only None, booleans, numbers, strings, lists, tuples,
dicts with string keys, NumPy arrays of numbers, CSR arrays, and the dataclasses marked here.
"""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

STORABLE: dict[str, type] = {}


def storable(name: str) -> Callable[[Class], Class]:
    """Store a dataclass under `name`. The name and the fields are part of the file format."""

    def register(cls: Class) -> Class:
        STORABLE[name] = cls
        return cls

    return register
