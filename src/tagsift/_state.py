"""Marks the dataclasses that may travel in a model file.

A fitted estimator or featuriser holds only None, booleans, numbers, strings, lists, tuples,
dicts with string keys, NumPy arrays of numbers, CSR arrays, and the dataclasses marked here.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Class = TypeVar("Class", bound=type)


class Storable(NamedTuple):
    """A dataclass, and for each field's name in the file, the attribute that holds it."""

    cls: type
    attributes: dict[str, str]


STORABLE: dict[str, Storable] = {}


def storable(name: str, /, **stored_as: str) -> Callable[[Class], Class]:
    """Store a dataclass as the record `name`, whatever the class is called.

    A field is stored under its attribute's name, unless `stored_as` gives another. So after
    renaming `echo` to `correlation`, ``@storable("view", correlation="echo")`` keeps the format.
    Adding or removing a field, or changing its meaning, takes a step in `migrations.model`.
    """

    def register(cls: Class) -> Class:
        attributes = [field.name for field in dataclasses.fields(cls)]
        if unknown := stored_as.keys() - attributes:
            raise TypeError(f"{cls.__name__} has no field {', '.join(sorted(unknown))}")
        STORABLE[name] = Storable(cls, {stored_as.get(own, own): own for own in attributes})
        return cls

    return register
