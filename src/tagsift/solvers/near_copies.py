"""Find rows that are copies or near-copies of each other, at a cost of n log n.

Each row gets a 64-byte signature that depends on that row alone, so rows can be signed in parts.
The signatures are sorted in several orders, and only neighbours in an order are compared. Two rows
are near-copies when they are much closer than a typical row is to its ordinary neighbours.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tagsift._arrays import Array, Matrix
from tagsift.solvers.sift.kernel_map import fit_sphere

_BYTES = 64
_ORDERS = 16
_ROWS_AT_ONCE = 2000
# Sparse rows with fewer entries hold a category or a word, which may well recur by chance.
_FEWEST_ENTRIES = 5
# A row's neighbour of this rank is an ordinary one.
_ORDINARY_RANK = 12
# The largest distance between near-copies, as a share of the distance to an ordinary neighbour.
_SPARSE_SHARE, _DENSE_SHARE = 0.65, 0.25
# How many times tighter a larger group must be, lest it be a class or a template.
_SPARSE_TIGHTER, _DENSE_TIGHTER = 2, 5
# Short rows with fewer distinct values than this are categories. Their repeats are separate cases.
_FEWEST_DISTINCT_SHARE = 0.15


def near_copy_groups(X: Matrix) -> Array:
    """For each row, the number of the first row in its group of copies and near-copies.

    >>> X = np.random.default_rng(0).normal(size=(30, 20))
    >>> X[3] = X[1] + 0.01
    >>> near_copy_groups(X)[:5].tolist()
    [0, 1, 2, 1, 4]
    """
    if X.shape[0] < 2:
        return np.arange(X.shape[0])
    signatures = row_signatures(fit_sphere(X)(X))
    signatures[abs(X).sum(axis=1) == 0] = 0
    return group_signatures(signatures, copy_distance(signatures))


def row_signatures(points: Matrix) -> Array:
    """The signatures of rows of length 1, as one `Sphere` gives them: shape (n_rows, 64).

    Sparse rows get unsigned bytes, and dense rows signed ones. Zeros stand for an empty row.
    Model files hold signatures, so they must never change.
    """
    if isinstance(points, np.ndarray):
        directions = np.random.RandomState(0).normal(size=(points.shape[1], _BYTES))
        projected = points @ directions.astype(np.float32)
        return np.rint(32 * projected).clip(-127, 127).astype(np.int8)
    return _min_hashes(points)


def copy_distance(signatures: Array) -> float:
    """The distance up to which these rows are near-copies. It is negative if none can be."""
    signatures = signatures[_has_content(signatures)]
    firsts, counts = np.unique(_as_values(signatures), return_index=True, return_counts=True)[1:]
    if len(firsts) < 2:
        return -1.0
    distinct, is_dense = signatures[firsts], signatures.dtype == np.int8
    ordinary, typical = _neighbour_distances(distinct)
    repeats_often = len(firsts) < _FEWEST_DISTINCT_SHARE * (len(signatures) - counts.max())
    if is_dense:
        # In few dimensions, neighbours are close by chance, so a copy must be closer still.
        return -1.0 if repeats_often else _DENSE_SHARE * ordinary * ordinary / typical
    is_short = np.count_nonzero(distinct) < distinct.size / 2
    if is_short and (repeats_often or ordinary < 2 / 3):
        return -1.0
    return _SPARSE_SHARE * ordinary


def group_signatures(signatures: Array, limit: float) -> Array:
    """For each signature, the first of its group. `limit` comes from `copy_distance`."""
    groups, rows = np.arange(len(signatures)), np.flatnonzero(_has_content(signatures))
    if limit < 0 or not rows.size:
        return groups
    _, firsts, equal = np.unique(
        _as_values(signatures[rows]), return_index=True, return_inverse=True
    )
    labels = _tight_components(signatures[rows[firsts]], limit)[equal]
    _, firsts, members = np.unique(labels, return_index=True, return_inverse=True)
    groups[rows] = rows[firsts][members]
    return groups


class SignatureIndex:
    """Finds, for new rows, their near-copies among some known rows."""

    def __init__(self, known: Array) -> None:
        self._known = known
        keys = [_as_values(known), *_sort_keys(known)]
        self._orders = [(np.sort(each), each.argsort().astype(np.int32)) for each in keys]

    def nearest(self, signatures: Array, limit: float) -> Array:
        """For each signature, the nearest known row that was found within `limit`, or -1.

        An equal signature is found whatever the limit.
        """
        nearest, least = np.full(len(signatures), -1), np.full(len(signatures), np.inf)
        keys = [_as_values(signatures), *_sort_keys(signatures)]
        for own, (known_keys, order) in zip(keys, self._orders, strict=True):
            after = known_keys.searchsorted(own)
            for rows in order.take([after - 1, after], mode="clip"):
                distances = _distances(signatures, self._known[rows])
                nearest = np.where(distances < least, rows, nearest)
                least = np.minimum(distances, least)
        return np.where((least <= max(limit, 0)) & signatures.any(axis=1), nearest, -1)


def _has_content(signatures: Array) -> Array:
    return _count(signatures != 0) >= _FEWEST_ENTRIES


def _min_hashes(points: sparse.csr_array) -> Array:
    """Weighted one-permutation MinHash (Li, Owen and Zhang 2012; Moulton and Jiang 2018).

    Each column belongs to one of 64 bins. In each bin a row's columns race, at speeds given by
    their squared values, and the signature holds a byte that stands for the winner.
    """
    draws = np.random.RandomState(0).random_sample((points.shape[1], 3))
    bins, codes = (draws[:, 0] * _BYTES).astype(np.int32), (1 + draws[:, 1] * 255).astype(np.uint32)
    delays = -np.log1p(-draws[:, 2]).astype(np.float32)
    signatures = np.empty((points.shape[0], _BYTES), np.uint8)
    for start in range(0, points.shape[0], _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        starts = points.indptr[rows.start : rows.stop + 1]
        entries, lengths = slice(starts[0], starts[-1]), np.diff(starts)
        columns, values = points.indices[entries].astype(np.intp), points.data[entries]
        times = (delays[columns] / (values * values + 1e-20)).astype(np.float32, copy=False)
        # Positive floats sort as their bits do, so the lowest byte can carry the column's code.
        best = np.full(len(lengths) * _BYTES, 0xFFFFFF00, np.uint32)
        cells = np.arange(0, len(best), _BYTES).repeat(lengths) + bins[columns]
        np.minimum.at(best, cells, times.view(np.uint32) >> 8 << 8 | codes[columns])
        signatures[rows] = best.reshape(-1, _BYTES)
    return signatures


def _distances(left: Array, right: Array) -> Array:
    """Between signatures, row by row: the squared Euclidean distance, or the Jaccard distance."""
    if left.dtype == np.int8:
        gaps = np.subtract(left, right, dtype=np.int16).astype(np.float32)
        return np.vecdot(gaps, gaps)
    return _count(left != right) / np.maximum(_count(left | right > 0), np.float32(1))


def _count(flags: Array) -> Array:
    """The true flags in each row of 64, which fit in one word."""
    return np.bitwise_count(np.packbits(flags).view(np.uint64))


def _neighbour_distances(distinct: Array) -> tuple[float, float]:
    """A typical row's distance to its first ordinary neighbour, and to a typical row."""
    distinct = distinct[:: len(distinct) // 50_000 + 1]
    rank = min(_ORDINARY_RANK, len(distinct) // 2)
    probes = distinct[:: len(distinct) // 32 + 1]
    distances = np.sort([_distances(distinct, probe) for probe in probes], axis=1)
    # The upper quartile still holds where most rows are near-copies of one.
    ordinary, typical = np.quantile(distances[:, [rank, len(distinct) // 2]], 0.75, axis=0)
    return float(ordinary), float(typical)


def _sort_keys(signatures: Array) -> Iterator[Array]:
    """For each order, a number for each row. Near-copies often share its leading digits."""
    rng = np.random.RandomState(0)
    for _ in range(_ORDERS):
        columns = rng.permutation(_BYTES)
        if signatures.dtype == np.int8:
            digits = np.packbits(signatures.take(columns, axis=1) > 0)
        else:
            digits = signatures.take(columns[:8], axis=1)
        yield digits.view(">u8").ravel().astype(np.uint64)


def _close_pairs(signatures: Array, limit: float) -> tuple[Array, Array, Array]:
    """Pairs of rows within `limit` that are neighbours in some order, and their distances."""
    found = []
    for keys in _sort_keys(signatures):
        order = keys.argsort(kind="stable")
        for start in range(0, len(order), _ROWS_AT_ONCE):
            rows = order[start : start + _ROWS_AT_ONCE + 1]
            ordered = signatures.take(rows, axis=0)
            distances = _distances(ordered[:-1], ordered[1:])
            close = np.flatnonzero(distances <= limit)
            found.append((rows[close], rows[close + 1], distances[close]))
    left, right, distances = map(np.concatenate, zip(*found, strict=True))
    return left, right, distances


def _tight_components(signatures: Array, limit: float) -> Array:
    """Label the connected components of the close pairs.

    A chain of close pairs can join rows that differ, so a large component that is not tight is
    split again, by closer pairs only.
    """
    left, right, distances = _close_pairs(signatures, limit)
    n_rows = len(signatures)
    tight = limit / (_DENSE_TIGHTER if signatures.dtype == np.int8 else _SPARSE_TIGHTER)
    labels, is_open = np.arange(n_rows), np.ones(n_rows, bool)
    for reach in limit / 1.5 ** np.arange(8):
        linked = is_open[left] & (distances <= reach)
        if not linked.any():
            break
        graph = sparse.csr_matrix((linked[linked], (left[linked], right[linked])), (n_rows, n_rows))
        components = connected_components(graph, directed=False)[1]
        _, firsts, sizes = np.unique(components, return_index=True, return_counts=True)
        large = np.flatnonzero(sizes[components] > _ORDINARY_RANK)
        spread = _distances(signatures[large], signatures[firsts[components[large]]])
        is_loose = np.bincount(components[large], spread, len(sizes)) > sizes * tight
        labels = np.where(is_open & ~is_loose[components], firsts[components], labels)
        is_open &= is_loose[components]
    return labels


def _as_values(signatures: Array) -> Array:
    """Each signature as one value, which `np.unique` sorts much faster than rows."""
    return np.ascontiguousarray(signatures).view(f"V{_BYTES}").ravel()
