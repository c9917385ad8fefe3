"""Training rows, a chunk at a time, so that working arrays stay small."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy import sparse
from sklearn.utils import gen_batches
from threadpoolctl import ThreadpoolController

from tagsift._arrays import Array, Matrix, stack
from tagsift._parts import Parts, Summand, add_up
from tagsift._progress import track
from tagsift.judge import Pairs

_CELLS_A_CHUNK = 4_000_000
_CELLS_IN_CACHE = 50_000
_WIDEST_FEATURE_MAP = 1000

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Chunk:
    """Some rows. Each matrix is dense or CSR."""

    index: Array  # each row's position among all the rows
    X: Matrix
    candidates: Matrix

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: slice | Array) -> "Chunk":
        return Chunk(self.index[rows], self.X[rows], self.candidates[rows])

    def among(self, index: Array) -> "Chunk":
        """Those of its rows whose positions are in `index`."""
        is_chosen = np.isin(self.index, index)
        return self if is_chosen.all() else self[np.flatnonzero(is_chosen)]


@dataclass(frozen=True)
class Chunks:
    """All the training rows. The chunks of one part are shared among `n_jobs` threads."""

    parts: Parts[Chunk]
    lengths: Sequence[int]
    n_tags: int
    n_jobs: int | None = None

    @classmethod
    def in_memory(cls, X: Matrix, candidates: Matrix, n_jobs: int | None = None) -> "Chunks":
        whole = Chunk(np.arange(X.shape[0]), X, candidates)
        return cls(Parts([whole]), [len(whole)], candidates.shape[1], n_jobs)

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def indices(self) -> list[Array]:
        """The positions of each part's rows."""
        return np.split(np.arange(self.n_rows), np.cumsum(self.lengths)[:-1])

    def gather(self, index: Array) -> Chunk:
        """Bring here the rows at these positions."""
        found = list(self.parts.map(partial(Chunk.among, index=index)).collect("Drawing a sample"))
        if len(found) == 1:
            return found[0]
        return Chunk(*(stack([getattr(each, name) for each in found]) for name in vars(found[0])))

    def rows_of(self, matrices: Parts[sparse.csr_array], index: Array) -> sparse.csr_array:
        """Bring here some rows of a matrix whose parts match these."""
        wanted = matrices.beside(np.flatnonzero(np.isin(own, index)) for own in self.indices)
        return stack(list(matrices.map(lambda part, rows: part[rows], wanted).collect("Gathering")))

    def with_tags(self, tags: Parts[sparse.csr_array]) -> "Chunks":
        parts = self.parts.map(lambda chunk, own: replace(chunk, candidates=own), tags)
        return replace(self, parts=parts)

    def sum(self, step: Callable[[Chunk], Summand], description: str) -> Summand:
        """Add up what `step` makes of each chunk."""
        return self.parts.map(partial(_over_chunks, add_up, step, description, self.n_jobs)).sum(
            description
        )

    def pairs(self, step: Callable[[Chunk], Pairs], description: str) -> Parts[Pairs]:
        """For each part, the table that `step` makes of its chunks."""
        return self.parts.map(partial(_over_chunks, Pairs.join, step, description, self.n_jobs))


def _over_chunks(
    combine: Callable[[Iterator[Item]], Result],
    step: Callable[[Chunk], Item],
    description: str,
    n_jobs: int | None,
    part: Chunk,
) -> Result:
    batches = row_batches(part.X)
    results = in_threads(lambda rows: step(part[rows]), batches, n_jobs)
    return combine(iter(track(results, description, len(batches))))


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
    work: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Map `work` over `items` in order. Each thread gets one BLAS thread, not a pool of them."""
    n_threads = min(effective_n_jobs(n_jobs), len(items))
    if n_threads <= 1:
        yield from map(work, items)
        return
    with one_blas_thread():
        run = Parallel(n_threads, backend="threading", return_as="generator", batch_size=1)
        yield from run(delayed(work)(item) for item in items)
