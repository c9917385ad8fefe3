"""Find the rows that are unlike all the others, at a cost linear in their number.

A row's strangeness is its distance to its neighbours in a fixed sample of the rows. It is worked
out only for the rows that are least like the mean row, and for random ones that show what is usual.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from tagsift._arrays import Array, Matrix, dense
from tagsift.solvers.sift.kernel_map import fit_sphere

_FEWEST_ROWS, _REFERENCE_ROWS, _PROBES = 100, 2000, 128
_FEWEST_SUSPECTS, _SUSPECT_SHARE = 100, 0.01
# The nearest few are skipped: they may be the row itself, its copies, or other outliers.
_NEIGHBOURS = slice(-20, -5)
# Tukey's fence: so many interquartile ranges above the upper quartile.
_FENCE, _LEAST_RANGE = 2.75, 0.02
# A text of half the usual length shares few terms with any other. Unless such texts are rare,
# that is no sign of anything.
_SHORT, _RARE = 0.5, 0.03


def find_outliers(X: Matrix, rows: Array, lengths: Array | None = None) -> Array:
    """Which of some `rows` of `X` are outliers among them, in order. `lengths` are their texts'.

    >>> X = np.random.default_rng(0).normal(size=(300, 20))
    >>> X[7] += 6
    >>> find_outliers(X, np.arange(300)).tolist()
    [7]
    """
    if len(rows) < _FEWEST_ROWS:
        return rows[:0]
    points = X if sparse.issparse(X) else fit_sphere(X[rows])(X)
    sample = np.random.default_rng(0).permutation(rows)[:_REFERENCE_ROWS]
    reference = normalize(points[sample])
    if isinstance(points, sparse.csr_array):
        lengths = np.diff(points.indptr)[rows] if lengths is None else lengths
        is_short = lengths < _SHORT * np.median(lengths)
        rows = rows if is_short.mean() < _RARE else rows[~is_short]
    likeness = points @ reference.sum(axis=0) / np.maximum(row_norms(points), 1e-12)
    n_suspects = max(_FEWEST_SUSPECTS, int(_SUSPECT_SHARE * len(rows)))
    suspects = np.sort(rows[likeness[rows].argsort()[:n_suspects]])

    strangeness = _strangeness(points[np.r_[sample[:_PROBES], suspects]], reference)
    usual, suspected = strangeness[: -len(suspects)], strangeness[-len(suspects) :]
    lower, upper = np.quantile(usual, [0.25, 0.75])
    return suspects[suspected > upper + _FENCE * max(upper - lower, _LEAST_RANGE)]


def _strangeness(points: Matrix, reference: Matrix) -> Array:
    batches = (normalize(points[rows]) for rows in gen_batches(points.shape[0], 1000))
    nearest = (np.sort(dense(batch @ reference.T))[:, _NEIGHBOURS] for batch in batches)
    cosines = np.concatenate([neighbours.mean(axis=1) for neighbours in nearest])
    if sparse.issparse(points):
        # Sparse rows are all far apart, and differ by how many times smaller their overlap is.
        return -np.log(cosines.clip(0) + 0.01)
    return np.sqrt((1 - cosines).clip(0))
