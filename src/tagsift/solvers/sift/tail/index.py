"""An inverted index from keys (words, or a row's other tags) to the tags that go with them.

A key's weight for a tag is the slope of that tag on that key alone, soft-thresholded so that only
the key's strongest tags are left. A row's own part of a slope can be taken out exactly.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift._sums import AddsUp
from tagsift.judge import FEWEST_USES
from tagsift.solvers.sift.context import NEARLY_ALWAYS
from tagsift.solvers.sift.tail import loops

TAGS_A_KEY = 64


@dataclass(frozen=True)
class KeySums(AddsUp):
    """Weighted sums over rows of keys K and targets T."""

    n_rows: float
    keys: Array
    squares: Array
    targets: Array
    cross: sparse.csr_array  # K'T, sparse

    @classmethod
    def of(cls, keys: sparse.csr_array, targets: sparse.csr_array, weights: Array) -> "KeySums":
        exact = weights.astype(float)
        cross = sparse.csr_array(keys.T) @ (sparse.diags_array(weights) @ targets)
        return cls(exact.sum(), exact @ keys, exact @ keys.power(2), exact @ targets, cross)


@storable("sift_index")
@dataclass(frozen=True)
class Index:
    """`scale` is what turns a key's sum of products into its slope."""

    weights: sparse.csr_array  # (n_keys, n_tags), CSR
    scale: Array

    def at(self, keys: sparse.csr_array, rows: Array, tags: Array, own: Array) -> Array:
        """The scores of cells, sorted by row, without what their `own` targets added."""
        starts = np.searchsorted(rows, np.arange(keys.shape[0] + 1))
        cells, n_tags = _typed(own, tags, starts), self.weights.shape[1]
        return loops().sparse_products(
            _parts(keys), _parts(self.weights), self.scale, cells, n_tags
        )

    def best(self, keys: sparse.csr_array, k: int) -> Array:
        """Each row's `k` highest-scored tags; -1 where it has fewer."""
        return loops().best_products(_parts(keys), _parts(self.weights), self.weights.shape[1], k)


def fit_index(sums: KeySums, own_keys: Array | None = None, is_noisy: bool = False) -> Index:
    """Where the keys are tags, `own_keys` has each target's own key, which says nothing.

    Among noisy tags, nor does a key that brings the target or is brought by it, such as its parent.
    """
    cross = sums.cross
    lengths = np.diff(cross.indptr)
    mean, uses = (sums.keys / max(sums.n_rows, 1)).astype("f4"), sums.targets.astype("f4")
    excess = cross.data - mean.repeat(lengths) * uses[cross.indices]
    if own_keys is not None:
        excess[np.arange(len(mean)).repeat(lengths) == own_keys[cross.indices]] = 0
    if is_noisy:
        rarer = np.minimum(sums.keys.astype("f4").repeat(lengths), uses[cross.indices])
        excess[(cross.data >= NEARLY_ALWAYS * rarer) & (rarer >= FEWEST_USES)] = 0
    excess -= (
        loops().next_highest(excess, cross.indptr.astype(np.int64), TAGS_A_KEY).repeat(lengths)
    )
    # The penalty is worth one typical use of a key.
    typical = sums.squares.sum() / max(np.abs(sums.keys).sum(), 1e-9)
    scale = (1 / (sums.squares + typical**2 + 1e-9)).astype(np.float32)
    kept = np.flatnonzero(excess > 0)
    starts = np.searchsorted(kept, cross.indptr)
    slopes = excess[kept] * scale.repeat(np.diff(starts))
    return Index(sparse.csr_array(_typed(slopes, cross.indices[kept], starts), cross.shape), scale)


def _parts(matrix: sparse.csr_array) -> tuple[Array, Array, Array]:
    return _typed(matrix.data, matrix.indices, matrix.indptr)


def _typed(values: Array, columns: Array, starts: Array) -> tuple[Array, Array, Array]:
    """One set of types, so that each loop is compiled once."""
    return np.asarray(values, "f4"), np.asarray(columns, "i4"), np.asarray(starts, "i4")
