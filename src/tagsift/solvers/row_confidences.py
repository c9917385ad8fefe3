"""The linear programme that PML-lc and PML-fp solve for each row's confidences.

Over p in [0, 1], summing to at least 1, with h the cost of each ordered pair of candidates::

    sum_jl h_jl max(0, p_j - p_l) + sum_j a_j p_j

On the indicator of a set S this is a cut function F(S), and between indicators it is linear.
So the minimum is at the indicator of the set with least F(S) if that is negative, and otherwise
at 1/|S| on the set with least F(S)/|S|. Both are level sets of the point x that minimises the
same function plus ``|x|²/2``, which passing flow between pairs finds quickly.
"""

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift.solvers.compiling import compiled

_MAX_SWEEPS = 500


def best_confidences(scores: Array, candidates: Array, costs: Array, slopes: Array) -> Array:
    """Solve every row. `costs` (n_rows,) weighs the hinge losses; `slopes` is Omega's gradient."""
    P, C = np.zeros(scores.shape), sparse.csr_array(candidates)
    _solve_rows(scores, np.ascontiguousarray(candidates), C.indptr, C.indices, costs, slopes, P)
    return P


@compiled()
def _solve_rows(
    scores: Array,
    candidates: Array,
    starts: Array,
    labels: Array,
    costs: Array,
    slopes: Array,
    P: Array,
) -> None:
    for row in range(len(P)):
        own, f = labels[starts[row] : starts[row + 1]], scores[row]
        h, a = np.zeros((len(own), len(own))), np.zeros(len(own))
        for j, label in enumerate(own):
            for k, other in enumerate(own):
                h[j, k] = costs[row] * max(0.0, 1 - f[label] + f[other])
            # A non-candidate's confidence is 0, which makes its pairs linear in p.
            for other in range(len(f)):
                if not candidates[row, other]:
                    a[j] += costs[row] * max(0.0, 1 - f[label] + f[other])
            a[j] += slopes[row, label]
        p = _best_level_set(h, a, _smoothed_minimum(h, a))
        for j, label in enumerate(own):
            P[row, label] = p[j]


@compiled()
def _smoothed_minimum(h: Array, a: Array) -> Array:
    """Coordinate ascent on the dual: each pair evens out as far as its cost lets flow pass."""
    x, flow = -a, np.zeros(h.shape)
    for _ in range(_MAX_SWEEPS):
        moved = capacity = 0.0
        for j in range(len(a)):
            for k in range(j):
                new = min(max(flow[j, k] + (x[j] - x[k]) / 2, -h[k, j]), h[j, k])
                step, flow[j, k] = new - flow[j, k], new
                x[j] -= step
                x[k] += step
                moved += abs(step)
                capacity += h[j, k] + h[k, j]
        if moved <= 1e-7 * capacity:
            break
    return x


@compiled()
def _best_level_set(h: Array, a: Array, x: Array) -> Array:
    """Add the candidates in falling order of x, and keep the best set on the way."""
    entered = np.zeros(len(a))  # the size of the set when each one joined
    cut, least, best_size = 0.0, np.inf, 0
    for size in range(1, len(a) + 1):
        j = -1
        for k in range(len(a)):
            if not entered[k] and (j < 0 or x[k] > x[j]):
                j = k
        cut += a[j]
        for k in range(len(a)):
            if k != j:
                cut += -h[k, j] if entered[k] else h[j, k]
        entered[j] = size
        value = cut if cut < 0 else cut / size
        if value <= least:
            least, best_size = value, size
    for j in range(len(a)):
        x[j] = 0 if entered[j] > best_size else 1 if least < 0 else 1 / best_size
    return x
