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

from tagsift._arrays import Array, Matrix
from tagsift.solvers.compiling import compiled

_MAX_NEWTON_STEPS = 100
_MAX_CONJUGATE_STEPS = 250
_MAX_DUAL_PASSES = 100
_FORCING = 0.1
_CACHED_ROWS = 64

# All parts compile into one function. Compiled apart, they add up in one order when fresh and in
# another when loaded from the cache, so that the first run would differ from later ones.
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
        if isinstance(X, np.ndarray):
            values, columns, starts = X.ravel(), np.empty(0), X.shape[1] * np.arange(len(X) + 1)
        else:
            values, columns, starts = X.data, X.indices, X.indptr
        return cls(
            np.require(values, np.float64, ["C", "W"]),
            # Unsigned indices spare every access a test for wrapping around.
            np.array(columns, dtype=np.uint32),
            np.array(starts, dtype=np.uint64),
            X.shape[1],
        )


# The two products take many rows a call, as Numba's reference counting outweighs one short row.
@_inlined
def _margins(X: Rows, rows: Array, w: Array) -> Array:
    """[X[rows], 1] @ w"""
    values, columns, starts, n_features = X
    margins = np.empty(rows.size)
    for i in range(rows.size):
        start, stop = starts[rows[i]], starts[rows[i] + 1]
        total = w[n_features]
        if columns.size:
            for entry in range(start, stop):
                total += values[entry] * w[columns[entry]]
        else:
            for column in range(stop - start):
                total += values[start + column] * w[column]
        margins[i] = total
    return margins


@_inlined
def _add_rows(X: Rows, rows: Array, amounts: Array, factor: float, w: Array) -> None:
    """w += factor * amounts @ [X[rows], 1]"""
    values, columns, starts, n_features = X
    total = 0.0
    for i in range(rows.size):
        start, stop = starts[rows[i]], starts[rows[i] + 1]
        amount = factor * amounts[i]
        total += amount
        if columns.size:
            for entry in range(start, stop):
                w[columns[entry]] += amount * values[entry]
        else:
            for column in range(stop - start):
                w[column] += amount * values[start + column]
    w[n_features] += total


@_inlined
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@_inlined
def _newton_direction(X: Rows, active: Array, gradient: Array) -> Array:
    """Solve (I + 2 A'A) step = -gradient roughly, where A holds the rows inside the margin."""
    step, residual, search = np.zeros_like(gradient), -gradient, -gradient
    image = np.empty_like(gradient)
    error = _dot(residual, residual)
    good_enough = _FORCING**2 * error
    for _ in range(_MAX_CONJUGATE_STEPS):
        for j in range(step.size):
            image[j] = search[j]
        for first in range(0, active.size, _CACHED_ROWS):
            rows = active[first : first + _CACHED_ROWS]
            _add_rows(X, rows, _margins(X, rows, search), 2.0, image)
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


@_inlined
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


@_inlined
def _descend_dual(X: Rows, rows: Array, signs: Array, tolerance: float, w: Array) -> None:
    """Bring w from zero to near its optimum by dual coordinate descent. `X` must be sparse."""
    values, columns, starts, n_features = X
    duals, curvature = np.zeros(rows.size), np.empty(rows.size)
    for i in range(rows.size):
        entries = values[starts[rows[i]] : starts[rows[i] + 1]]
        curvature[i] = (
            _dot(entries, entries) + 1.5
        )  # 1 for the intercept, 1/2 for the squared loss.
    order, state = np.arange(rows.size), 1
    for _ in range(_MAX_DUAL_PASSES):
        # A fixed order converges far more slowly. A private generator keeps threads repeatable.
        for i in range(rows.size):
            state = state * 48271 % 2147483647
            j = state * (i + 1) >> 31
            order[i], order[j] = order[j], order[i]
        moved = 0.0  # About a quarter of the squared gradient.
        for place in range(rows.size):
            i = int(order[place])
            start, stop = starts[rows[i]], starts[rows[i] + 1]
            margin = w[n_features]
            for entry in range(start, stop):
                margin += values[entry] * w[columns[entry]]
            change = max((1 - signs[i] * margin - duals[i] / 2) / curvature[i], -duals[i])
            if change != 0:
                duals[i] += change
                w[n_features] += change * signs[i]
                for entry in range(start, stop):
                    w[columns[entry]] += change * signs[i] * values[entry]
                moved += change**2 * curvature[i] ** 3
        if 4 * moved <= tolerance**2 * _dot(w, w):
            break


@_inlined
def _fit_one(X: Rows, rows: Array, signs: Array, tolerance: float, w: Array) -> tuple[Array, bool]:
    """Improve `w` in place. Return each row's slack, 1 - sign * margin, and whether w converged."""
    if X.columns.size and rows.size < X.n_features and _dot(w, w) == 0:
        _descend_dual(X, rows, signs, tolerance, w)
    slack = 1 - signs * _margins(X, rows, w)
    active, pull = np.empty_like(rows), np.empty(rows.size)
    for _ in range(_MAX_NEWTON_STEPS):
        gradient, n_active = w.copy(), 0
        for i in range(rows.size):
            active[n_active], pull[n_active] = rows[i], signs[i] * slack[i]
            n_active += slack[i] > 0
        _add_rows(X, active[:n_active], pull, -2.0, gradient)
        if _dot(gradient, gradient) <= tolerance**2 * max(_dot(w, w), 1e-12):
            return slack, True
        step = _newton_direction(X, active[:n_active], gradient)
        change = signs * _margins(X, rows, step)
        length = _step_length(w, step, slack, change)
        for j in range(w.size):
            w[j] += length * step[j]
        for i in range(rows.size):
            slack[i] -= length * change[i]
    return slack, False


@compiled(fastmath=True, error_model="numpy")
def _fit_all(X: Rows, signs: Array, tolerance: float, weights: Array) -> tuple[Array, Array]:
    accuracy, converged = np.zeros(len(signs)), np.zeros(len(signs), dtype=np.bool_)
    for problem in range(len(signs)):
        rows = np.nonzero(signs[problem])[0]
        own = signs[problem][rows]
        slack, converged[problem] = _fit_one(X, rows, own, tolerance, weights[problem])
        for i in range(rows.size):
            accuracy[problem] += (own[i] * (1 - slack[i]) > 0) == (own[i] > 0)
        accuracy[problem] /= max(rows.size, 1)
    return accuracy, converged


def fit_svms(
    X: Rows, signs: Array, start: Array | None = None, tolerance: float = 1e-3
) -> tuple[Array, Array, Array]:
    """Fit one SVM for each row of `signs`.

    Parameters
    ----------
    X : Rows
    signs : array of shape (n_problems, n_rows)
        Each row's class in each problem, +1 or -1, or 0 where it takes no part.
    start : array of shape (n_problems, n_features + 1), optional
        Weights to start from.
    tolerance : float, default=1e-3
        Stop at ``|gradient| <= tolerance |w|``. The objective is 1-strongly convex, so this
        bounds the relative error of w.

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
    accuracy, converged = _fit_all(X, signs, tolerance, weights)
    return weights, accuracy, converged
