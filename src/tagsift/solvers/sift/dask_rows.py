"""Training rows in Dask arrays. Each block runs the in-memory code, and Dask adds the results."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import dask
import dask.array as da
import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.solvers.sift.rows import Chunk, RowsInMemory, Step

_SUMMED_AT_ONCE = 4


@dataclass(frozen=True)
class RowsOnDask:
    """Delayed chunks and their lengths. A lost result is computed again from its source."""

    chunks: list[Any]
    lengths: tuple[int, ...]
    shape: tuple[int, int, int]

    def gather(self, choose: Callable[[Chunk], Array]) -> Chunk:
        choose = _shared(choose)
        return Chunk.join(dask.compute(*(dask.delayed(_pick)(choose, c) for c in self.chunks)))

    def scan(self, step: Step, description: str) -> tuple[Any, dict[str, Matrix]]:
        step = _shared(step)
        results = [dask.delayed(_scan, nout=2)(step, chunk) for chunk in self.chunks]
        sums, parts = [result[0] for result in results], [result[1] for result in results]
        while len(sums) > 1:
            groups = (
                sums[at : at + _SUMMED_AT_ONCE] for at in range(0, len(sums), _SUMMED_AT_ONCE)
            )
            sums = [dask.delayed(reduce)(operator.add, group) for group in groups]
        # Kept on the workers, so that using the results costs no further pass over the features.
        total, *parts = dask.persist(sums[0], *parts)
        for part in track(parts, description):
            names = dask.delayed(list)(part).compute()
        return total.compute(), {name: self._stacked(parts, name) for name in names}

    def _stacked(self, parts: list[Any], name: str) -> Any:
        empty = sparse.csr_array((0, 0), dtype=np.float32)
        return da.concatenate(
            [
                da.from_delayed(part[name], (length, self.shape[2]), meta=empty)
                for part, length in zip(parts, self.lengths, strict=True)
            ]
        )


def rows_on_dask(make_chunk: Callable[..., Chunk], X: Any, *others: Any) -> RowsOnDask:
    """Cut `X` and the `others` (candidates first, or None) at the same rows.

    `make_chunk` gets a block's first row number and its part of each array.
    """
    lengths = tuple(length for length in row_lengths(X) if length)
    starts = np.cumsum((0, *lengths[:-1])).tolist()
    blocks = [_row_blocks(array, lengths) for array in (X, *others)]
    chunks = [dask.delayed(make_chunk)(*parts) for parts in zip(starts, *blocks, strict=True)]
    return RowsOnDask(chunks, lengths, (X.shape[0], X.shape[1], others[0].shape[1]))


def row_lengths(array: Any) -> tuple[int, ...]:
    """The lengths of a Dask array's blocks of rows, counting them if they are not known."""
    if np.isnan(array.shape).any():
        array.compute_chunk_sizes()
    return array.chunks[0]


def _row_blocks(array: Any, lengths: tuple[int, ...]) -> list[Any]:
    if array is None:
        return [None] * len(lengths)
    if isinstance(array, da.Array):
        return list(array.rechunk((lengths, *array.shape[1:])).to_delayed().ravel())
    ends = np.cumsum(lengths)
    return [_shared(array[end - length : end]) for end, length in zip(ends, lengths, strict=True)]


def _shared(value: Any) -> Any:
    """One key in the graph, so that a worker gets a large value once, not with every task."""
    return dask.delayed(value, traverse=False, pure=False)


def _pick(choose: Callable[[Chunk], Array], chunk: Chunk) -> Chunk:
    return RowsInMemory(chunk).gather(choose)


def _scan(step: Step, chunk: Chunk) -> tuple[Any, dict[str, Matrix]]:
    return RowsInMemory(chunk).scan(step, "Block")
