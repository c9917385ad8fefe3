"""The one way through the rows: a part at a time, in memory or on Dask."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from tagsift._arrays import Array, Matrix, stack


class _Summand(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


Value = TypeVar("Value")
Result = TypeVar("Result")
Summand = TypeVar("Summand", bound=_Summand)


class Parts(Generic[Value]):
    """A value for each run of consecutive rows. Data in memory has a single one.

    `_blocks.DaskParts` has the same methods, and its values stay on the workers.
    """

    def __init__(self, values: Iterable[Value]) -> None:
        self._values: Sequence[Any] = list(values)

    def map(self, work: Callable[..., Result], *others: "Parts[Any]") -> "Parts[Result]":
        """``work(value, *values of the others)`` for each part. On Dask, nothing runs yet."""
        return Parts(map(work, self._values, *(other._values for other in others)))

    def persist(self) -> Self:
        """Compute the values once, instead of each time that they are used."""
        return self

    def collect(self, description: str) -> Iterator[Value]:
        """Bring the values here, in order. The progress bar shows the `description`."""
        return iter(self._values)

    def sum(self: "Parts[Summand]", description: str) -> Summand:
        return add_up(self.collect(description))

    def beside(self, values: Iterable[Result]) -> "Parts[Result]":
        """Place one of `values` with each part."""
        return Parts(values)

    def stacked(self: "Parts[Matrix]", lengths: Sequence[int], like: Matrix) -> Matrix:
        """One array of all the parts' rows. On Dask, it is a Dask array of blocks `like` that."""
        return self._values[0] if len(self._values) == 1 else stack(self._values)


def add_up(summands: Iterable[Summand]) -> Summand:
    """Sum pairwise, so that sparse operands stay similar in size."""
    totals: list[Summand] = []
    for count, summand in enumerate(summands, start=1):
        totals.append(summand)
        while len(totals) > count.bit_count():
            totals[-2:] = [totals[-2] + totals[-1]]
    return sum(totals[1:], start=totals[0])


def in_random_share(index: Array, share: float) -> Array:
    """Whether each row is in a random `share` of all, however the rows are split into parts."""
    if share >= 1:
        return np.ones(len(index), bool)
    from pandas.util import hash_array

    return hash_array(index.astype(np.int64) + 1) <= share * 2.0**64
