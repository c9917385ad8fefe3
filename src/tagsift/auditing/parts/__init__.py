"""The rows of an audit, a part at a time. Data in memory is the case of one part."""

from tagsift.auditing.parts.base import InMemory, Part, Parts, drawn, own_folder

__all__ = ["InMemory", "Part", "Parts", "drawn", "own_folder"]
