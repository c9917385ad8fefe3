"""Nearest neighbours and the sparse graphs built on them. Nothing here is n x n and dense."""

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import import_extra
from tagsift._progress import track

_CHUNK_ROWS = 2048
_CHUNK_MEGABYTES = 16
_CLUSTERS_SEARCHED = 32
# Relative to the neighbours' squared length. It makes the weights unique where neighbours are
# duplicates or outnumber the features.
_RIDGE = 1e-9


def nearest_neighbours(
    X: Matrix, k: int, queries: Matrix | None = None, *, approximate: bool = False
) -> tuple[Array, Array]:
    """The Euclidean distances to, and the indices of, the `k` rows of `X` nearest each query.

    Without `queries`, the rows of `X` are the queries and none is its own neighbour. Both results
    have shape (n_queries, k), with fewer columns if `X` has too few rows. `approximate` searches
    with faiss, which needs the features dense.
    """
    own = queries is None
    queries = X if queries is None else queries
    k = min(k, X.shape[0] - own)
    if k == 0:
        return np.empty((queries.shape[0], 0)), np.empty((queries.shape[0], 0), dtype=int)
    indices = (_search_clusters if approximate else _search_all)(X, queries, k + own)
    if own:
        indices = _without_self(indices)
    # Searches expand the square, which leaves rounding error where duplicates should have 0.
    distances = [row_norms(queries - X[column]) for column in indices.T]
    return np.column_stack(distances), indices


def neighbour_graph(indices: Array, weights: Array, n_rows: int | None = None) -> sparse.csr_array:
    """A CSR array whose row i holds ``weights[i]`` in the columns ``indices[i]``."""
    n_queries, k = indices.shape
    parts = (weights.flatten(), indices.flatten(), k * np.arange(n_queries + 1))
    return sparse.csr_array(parts, shape=(n_queries, n_rows or n_queries))


def reconstruction_weights(X: Matrix, indices: Array) -> sparse.csr_array:
    """The CSR array S >= 0 that minimises ``|X - S X|``, with row i confined to ``indices[i]``.

    Rows are not normalised, and a row that its neighbours cannot help to rebuild is all zero.
    """
    n_rows, k = indices.shape
    weights = np.zeros((n_rows, k))
    groups = np.column_stack([indices, np.arange(n_rows)])
    for rows in gen_batches(n_rows, _CHUNK_ROWS) if k else ():
        gram = _gram_matrices(X, groups[rows])
        size = np.trace(gram, axis1=1, axis2=2)[:, None, None]
        # Each root has the inner products of a row and its neighbours, in k + 1 dimensions.
        roots = np.linalg.cholesky(gram / np.where(size > 0, size, 1) + _RIDGE * np.eye(k + 1)).mT
        weights[rows] = [nnls(root[:, :k], root[:, k], maxiter=100 * k)[0] for root in roots]
    return neighbour_graph(indices, weights)


def _gram_matrices(X: Matrix, groups: Array) -> Array:
    """The inner products within each group of rows, shape (n_groups, size, size)."""
    members = [X[column].astype(np.float64, copy=False) for column in groups.T]
    gram = np.empty((len(groups), len(members), len(members)))
    for a, b in zip(*np.triu_indices(len(members)), strict=True):
        gram[:, a, b] = gram[:, b, a] = _row_products(members[a], members[b])
    return gram


def _row_products(A: Matrix, B: Matrix) -> Array:
    return np.vecdot(A, B) if isinstance(A, np.ndarray) else np.ravel(A.multiply(B).sum(axis=1))


def _search_all(X: Matrix, queries: Matrix, k: int) -> Array:
    search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(X)
    chunks = list(gen_batches(queries.shape[0], _CHUNK_ROWS))
    with config_context(working_memory=_CHUNK_MEGABYTES):
        found = [
            search.kneighbors(queries[rows], return_distance=False)
            for rows in track(chunks, "Finding neighbours")
        ]
    return np.vstack(found)


def _search_clusters(X: Matrix, queries: Matrix, k: int) -> Array:
    """Cluster the rows and search the nearest clusters. Unlike a graph index, it is repeatable."""
    faiss = import_extra("faiss", "neighbours", "The search for approximate neighbours")
    n_rows, n_features = X.shape
    points = np.ascontiguousarray(dense(X), dtype=np.float32)
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(n_features), n_features, int(n_rows**0.5))
    index.cp.min_points_per_centroid = 1
    index.nprobe = _CLUSTERS_SEARCHED
    index.train(points)
    index.add(points)
    found = np.empty((queries.shape[0], k), dtype=int)
    for rows in track(list(gen_batches(len(found), _CHUNK_ROWS)), "Finding neighbours"):
        found[rows] = index.search(np.ascontiguousarray(dense(queries[rows]), np.float32), k)[1]
    short = np.flatnonzero((found < 0).any(axis=1))
    if len(short):
        found[short] = _search_all(X, queries[short], k)
    return found


def _without_self(indices: Array) -> Array:
    """Drop each row from its own list, or the last entry where duplicates crowded it out."""
    dropped = indices == np.arange(len(indices))[:, None]
    dropped[~dropped.any(axis=1), -1] = True
    return indices[~dropped].reshape(len(indices), -1)
