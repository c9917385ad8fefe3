"""Training rows in Dask arrays. Each block runs the in-memory code, and Dask adds the results.

No block of features is kept from one pass to the next: each pass makes it again from its source.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._blocks import from_row_blocks, keep_on_workers, results, row_blocks, shared, tasks
from tagsift.solvers.judge import Scored
from tagsift.solvers.sift.chunks import Chunk, ChunksInMemory, Step

_SUMMED_AT_ONCE = 4


@dataclass(frozen=True)
class ChunksOnDask:
    """`make_chunk` gets a block's first row number and its part of each array."""

    make_chunk: Callable[..., Chunk]
    columns: list[list[Any]]
    lengths: tuple[int, ...]
    shape: tuple[int, int, int]

    @classmethod
    def of(cls, make_chunk: Callable[..., Chunk], X: Any, *others: Any) -> "ChunksOnDask":
        """Cut the `others` (the candidates first; any of the rest may be None) where `X` is cut."""
        lengths = tuple(filter(None, X.chunks[0]))
        starts = np.cumsum((0, *lengths[:-1])).tolist()
        columns = [
            [None] * len(lengths) if array is None else row_blocks(array, lengths)
            for array in (X, *others)
        ]
        return cls(make_chunk, [starts, *columns], lengths, (*X.shape, others[0].shape[1]))

    def gather(self, choose: Callable[[Chunk], Array]) -> Chunk:
        return Chunk.join(list(results(self._each(_gather, choose), "Drawing a sample")))

    def scan(self, step: Step, description: str) -> tuple[Any, dict[str, Matrix]]:
        outcomes = self._each(_scan, step)
        sums = [outcome[0] for outcome in outcomes]
        while len(sums) > 1:
            starts = range(0, len(sums), _SUMMED_AT_ONCE)
            sums = tasks(_add, [sums[at : at + _SUMMED_AT_ONCE] for at in starts])
        # The results for each row stay on the workers, so using them costs no further pass.
        total, *parts = keep_on_workers([*sums, *(outcome[1] for outcome in outcomes)])
        *_, names = results(tasks(list, parts), description)
        return total.compute(), {name: [part[name] for part in parts] for name in names}

    def spread(self, result: Any) -> Any:
        """A task for each block, even if the rows were few enough to come here."""
        if isinstance(result, Scored):
            blocks = np.split(np.arange(self.shape[0]), np.cumsum(self.lengths[:-1]))
            return [shared(result.take(rows)) for rows in blocks]
        return row_blocks(result, self.lengths) if sparse.issparse(result) else result

    def as_array(self, blocks: list[Any]) -> Any:
        like = sparse.csr_array((0, self.shape[2]), dtype=np.float32)
        return from_row_blocks(blocks, self.lengths, like)

    def _each(self, action: Callable[..., Any], argument: Any) -> list[Any]:
        return tasks(partial(action, argument, self.make_chunk), *self.columns)


def _gather(choose: Callable[[Chunk], Array], make: Callable[..., Chunk], *block: Any) -> Chunk:
    return ChunksInMemory(make(*block)).gather(choose)


def _scan(step: Step, make: Callable[..., Chunk], *block: Any) -> tuple[Any, dict[str, Matrix]]:
    return ChunksInMemory(make(*block)).scan(step, "Block")


def _add(summands: list[Any]) -> Any:
    return reduce(operator.add, summands)
