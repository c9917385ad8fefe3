"""The rows of an audit, a part at a time. Data in memory is the case of one part."""

from tagsift.auditing.parts.base import Part, Parts, drawn, own_folder
from tagsift.auditing.parts.memory import InMemory

__all__ = ["InMemory", "Part", "Parts", "drawn", "own_folder"]
