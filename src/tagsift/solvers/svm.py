"""Many linear SVMs on subsets of the rows of one matrix.

Each minimises LIBLINEAR's L2-regularised squared hinge, with w ending in the intercept:

    1/2 |w|^2 + sum_i max(0, 1 - s_i w . [x_i, 1])^2

The solver is the finite Newton method with conjugate gradients. Wide sparse problems start from
dual coordinate descent, which is quicker on them. Both read rows in place and release the GIL, so
threads share one X, and neither calls BLAS, whose own threads would compete.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from tagsift._arrays import Array, Matrix

# The objective is 1-strongly convex, so |gradient| <= tolerance |w| bounds w's relative error.
_TOLERANCE = 1e-3
_MAX_NEWTON_STEPS = 100
_MAX_CONJUGATE_STEPS = 250
_MAX_DUAL_PASSES = 100
_FORCING = 0.1

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_inlined = njit(inline="always")


class Rows(NamedTuple):
    """A matrix in one layout for compiled code: CSR, with no `columns` if it is dense."""

    values: Array
    columns: Array
    starts: Array
    n_features: int

    @classmethod
    def of(cls, X: Matrix) -> "Rows":
        """Lay out a dense or CSR matrix."""
        if sparse.issparse(X):
            values, columns, starts = X.data, X.indices, X.indptr
        else:
            values, columns, starts = X.ravel(), [], X.shape[1] * np.arange(X.shape[0] + 1)
        return cls(
            np.require(values, np.float64, ["C", "W"]),
            # Unsigned indices spare every access a test for wrapping around.
            np.array(columns, dtype=np.uint32),
            np.array(starts, dtype=np.uint64),
            X.shape[1],
        )


@_inlined
def _margin(X: Rows, row: int, w: Array) -> float:
    """w . [x, 1]"""
    start, stop = X.starts[row], X.starts[row + 1]
    total = w[X.n_features]
    if X.columns.size:
        for cell in range(start, stop):
            total += X.values[cell] * w[X.columns[cell]]
    else:
        for column in range(stop - start):
            total += X.values[start + column] * w[column]
    return total


@_inlined
def _add_row(X: Rows, row: int, amount: float, w: Array) -> None:
    """w += amount [x, 1]"""
    start, stop = X.starts[row], X.starts[row + 1]
    w[X.n_features] += amount
    if X.columns.size:
        for cell in range(start, stop):
            w[X.columns[cell]] += amount * X.values[cell]
    else:
        for column in range(stop - start):
            w[column] += amount * X.values[start + column]


@_compiled
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@_compiled
def _newton_direction(X: Rows, active: Array, gradient: Array) -> Array:
    """Solve (I + 2 A'A) step = -gradient roughly, where A holds the rows inside the margin."""
    step, residual, search = np.zeros_like(gradient), -gradient, -gradient
    image = np.empty_like(gradient)
    error = _dot(residual, residual)
    good_enough = _FORCING**2 * error
    for _ in range(_MAX_CONJUGATE_STEPS):
        for j in range(step.size):
            image[j] = search[j]
        for row in active:
            _add_row(X, row, 2 * _margin(X, row, search), image)
        length = error / _dot(search, image)
        for j in range(step.size):
            step[j] += length * search[j]
            residual[j] -= length * image[j]
        previous, error = error, _dot(residual, residual)
        if error <= good_enough:
            break
        for j in range(step.size):
            search[j] = residual[j] + error / previous * search[j]
    return step


@_compiled
def _step_length(w: Array, step: Array, slack: Array, change: Array) -> float:
    """Minimise the objective along `step`, where each row's slack falls at the rate `change`."""
    along, size = _dot(w, step), _dot(step, step)
    low, high, length = 0.0, 1e12, 1.0
    for _ in range(30):
        slope, curvature = along + length * size, size
        for i in range(slack.size):
            left = slack[i] - length * change[i]
            slope -= 2 * change[i] * max(left, 0.0)
            curvature += 2 * change[i] ** 2 * (left > 0)
        if abs(slope) <= 1e-3 * length * curvature:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = (low + high) / 2
    return length


@_compiled
def _descend_dual(X: Rows, signs: Array, rows: Array, w: Array) -> None:
    """Bring w from zero to near its optimum by dual coordinate descent."""
    duals, curvature = np.zeros(rows.size), np.empty(rows.size)
    for i, row in enumerate(rows):
        cells = X.values[X.starts[row] : X.starts[row + 1]]
        curvature[i] = _dot(cells, cells) + 1.5
    order, state = np.arange(rows.size), 1
    for _ in range(_MAX_DUAL_PASSES):
        # A fixed order converges far more slowly. A private generator keeps threads repeatable.
        for i in range(rows.size):
            state = state * 48271 % 2147483647
            j = state * (i + 1) >> 31
            order[i], order[j] = order[j], order[i]
        moved = 0.0  # About a quarter of the squared gradient.
        for i in order:
            slope = signs[rows[i]] * _margin(X, rows[i], w) - 1 + duals[i] / 2
            change = max(-slope / curvature[i], -duals[i])
            if change != 0:
                duals[i] += change
                _add_row(X, rows[i], change * signs[rows[i]], w)
                moved += change**2 * curvature[i] ** 3
        if 4 * moved <= _TOLERANCE**2 * _dot(w, w):
            break


@_compiled
def _fit_one(X: Rows, signs: Array, w: Array) -> tuple[float, bool]:
    rows = np.nonzero(signs)[0]
    if X.columns.size and rows.size < X.n_features and _dot(w, w) == 0:
        _descend_dual(X, signs, rows, w)
    slack, change = np.empty(rows.size), np.empty(rows.size)
    active = np.empty_like(rows)
    for i, row in enumerate(rows):
        slack[i] = 1 - signs[row] * _margin(X, row, w)
    converged = False
    for _ in range(_MAX_NEWTON_STEPS):
        gradient, n_active = w.copy(), 0
        for i, row in enumerate(rows):
            if slack[i] > 0:
                _add_row(X, row, -2 * slack[i] * signs[row], gradient)
                active[n_active] = row
                n_active += 1
        converged = _dot(gradient, gradient) <= _TOLERANCE**2 * max(_dot(w, w), 1e-12)
        if converged:
            break
        step = _newton_direction(X, active[:n_active], gradient)
        for i, row in enumerate(rows):
            change[i] = signs[row] * _margin(X, row, step)
        length = _step_length(w, step, slack, change)
        for j in range(w.size):
            w[j] += length * step[j]
        for i in range(rows.size):
            slack[i] -= length * change[i]
    n_right = 0
    for i, row in enumerate(rows):
        n_right += slack[i] < 1 or (slack[i] == 1 and signs[row] < 0)
    return n_right / max(rows.size, 1), converged


def fit_svms(X: Rows, signs: Array, start: Array | None = None) -> tuple[Array, Array, Array]:
    """Fit one SVM for each row of `signs`.

    Parameters
    ----------
    X : Rows
    signs : array of shape (n_problems, n_rows)
        Each row's class in each problem, +1 or -1, or 0 where it takes no part.
    start : array of shape (n_problems, n_features + 1), optional
        Weights to start from.

    Returns
    -------
    weights : array of shape (n_problems, n_features + 1)
        The intercept comes last.
    accuracy, converged : arrays of shape (n_problems,)
        The accuracy is on the problem's own rows.
    """
    signs = np.require(signs, np.int8, ["C", "W"])
    weights = np.zeros((len(signs), X.n_features + 1))
    if start is not None:
        weights[:] = start
    accuracy, converged = np.zeros(len(signs)), np.zeros(len(signs), dtype=bool)
    for problem, w in enumerate(weights):
        accuracy[problem], converged[problem] = _fit_one(X, signs[problem], w)
    return weights, accuracy, converged
