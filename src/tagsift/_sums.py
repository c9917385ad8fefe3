"""Sums over rows, which are made for each part of the rows and then added up."""

from typing import Self


class AddsUp:
    """A dataclass that adds field by field. A field that is None stays so."""

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(None if mine is None else mine + theirs for mine, theirs in pairs))
