"""Copies and near-copies among the training rows. They would vouch for each other's tags.

A group of them counts as one row, and is scored by regressions that saw none of its rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.solvers.near_copies import copy_distance, group_signatures, row_signatures
from tagsift.solvers.sift.chunks import Chunk
from tagsift.solvers.sift.folds import Groups

# Features with fewer distinct rows are categories, whose repeats are independent cases.
_FEWEST_DISTINCT_SHARE = 0.15
_LARGE_GROUP, _OFTEN_DIVIDED = 5, 0.15


@dataclass(frozen=True)
class SignedRows:
    """All that the search for near-copies needs of some rows."""

    index: Array
    signatures: Array
    tags: sparse.csr_array

    @classmethod
    def of(cls, chunk: Chunk, points: Matrix) -> "SignedRows":
        signatures = row_signatures(points)
        signatures[is_empty(chunk.X)] = 0
        return cls(chunk.index, signatures, sparse.csr_array(chunk.candidates, dtype=np.float32))


@dataclass(frozen=True)
class NearCopies:
    """The training rows that have near-copies. It serves any chunk of the rows."""

    limit: float  # the largest distance between the signatures of near-copies
    index: Array  # sorted, with a last entry that is no row's
    groups: Array  # for each entry of `index`, its group's position in the next three
    firsts: Array
    sizes: Array
    mean_tags: sparse.csr_array
    # Large groups whose rows were plainly tagged one by one. For scoring, each of those rows is
    # a case of its own.
    is_template: Array

    @classmethod
    def among(cls, parts: list[SignedRows]) -> "NearCopies":
        index = np.concatenate([part.index for part in parts])
        order = index.argsort()
        signatures = np.concatenate([part.signatures for part in parts])[order]
        limit = copy_distance(signatures)
        leaders = group_signatures(signatures, limit)
        rows = np.flatnonzero(np.bincount(leaders)[leaders] > 1)
        firsts, groups, sizes = np.unique(leaders[rows], return_inverse=True, return_counts=True)
        members = (1 / sizes[groups].astype(np.float32), (groups, order[rows]))
        tags = sparse.vstack([part.tags for part in parts], "csr")
        mean_tags = sparse.csr_array(members, (len(firsts), len(index))) @ tags
        ends = np.r_[index[order[rows]], index.max() + 1]
        return cls(
            limit,
            ends,
            groups,
            index[order[firsts]],
            sizes,
            mean_tags,
            _templates(sizes, mean_tags),
        )

    def count(self, n_rows: int) -> int:
        """The number of groups among all the `n_rows` rows, where a row alone is a group too."""
        return n_rows - int((self.sizes[~self.is_template] - 1).sum())

    def groups_of(self, index: Array, with_templates: bool = False) -> Groups:
        rows, groups = self._find(index, with_templates)
        firsts, weights = index.copy(), np.ones(len(index), np.float32)
        firsts[rows], weights[rows] = self.firsts[groups], 1 / self.sizes[groups]
        return Groups.of(firsts, weights)

    def tags_of(self, chunk: Chunk) -> sparse.csr_array:
        """For each row, the mean of the candidates in its group."""
        rows, groups = self._find(chunk.index)
        sources = np.arange(len(chunk))
        sources[rows] = len(chunk) + np.arange(len(rows))
        own = sparse.csr_array(chunk.candidates, dtype=np.float32)
        return sparse.vstack([own, self.mean_tags[groups]], "csr")[sources]

    def _find(self, index: Array, with_templates: bool = False) -> tuple[Array, Array]:
        """The positions in `index` of the rows that have near-copies, and their groups."""
        at = self.index.searchsorted(index)
        rows = np.flatnonzero(self.index[at] == index)
        rows = rows[with_templates | ~self.is_template[self.groups[at[rows]]]]
        return rows, self.groups[at[rows]]


def _templates(sizes: Array, mean_tags: sparse.csr_array) -> Array:
    """Copied tags agree. Where large groups often do not, all large groups are templates."""
    is_large = sizes >= _LARGE_GROUP
    n_divided = np.count_nonzero(
        is_large & (mean_tags.sum(axis=1) < (mean_tags != 0).sum(axis=1) - 1e-4)
    )
    return is_large & (n_divided >= max(_OFTEN_DIVIDED * is_large.sum(), 2))


def is_empty(X: Matrix) -> Array:
    """Which rows have only zeros, such as an empty text or an unreadable picture."""
    if isinstance(X, np.ndarray):
        return np.asarray(~X.any(axis=1))
    return abs(X) @ np.ones(X.shape[1], X.dtype) == 0


def find_copies(chunk: Chunk) -> tuple[Array, Array] | None:
    """The first of each set of equal rows, and each row's number among those, if any repeat."""
    features = _row_hashes(chunk.X)
    n_rows, n_distinct = len(chunk), len(np.unique(features))
    if not _FEWEST_DISTINCT_SHARE * n_rows < n_distinct < n_rows:
        return None
    keys = 3 * features + _row_hashes(chunk.candidates)
    keys[is_empty(chunk.X)] = np.flatnonzero(is_empty(chunk.X))
    _, firsts, equal = np.unique(keys, return_index=True, return_inverse=True)
    firsts, originals = np.unique(firsts[equal], return_inverse=True)
    # Where rows with equal features mostly differ in their tags, those that agree do so by chance.
    return (firsts, originals) if 2 * (n_rows - len(firsts)) > n_rows - n_distinct else None


def _row_hashes(matrix: Matrix) -> Array:
    """A random combination of the bits of each row's values, modulo 2 ** 64."""
    factors = np.random.default_rng(0).integers(2**64, size=matrix.shape[1], dtype=np.uint64)
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    bits = values.astype(np.float32).view(np.uint32)
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,j->i", bits, factors)
    return sparse.csr_array((bits, matrix.indices, matrix.indptr), matrix.shape) @ factors
