"""Training rows, seen a chunk at a time, so that one fit serves arrays and clusters."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache, reduce
from typing import Any, Protocol

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy import sparse
from sklearn.utils import gen_batches
from threadpoolctl import ThreadpoolController

from tagsift._arrays import Array, Matrix, stack
from tagsift._progress import track
from tagsift.solvers.judge import Scored

_CELLS_A_CHUNK = 4_000_000
_CELLS_IN_CACHE = 50_000
_WIDEST_FEATURE_MAP = 1000


@dataclass(frozen=True)
class Chunk:
    """Some rows, with all that is known of them. Each matrix is dense or CSR."""

    index: Array  # each row's number among all the rows
    X: Matrix
    candidates: Matrix
    verified: Matrix | None = None
    # As `Scored.told` takes them.
    named: Matrix | None = None
    votes: Matrix | None = None
    panels: Matrix | None = None

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: slice | Array) -> "Chunk":
        parts: list[Any] = [None if part is None else part[rows] for part in self._parts()]
        return Chunk(*parts)

    @staticmethod
    def join(chunks: Sequence["Chunk"]) -> "Chunk":
        columns = zip(*(chunk._parts() for chunk in chunks), strict=True)
        joined: list[Any] = [None if parts[0] is None else stack(parts) for parts in columns]
        return Chunk(*joined)

    def _parts(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]


# Gives something to add up over the chunks, and named results for each row: matrices, or `Scored`.
Step = Callable[[Chunk], tuple[Any, dict[str, Matrix]]]


class Chunks(Protocol):
    """All the training rows, wherever they are."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of rows, features and tags."""

    def gather(self, choose: Callable[[Chunk], Array]) -> Chunk:
        """Bring here the rows that `choose` marks."""

    def scan(self, step: Step, description: str) -> tuple[Any, dict[str, Matrix]]:
        """Run `step` on every chunk. Add up its first results, and stack its second."""

    def spread(self, result: Any) -> Any:
        """Put a result for each row where the rows are."""

    def as_array(self, spread: Any) -> Matrix:
        """A matrix that was spread, as one array."""


@dataclass(frozen=True)
class ChunksInMemory:
    """Rows in this process. Chunks are shared among `n_jobs` threads."""

    whole: Chunk
    n_jobs: int | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.whole), self.whole.X.shape[1], self.whole.candidates.shape[1]

    def gather(self, choose: Callable[[Chunk], Array]) -> Chunk:
        chosen = choose(self.whole)
        return self.whole if chosen.all() else self.whole[np.flatnonzero(chosen)]

    def scan(self, step: Step, description: str) -> tuple[Any, dict[str, Matrix]]:
        batches = row_batches(self.whole.X)
        results = in_threads(lambda rows: step(self.whole[rows]), batches, self.n_jobs)
        totals, parts = [], []
        for summand, part in track(results, description, len(batches)):
            totals.append(summand)
            parts.append(part)
            # Sparse sums grow, so like is added to like, as a binary counter carries.
            while len(totals) > len(parts).bit_count():
                totals[-2:] = [totals[-2] + totals[-1]]
        total = reduce(operator.add, totals)
        return total, {name: join([part.pop(name) for part in parts]) for name in list(parts[0])}

    def spread(self, result: Any) -> Any:
        return result

    def as_array(self, spread: Any) -> Matrix:
        return spread


def row_batches(X: Matrix, n_columns: int = 1) -> list[slice]:
    """Slices of rows whose working arrays, and any of `n_columns` more, stay small."""
    width = max(_WIDEST_FEATURE_MAP, n_columns, 0 if sparse.issparse(X) else X.shape[1])
    return list(gen_batches(X.shape[0], max(_CELLS_A_CHUNK // width, 1)))


def in_cache(array: Array) -> list[slice]:
    """Slices of rows so small that a run of steps on one stays in the processor's cache."""
    step = _CELLS_IN_CACHE // max(array.shape[1], 1) + 1
    return [slice(start, start + step) for start in range(0, len(array), step)]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _thread_pools().limit(limits=1):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the libraries takes as long as a tenth of a small fit."""
    return ThreadpoolController()


def in_threads(
    work: Callable[[Any], Any], items: Sequence[Any], n_jobs: int | None
) -> Iterator[Any]:
    """Map `work` over `items` in order. Each thread gets one BLAS thread, not a pool of them."""
    n_threads = min(effective_n_jobs(n_jobs), len(items))
    if n_threads <= 1:
        yield from map(work, items)
        return
    with one_blas_thread():
        run = Parallel(n_threads, backend="threading", return_as="generator", batch_size=1)
        yield from run(delayed(work)(item) for item in items)


def join(parts: Sequence[Any]) -> Any:
    """Join the results for each row of consecutive chunks."""
    return Scored.join(parts) if isinstance(parts[0], Scored) else stack(parts)
