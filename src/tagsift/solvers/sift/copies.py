"""Rows that were pasted twice. A copy is no second opinion, but would vouch for its original."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.solvers.sift.rows import Chunk

# Features with fewer distinct rows are categories, whose repeats are independent cases.
_FEWEST_DISTINCT_SHARE = 0.15


def without_copies(chunk: Chunk) -> tuple[Chunk, Array] | None:
    """One of each set of equal rows, and each row's place among those. None if there are none."""
    features = _first_equal(chunk.X)
    n_rows, n_distinct = len(chunk), len(np.unique(features))
    if not _FEWEST_DISTINCT_SHARE * n_rows < n_distinct < n_rows:
        return None
    told = (chunk.candidates, chunk.votes, chunk.voters)
    keys = [features, *(_first_equal(part) for part in told if part is not None)]
    distinct, places = _merge(chunk, keys)
    if chunk.verified is not None:
        # A check of one copy holds for all, unless the checks disagree.
        members = sparse.csr_array((np.ones(n_rows), (places, np.arange(n_rows))))
        checks = sparse.csr_array(chunk.verified)
        total = members @ checks
        if abs(total).sum() == abs(checks).sum():
            distinct = replace(distinct, verified=total.sign().astype(np.int8))
        else:
            distinct, places = _merge(chunk, [*keys, _first_equal(chunk.verified)])
    # Where rows with equal features mostly differ in their tags, those that agree do so by chance.
    return (distinct, places) if 2 * (n_rows - len(distinct)) > n_rows - n_distinct else None


def _merge(chunk: Chunk, keys: list[Array]) -> tuple[Chunk, Array]:
    originals, places = np.unique(_first_equal(np.column_stack(keys)), return_inverse=True)
    return replace(chunk[originals], index=np.arange(len(originals))), places


def _first_equal(matrix: Matrix) -> Array:
    """For each row, the number of the first that equals it."""
    first: dict[int, int] = {}
    return np.array([first.setdefault(hash(key), row) for row, key in enumerate(_bytes(matrix))])


def _bytes(matrix: Matrix) -> Iterable[bytes]:
    if not sparse.issparse(matrix):
        return (row.tobytes() for row in matrix)
    rows = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
    return (matrix.indices[row].tobytes() + matrix.data[row].tobytes() for row in rows)
