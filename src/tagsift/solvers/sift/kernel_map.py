"""Rows become points on a sphere, and points become Nystroem features of one kernel."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import row_norms

from tagsift._arrays import Array, Matrix, dense
from tagsift._state import storable
from tagsift.solvers.scaling import is_mostly_zero
from tagsift.solvers.sift.chunks import in_cache

_MOST_SPARSE_COLUMNS = 50_000
_LARGEST_COLUMN = 5.0  # times the typical column of sparse data
_MANY_WORDS = 10_000
_ROWS_A_CENTRE = 10
_MOST_DENSE_CENTRES = 12_000_000  # cells
_JITTER = 1e-3
_FURTHEST = 10  # times the width of a column's middle nine tenths


@storable("sift_sphere")
@dataclass(frozen=True)
class Sphere:
    """Scales columns, then scales rows to unit length, which also tames outlying rows."""

    columns: Array
    offset: Array | None  # None for mostly-zero data, which stays sparse
    factor: Array
    lowest: Array | float = -np.inf
    highest: Array | float = np.inf

    def __call__(self, X: Matrix) -> Matrix:
        if self.offset is None:
            points = sparse.csr_array(X)[:, self.columns]
            points.data = points.data * self.factor[points.indices]
        else:
            # A constant coordinate keeps a row's distance from the mean readable in its direction.
            points = np.full((X.shape[0], len(self.columns) + 1), np.sqrt(len(self.columns)) / 2)
            values = dense(X)[:, self.columns].clip(self.lowest, self.highest)
            points[:, :-1] = (values - self.offset) * self.factor
        return _unit_rows(points).astype(np.float32)


@storable("sift_kernel_map")
@dataclass(frozen=True)
class KernelMap:
    """The kernel's value at each centre, less its mean over the training rows."""

    centres: Matrix
    spread: float  # half the mean squared distance between points
    mean: Array

    def __call__(self, points: Matrix) -> Array:
        features = _kernel(points, self.centres, self.spread)
        features -= self.mean
        return features

    def whitening(self) -> Array:
        """The upper triangular matrix after which the features' products are the kernel."""
        # In float32, centres that nearly coincide give a matrix that is not positive definite.
        centres = self.centres.astype(float)
        gram = _kernel(centres, centres, self.spread)
        root = linalg.cholesky(gram + _JITTER * np.eye(len(gram)), check_finite=False)
        return linalg.lapack.dtrtri(root)[0].astype(np.float32)


def fit_sphere(X: Matrix) -> Sphere:
    """Standardise dense columns. Of sparse ones, only shrink those that would swamp the rest."""
    if not is_mostly_zero(X):
        X = np.ascontiguousarray(dense(X), dtype=float)
        # One wild value, or a code such as -9999, would otherwise flatten the rest of its column.
        low, high = np.quantile(X[:: len(X) // 500 + 1], [0.05, 0.95], axis=0)
        reach = np.where(high > low, _FURTHEST * (high - low), np.finfo(float).max / 2)
        bounds = np.stack([low - reach, high + reach])
        X = X.clip(*bounds)
        columns = np.flatnonzero(np.ptp(X, axis=0) > 0)
        columns = columns if columns.size else np.arange(1)
        deviation = X.std(axis=0)[columns]
        factor = 1 / np.where(deviation > 0, deviation, 1)
        return Sphere(columns, X.mean(axis=0)[columns], factor, *bounds[:, columns])
    cells = sparse.csr_array(X)
    if not cells.data.all():
        cells = cells.copy()
        cells.eliminate_zeros()
    if not cells.nnz:
        return Sphere(np.arange(1), None, np.ones(1))
    entry_columns = cells.indices.astype(np.intp)
    uses = np.bincount(entry_columns)
    used = np.flatnonzero(uses)
    columns = np.sort(used[np.argsort(-uses[used], kind="stable")[:_MOST_SPARSE_COLUMNS]])
    squares = np.bincount(entry_columns, np.square(cells.data, dtype=float))
    size = np.sqrt(squares[columns] / uses[columns])
    return Sphere(columns, None, np.minimum(1, _LARGEST_COLUMN * np.median(size) / size))


def default_centres(n_rows: int, n_features: int, n_tags: int) -> int:
    """500 to 1,000, growing with the rows, unless fewer are enough."""
    enough = max(250, n_rows // 16, 2 * n_features, 4 * n_tags)
    if n_features > _MANY_WORDS:
        # The linear model does most of the work, as long as its sample holds most of the rows.
        enough = max(600, n_rows // 100)
    return min(int(np.clip(6 * np.sqrt(n_rows), 500, 1000)), enough)


def fit_kernel_map(points: Matrix, n_centers: int, rng: np.random.Generator) -> KernelMap:
    """Choose centres by one step of k-means, which is worth about twice as many random ones."""
    points = points[rng.permutation(points.shape[0])[: _ROWS_A_CENTRE * n_centers]]
    n_rows, centres = points.shape[0], points[:n_centers]
    if n_rows > n_centers:
        nearest = _similarity(points, centres).argmax(axis=1)
        members = (np.ones(n_rows, np.float32), (nearest, np.arange(n_rows)))
        centres = _unit_rows(sparse.csr_array(members)[np.unique(nearest)] @ points)
    mean = points.mean(axis=0, dtype=float)
    spread = max(1 - float(mean @ mean), 1e-3)
    return KernelMap(
        centres, spread, _kernel(points[: 2 * n_centers], centres, spread).mean(axis=0)
    )


def _kernel(points: Matrix, centres: Matrix, spread: float) -> Array:
    """exp(-d) + exp(-4 d) / 2, for d the squared distance as a share of its mean."""
    values = _similarity(points, centres)
    for rows in in_cache(values):
        wide = values[rows]
        wide -= 1
        wide *= 1 / spread
        np.exp(wide, out=wide)
        narrow = wide * wide
        narrow *= narrow
        narrow *= 0.5
        wide += narrow
    return values


def _similarity(points: Matrix, centres: Matrix) -> Array:
    if isinstance(centres, np.ndarray):
        return points @ centres.T
    if centres.shape[0] * centres.shape[1] <= _MOST_DENSE_CENTRES:
        return points @ centres.T.toarray(order="C")
    from tagsift.solvers.sift.products import product

    return product(points, centres.T)


def _unit_rows(points: Matrix) -> Matrix:
    length = row_norms(points)
    length[length == 0] = 1
    if not isinstance(points, np.ndarray):
        values = points.data / length.repeat(np.diff(points.indptr))
        return sparse.csr_array((values, points.indices, points.indptr), points.shape)
    return points / length[:, None]
