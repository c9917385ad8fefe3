"""PML-lc's and PML-fp's problem: a ranking SVM whose pairs are weighted by learnt confidences.

With scores ``f = XW``, confidences P, and ``cost_i = c1 / g_i`` for a row with g_i pairs::

    |W|² + sum_i cost_i sum_{j in C_i} sum_{l != j} max(0, P_ij - P_il) max(0, 1 - f_ij + f_il)
         + Omega(P)
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.solvers.compiling import compiled
from tagsift.solvers.history import History, Stopping, has_settled
from tagsift.solvers.matrices import squared_norm
from tagsift.solvers.row_confidences import best_confidences

# Omega's value and gradient at P. It must be concave, so that its tangent lies above it.
Prior = Callable[[Array], tuple[float, Array]]

_PASSES_A_ROUND = 10


def fit_weighted_ranking(
    X: Matrix,
    candidates: Array,
    prior: Prior,
    *,
    c1: float,
    stopping: Stopping,
    rng: np.random.RandomState,
) -> tuple[Array, Array, History]:
    """Alternate between W and P, starting from full confidence. Return W, P and the history."""
    svm = RankingSVM(X, candidates, c1)
    P = candidates.astype(float)
    W, size_and_loss = svm.W.copy(), svm.objective(svm.W, P)
    objective: list[float] = []
    for _ in track(range(stopping.max_iter), "Ranking the candidates"):
        reached, gap = svm.improve(P, _PASSES_A_ROUND, stopping.tol, rng)
        # The SVM climbs its dual, so a solve that was cut short can be worse than the last.
        if reached < size_and_loss:
            W = svm.W.copy()
        P = best_confidences(X @ W, candidates, svm.costs, prior(P)[1])
        size_and_loss = svm.objective(W, P)
        objective.append(size_and_loss + prior(P)[0])
        # Omega may be negative, so the change is measured against the SVM's part alone.
        shifted = [value - objective[-1] + size_and_loss for value in objective[-2:]]
        if gap <= stopping.tol * reached and has_settled(shifted, stopping.tol):
            return W, P, History(objective, converged=True)
    return W, P, History(objective, converged=False)


class RankingSVM:
    """Dual coordinate ascent for fixed P. The duals, one a pair, carry over when P changes."""

    def __init__(self, X: Matrix, candidates: Array, c1: float) -> None:
        self._X, self._rows = X, sparse.csr_array(X)
        self._candidates = sparse.csr_array(candidates)
        n_labels = candidates.shape[1]
        self.costs = c1 / np.maximum(candidates.sum(axis=1) * (n_labels - 1), 1)
        self.W = np.zeros((X.shape[1], n_labels))
        self._duals = np.zeros((self._candidates.nnz, n_labels))

    def objective(self, W: Array, P: Array) -> float:
        """The size of W and its weighted loss."""
        C = self._candidates
        return squared_norm(W) + _loss(self._X @ W, P, C.indptr, C.indices, self.costs)

    def improve(
        self, P: Array, max_passes: int, tol: float, rng: np.random.RandomState
    ) -> tuple[float, float]:
        """Update `W`. Return its objective, and a bound on how far that is from the least."""
        X, C = self._rows, self._candidates
        for _ in range(max_passes):
            order = rng.permutation(len(P))
            _ascend(
                (X.indptr, X.indices, X.data),
                (C.indptr, C.indices),
                order,
                P,
                self.costs,
                self._duals,
                self.W,
            )
            primal = self.objective(self.W, P)
            gap = primal - (float(self._duals.sum()) - squared_norm(self.W))
            if gap <= tol * primal:
                break
        return primal, gap


@compiled(fastmath=True)
def _loss(scores: Array, P: Array, starts: Array, labels: Array, costs: Array) -> float:
    total = 0.0
    for row in range(len(P)):
        f, p = scores[row], P[row]
        for j in labels[starts[row] : starts[row + 1]]:
            loss = 0.0
            for other in range(len(f)):
                loss += max(0.0, p[j] - p[other]) * max(0.0, 1 - f[j] + f[other])
            total += costs[row] * loss
    return total


@compiled()
def _ascend(
    X: tuple[Array, Array, Array],
    candidates: tuple[Array, Array],
    order: Array,
    P: Array,
    costs: Array,
    duals: Array,
    W: Array,
) -> None:
    """One pass over every pair. A row's pairs act on its scores, and reach W together."""
    (indptr, columns, values), (starts, labels) = X, candidates
    n_labels = W.shape[1]
    f, change = np.empty(n_labels), np.empty(n_labels)
    for row in order:
        size, p = 0.0, P[row]
        f[:] = 0
        change[:] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            value, weights = values[entry], W[columns[entry]]
            size += value * value
            for label in range(n_labels):
                f[label] += value * weights[label]
        rate = 1 / max(size, 1e-12)
        for pair in range(starts[row], starts[row + 1]):
            j, alpha = labels[pair], duals[pair]
            for other in range(n_labels):
                limit = costs[row] * max(0.0, p[j] - p[other])
                new = min(max(alpha[other] + (1 - f[j] + f[other]) * rate, 0.0), limit)
                if new != alpha[other]:
                    step = (new - alpha[other]) / 2
                    alpha[other] = new
                    change[j] += step
                    change[other] -= step
                    f[j] += step * size
                    f[other] -= step * size
        for entry in range(indptr[row], indptr[row + 1]):
            value, weights = values[entry], W[columns[entry]]
            for label in range(n_labels):
                weights[label] += value * change[label]
