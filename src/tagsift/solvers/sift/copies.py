"""Rows that were pasted twice. A copy is no second opinion, but would vouch for its original."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.solvers.sift.chunks import Chunk

# Features with fewer distinct rows are categories, whose repeats are independent cases.
_FEWEST_DISTINCT_SHARE = 0.15
_NEAR = 1.3  # a kernel value: 4% of the mean squared distance
_LARGEST_CROWD = 0.005  # of the rows


def find_copies(chunk: Chunk) -> tuple[Array, Array] | None:
    """The first of each set of equal rows, and each row's number among those, if any repeat."""
    features = _first_equal(chunk.X)
    n_rows, n_distinct = len(chunk), len(np.unique(features))
    if not _FEWEST_DISTINCT_SHARE * n_rows < n_distinct < n_rows:
        return None
    keys = np.column_stack([features, _first_equal(chunk.candidates)])
    firsts, originals = np.unique(_first_equal(keys), return_inverse=True)
    # Where rows with equal features mostly differ in their tags, those that agree do so by chance.
    return (firsts, originals) if 2 * (n_rows - len(firsts)) > n_rows - n_distinct else None


def uncrowded(kernel_values: Array, rng: np.random.Generator) -> Array:
    """A mask that thins out near-copies, whose missing tags would pass for a lack of noise.

    It looks at the features alone, so the rows that stay are a fair sample of their kind.
    """
    is_near = kernel_values > _NEAR
    centres = is_near.argmax(axis=1)
    has_centre = is_near[np.arange(len(centres)), centres]
    crowd = np.where(has_centre, np.bincount(centres, has_centre)[centres], 1)
    allowed = max(_LARGEST_CROWD * len(crowd), 4 * np.median(crowd))
    return rng.random(len(crowd)) * crowd < allowed


def _first_equal(matrix: Matrix) -> Array:
    """For each row, the number of the first that equals it."""
    first: dict[int, int] = {}
    return np.array([first.setdefault(hash(key), row) for row, key in enumerate(_bytes(matrix))])


def _bytes(matrix: Matrix) -> Iterable[bytes]:
    if not sparse.issparse(matrix):
        return (row.tobytes() for row in matrix)
    rows = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
    return (matrix.indices[row].tobytes() + matrix.data[row].tobytes() for row in rows)
