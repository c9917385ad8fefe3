"""The scorer of a vocabulary's long tail. It scores chosen cells, never rows times tags."""

from importlib import import_module
from types import ModuleType


def loops() -> ModuleType:
    """The compiled loops. Numba takes a second to load, and most data has no tail."""
    return import_module("tagsift.solvers.sift.tail.compiled")
