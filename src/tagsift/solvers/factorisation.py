"""fPML's problem: labels and features factorised through one embedding of the rows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.solvers.compiling import compiled
from tagsift.solvers.history import History, Stopping, has_settled
from tagsift.solvers.matrices import squared_norm, squared_row_lengths, with_ones

# A sweep is cheap beside the products that prepare it, so each block gets a few.
_SWEEPS = 2


class Factors(NamedTuple):
    """The factors, for rank r."""

    G: Array  # embedding of the rows, (n_rows, r)
    S: Array  # embedding of the labels, (r, n_labels)
    F: Array  # embedding of the features, (r, n_features)
    W: Array  # weights, (n_features + 1, n_labels); the last row is the intercept


class TermWeights(NamedTuple):
    """The weights of the objective's terms, after the first."""

    l1: float
    l2: float
    l3: float


def factorise(
    X: Matrix,
    Y: Array,
    rank: int,
    weights: TermWeights,
    stopping: Stopping,
    rng: np.random.RandomState,
) -> tuple[Factors, History]:
    """Minimise by block coordinate descent, with ``A = [X, 1]`` and G and S non-negative::

    |Y - GS|² + l1 |X - GF|² + l2 |AW - GS|² + l3 |W|_1
    """
    l1, l2, l3 = weights
    A = sparse.csc_array(with_ones(X))
    size_of_X = float(squared_row_lengths(X).sum())
    G, S = _first_factors(Y, rank, rng)
    GtX = (X.T @ G).T
    F = np.linalg.pinv(G.T @ G, hermitian=True) @ GtX
    W, scores, labels = np.zeros((A.shape[1], Y.shape[1])), np.zeros(Y.shape), G @ S
    objective: list[float] = []
    for _ in track(range(stopping.max_iter), "Factorising labels and features"):
        residual = labels - scores
        for _ in range(_SWEEPS):
            lasso_sweep(A.indptr, A.indices, A.data, W, residual, l3 / (2 * l2))
        scores = labels - residual
        target = Y + l2 * scores
        gram = (1 + l2) * S @ S.T + l1 * F @ F.T
        G = non_negative_sweeps(gram, S @ target.T + l1 * (X @ F.T).T, G.T).T
        GtG, GtX = G.T @ G, (X.T @ G).T
        S = non_negative_sweeps((1 + l2) * GtG, G.T @ target, S)
        F = np.linalg.pinv(GtG, hermitian=True) @ GtX
        labels = G @ S

        # At the least-squares F this is |X - GF|², without an array the size of a dense X.
        feature_error = size_of_X - float((F * GtX).sum())
        fit = squared_norm(Y - labels) + l1 * feature_error + l2 * squared_norm(scores - labels)
        objective.append(fit + l3 * float(np.abs(W).sum()))
        # Tags that factorise exactly take the objective towards 0, where no ratio settles.
        if converged := has_settled(objective, stopping.tol) or objective[
            -1
        ] <= stopping.tol * squared_norm(Y):
            break
    return Factors(G, S, F, W), History(objective, converged)


def _first_factors(Y: Array, rank: int, rng: np.random.RandomState) -> tuple[Array, Array]:
    """One factor for each of the commonest labels, with enough noise to keep every one alive."""
    G = rng.uniform(0, 0.1, size=(len(Y), rank))
    commonest = np.argsort(-Y.sum(axis=0), kind="stable")[:rank]
    G[:, : len(commonest)] += Y[:, commonest]
    return G, non_negative_sweeps(G.T @ G, G.T @ Y, np.eye(Y.shape[1])[np.resize(commonest, rank)])


def non_negative_sweeps(gram: Array, target: Array, start: Array) -> Array:
    """Lower ``tr(V' gram V) - 2 tr(V' target)`` over V >= 0, exactly in one row at a time."""
    V = np.array(start, order="C")
    for _ in range(_SWEEPS):
        for k in np.flatnonzero(gram.diagonal() > 1e-12):
            V[k] = np.maximum(V[k] + (target[k] - gram[k] @ V) / gram[k, k], 0)
    return V


@compiled()
def lasso_sweep(
    indptr: Array, rows: Array, values: Array, W: Array, residual: Array, penalty: float
) -> None:
    """Lower ``1/2 |residual|² + penalty |W|_1`` in place, one feature of a CSC matrix at a time.

    All labels move together, so the features are read once a sweep and not once a label.
    """
    n_labels = W.shape[1]
    change = np.empty(n_labels)
    for feature in range(len(W)):
        size = 0.0
        change[:] = 0
        for entry in range(indptr[feature], indptr[feature + 1]):
            value, errors = values[entry], residual[rows[entry]]
            size += value * value
            for label in range(n_labels):
                change[label] += value * errors[label]
        if size == 0:
            continue
        moved = False
        for label in range(n_labels):
            pull = change[label] + size * W[feature, label]
            weight = (pull - min(max(pull, -penalty), penalty)) / size
            change[label] = weight - W[feature, label]
            W[feature, label] = weight
            moved |= change[label] != 0
        if moved:
            for entry in range(indptr[feature], indptr[feature + 1]):
                value, errors = values[entry], residual[rows[entry]]
                for label in range(n_labels):
                    errors[label] -= value * change[label]
