"""The two convex problems that split a matrix into a low-rank part and a sparse part."""

import numpy as np
from numpy.linalg import norm

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.solvers.history import History, Stopping
from tagsift.solvers.least_squares import RidgeSystem
from tagsift.solvers.matrices import squared_norm
from tagsift.solvers.proximal import rebalance, singular_value_threshold, soft_threshold

# A penalty that changes for ever can cycle. A fixed one cannot.
_ADAPTIVE_ROUNDS = 50


def split_weights(
    X: Matrix, Y: Array, *, lam: float, beta: float, gamma: float, stopping: Stopping
) -> tuple[Array, Array, History]:
    """PML-NI's problem, by ADMM. Return U and V, each (n_features, n_labels), and the history.

    Minimises ``1/2 |Y - XW|² + lam/2 |W|² + beta |U|_* + gamma |V|_1`` with ``W = U + V``.
    """
    system, XtY = RidgeSystem(X), X.T @ Y
    W = U = V = M = np.zeros_like(XtY)
    mu, objective = 1.0, []
    for _ in track(range(stopping.max_iter), "Separating the noise from the weights"):
        before = W, U, V
        W = system.solve(XtY + mu * (U + V) + M, lam + mu, W)
        U, nuclear_norm = singular_value_threshold(W - V - M / mu, beta / mu)
        V = soft_threshold(W - U - M / mu, gamma / mu)
        both = U + V
        M = M + mu * (both - W)

        fit = squared_norm(Y - X @ both) + lam * squared_norm(both)
        objective.append(fit / 2 + beta * nuclear_norm + gamma * float(np.abs(V).sum()))
        violation = float(norm(both - W))
        movement = _distance((W, U, V), before)
        if max(violation, movement) <= stopping.tol * max(float(norm(W)), 1e-3):
            return U, V, History(objective, converged=True)
        if len(objective) <= _ADAPTIVE_ROUNDS:
            mu = rebalance(mu, violation, movement)
    return U, V, History(objective, converged=False)


def split_labels(
    X: Matrix, Y: Array, *, eta: float, beta: float, gamma: float, stopping: Stopping
) -> tuple[Array, Array, History]:
    """PML-LRS's problem, by ADMM. Return W (n_features, n_labels), T like Y, and the history.

    Minimises ``eta/2 |T - XW|² + |T|_* + beta |E|_1 + gamma |W|_*`` with ``Y = T + E``, through
    the copies ``J = T`` and ``Z = W``. Solving for W and T together leaves two blocks, for which
    ADMM is known to converge.
    """
    system = RidgeSystem(X)
    J, E, M1, M2 = Y, np.zeros_like(Y), np.zeros_like(Y), np.zeros_like(Y)
    W = Z = M3 = np.zeros((X.shape[1], Y.shape[1]))
    mu, objective = eta, []
    for _ in track(range(stopping.max_iter), "Separating the noise from the labels"):
        before = J, E, Z
        target = (Y - E + J + (M1 - M2) / mu) / 2  # what the constraints ask of T
        share = eta / (eta + 2 * mu)
        W = system.solve(X.T @ target + (Z - M3 / mu) / (2 * share), 1 / (2 * share), W)
        T = target + share * (X @ W - target)

        J, label_norm = singular_value_threshold(T + M2 / mu, 1 / mu)
        Z, weight_norm = singular_value_threshold(W + M3 / mu, gamma / mu)
        E = soft_threshold(Y - T + M1 / mu, beta / mu)
        gaps = Y - T - E, T - J, W - Z
        M1, M2, M3 = (M + mu * gap for M, gap in zip((M1, M2, M3), gaps, strict=True))

        fit, noise = squared_norm(J - X @ Z), float(np.abs(Y - J).sum())
        objective.append(eta / 2 * fit + label_norm + beta * noise + gamma * weight_norm)
        violation = sum(map(squared_norm, gaps)) ** 0.5
        movement = _distance((J, E, Z), before)
        if max(violation, movement) <= stopping.tol * norm(Y):
            return Z, J, History(objective, converged=True)
        if len(objective) <= _ADAPTIVE_ROUNDS:
            mu = rebalance(mu, violation, movement)
    return Z, J, History(objective, converged=False)


def _distance(now: tuple[Array, ...], before: tuple[Array, ...]) -> float:
    return sum(squared_norm(new - old) for new, old in zip(now, before, strict=True)) ** 0.5
