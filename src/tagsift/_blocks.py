"""Dask arrays as blocks of whole rows, dense or CSR, and tasks over such blocks."""

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Self
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.delayed import Delayed
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import import_extra
from tagsift._parts import Parts, Result, Summand, Value, add_up
from tagsift._progress import track

distributed = import_extra("distributed", "dask", "Working on Dask arrays")

_SUMMED_AT_ONCE = 4


class DaskParts(Parts[Value]):
    """Each value is a task. Unless it is persisted, each use makes it again from its source."""

    def __init__(self, values: Iterable[Delayed | None]) -> None:
        self._values = list(values)

    def map(self, work: Callable[..., Result], *others: Parts[Any]) -> "DaskParts[Result]":
        return DaskParts(tasks(work, self._values, *(other._values for other in others)))

    def persist(self) -> Self:
        """Start the tasks. A result that is lost with its worker is computed again."""
        with _sending_models():
            return type(self)(dask.persist(*self._values))

    def collect(self, description: str) -> Iterator[Value]:
        return results(self._values, description)

    def sum(self: "DaskParts[Summand]", description: str) -> Summand:
        """Add up on the workers, a few at a time."""
        sums = self._values
        while len(sums) > 1:
            starts = range(0, len(sums), _SUMMED_AT_ONCE)
            sums = tasks(add_up, [list(sums[at : at + _SUMMED_AT_ONCE]) for at in starts])
        [total] = results(sums, description)
        return total

    def beside(self, values: Iterable[Result]) -> "DaskParts[Result]":
        return DaskParts(map(shared, values))

    def stacked(self: "DaskParts[Matrix]", lengths: Sequence[int], like: Matrix) -> da.Array:
        width, meta = like.shape[1], like[:0, :0]
        blocks = zip(self._values, lengths, strict=True)
        return da.concatenate([da.from_delayed(b, (n, width), meta=meta) for b, n in blocks])


def tasks(work: Callable[..., object], *arguments: Iterable[object]) -> list[Delayed]:
    """Like ``map``, but lazy. A worker gets `work` once, whatever a ``partial`` has put in it."""
    # The scheduler holds tasks that read back until they are needed only if they share a name.
    name = getattr(getattr(work, "func", work), "__name__", "task").strip("_<>")
    call, once = dask.delayed(operator.call), shared(work)
    rows = zip(*arguments, strict=True)
    return [call(once, *row, dask_key_name=f"{name}-{uuid4().hex}") for row in rows]


def shared(value: object) -> Delayed:
    """One key in the graph, so that a worker gets a large value once, not with every task."""
    return dask.delayed(value, traverse=False)


def results(pending: Sequence[Delayed], description: str) -> Iterator[Any]:
    """Run all the tasks, on the cluster if there is one, and yield their results in order."""
    client = getattr(get_scheduler(), "__self__", None)
    if not isinstance(client, distributed.Client):
        yield from dask.compute(*pending)
        return
    with _sending_models():
        futures = client.compute(list(pending))[::-1]
    try:
        for _ in track(range(len(futures)), description):
            yield futures.pop().result()
    finally:
        # After an error, the rest is of no use.
        if futures:
            client.cancel(futures)


def with_known_shape(array: da.Array) -> da.Array:
    """The same array. If its blocks are of unknown size, it takes a pass to count them."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def whole_rows(array: da.Array) -> da.Array:
    """One block across the columns. Here and below, Dask's rechunk would fail on sparse blocks."""
    if array.ndim != 2 or array.numblocks[1] == 1:
        return array
    axes = {"all": array.shape[1]}
    return da.blockwise(
        _side_by_side, ("row", "all"), array, ("row", "some"), new_axes=axes, meta=array._meta
    )


def row_blocks(array: da.Array | Matrix, lengths: Sequence[int]) -> list[Delayed]:
    """Tasks that give consecutive rows of an array, on Dask or here, in blocks of `lengths`."""
    spans = list(pairwise(np.cumsum((0, *lengths)).tolist()))
    if not isinstance(array, da.Array):
        array = sparse.csr_array(array) if sparse.issparse(array) else array
        return [shared(array[start:end]) for start, end in spans]
    stored = whole_rows(array).to_delayed().ravel()
    edges = np.cumsum((0, *array.chunks[0])).tolist()
    blocks = []
    for start, end in spans:
        pieces = []
        for at in range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, end)):
            low, high = edges[at : at + 2]
            if start <= low < high <= end:
                pieces.append(stored[at])
            elif low < high:
                pieces.append(dask.delayed(_rows)(max(start - low, 0), end - low, stored[at]))
        blocks.append(pieces[0] if len(pieces) == 1 else dask.delayed(_concatenate)(0, *pieces))
    return blocks


def in_memory(array: da.Array) -> Matrix:
    """All of a Dask array, brought to this process."""
    array = with_known_shape(array)
    return row_blocks(array, array.shape[:1])[0].compute()


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Say in one message that the cluster itself has failed."""
    try:
        yield
    except distributed.KilledWorker as error:
        raise OSError(
            "Dask's workers died again and again on the same rows, most likely for lack of "
            "memory. Give each more, or write the Parquet files with smaller row groups."
        ) from error
    except CancelledError as error:
        raise OSError("The Dask scheduler has gone. Start it, and run this again.") from error


@contextmanager
def _sending_models() -> Iterator[None]:
    """Dask would rather have them scattered, but scattered data is lost with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _rows(start: int, end: int, block: Matrix) -> Matrix:
    return (sparse.csr_array(block) if sparse.issparse(block) else block)[start:end]


def _side_by_side(blocks: list[Matrix]) -> Matrix:
    return _concatenate(1, *blocks)


def _concatenate(axis: int, *blocks: Matrix) -> Matrix:
    if any(map(sparse.issparse, blocks)):
        return (sparse.hstack if axis else sparse.vstack)(
            list(map(sparse.csr_array, blocks)), "csr"
        )
    return np.concatenate(blocks, axis)
