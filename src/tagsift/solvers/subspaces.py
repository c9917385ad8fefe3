"""MUSER's problem: a regression from a subspace of the features to a subspace of the labels."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.solvers.history import History, Stopping, has_settled
from tagsift.solvers.least_squares import RidgeSystem, conjugate_gradients, ridge
from tagsift.solvers.matrices import squared_norm
from tagsift.solvers.neighbours import neighbour_graph


class Subspaces(NamedTuple):
    """The factors, for c latent labels and m latent features."""

    Z: Array  # latent labels, (n_rows, c)
    B: Array  # decoder, (c, n_labels)
    P: Array  # projection, (n_features, m)
    W: Array  # regressor, (m, c)


class SubspaceSettings(NamedTuple):
    """The sizes of `Subspaces`, and the weights of the objective's terms."""

    c: int
    m: int
    alpha: float
    beta: float
    mu: float
    eta: float


def heat_laplacian(distances: Array, indices: Array) -> Matrix:
    """The Laplacian of the symmetric neighbour graph, its kernel as wide as the mean distance."""
    width = distances.mean() if distances.any() else 1.0
    graph = neighbour_graph(indices, np.exp(-((distances / width) ** 2)))
    return sparse.csr_array(laplacian(graph.maximum(graph.T)))


def fit_subspaces(
    X: Matrix, Y: Array, L: Matrix, settings: SubspaceSettings, stopping: Stopping
) -> tuple[Subspaces, History]:
    """Minimise by block descent, from the leading singular vectors of Y::

    1/2 |Z - XPW|² + alpha/2 |Y - ZB|² + beta/2 tr(Z'LZ)
        + mu/2 |W|² + eta/2 (|Z|² + |B|² + |P|²)
    """
    c, m, alpha, beta, mu, eta = settings
    system = RidgeSystem(X)
    squares, vectors = np.linalg.eigh(Y.T @ Y)
    # Z and B share each singular value evenly, as their penalties would make them.
    Z = Y @ vectors[:, ::-1][:, :c] / np.maximum(squares[::-1][:c], 1e-6) ** 0.25
    B = ridge(Z, Y, eta / alpha)
    P, W = np.zeros((X.shape[1], m)), np.eye(m, c)
    objective: list[float] = []
    for _ in track(range(stopping.max_iter), "Fitting the subspaces"):
        P = _projection(system, X.T @ Z, W, P, eta)
        XP = X @ P
        W = ridge(XP, Z, mu)
        fitted = XP @ W
        Z = _latent_labels(beta * L, alpha * B @ B.T, fitted + alpha * (Y @ B.T), Z, eta)
        B = ridge(Z, Y, eta / alpha)

        fit = squared_norm(Z - fitted) + alpha * squared_norm(Y - Z @ B)
        sizes = mu * squared_norm(W) + eta * sum(map(squared_norm, (Z, B, P)))
        objective.append((fit + beta * float((Z * (L @ Z)).sum()) + sizes) / 2)
        if has_settled(objective, stopping.tol):
            break
    return Subspaces(Z, B, P, W), History(objective, has_settled(objective, stopping.tol))


def _projection(system: RidgeSystem, XtZ: Array, W: Array, P: Array, eta: float) -> Array:
    """Solve ``X'X P WW' + eta P = X'Z W'``: one ridge system for each eigenvector of WW'."""
    values, Q = np.linalg.eigh(W @ W.T)
    # W ignores the other directions, so the penalty sets P to 0 along them.
    used = values > 1e-12
    values, Q = values[used], Q[:, used]
    return system.solve(XtZ @ (W.T @ Q / values), eta / values, P @ Q) @ Q.T


def _latent_labels(L: Matrix, coupling: Array, target: Array, Z: Array, eta: float) -> Array:
    """Approach the solution of ``LZ + Z coupling + (1 + eta) Z = target``, in the same way."""
    values, Q = np.linalg.eigh(coupling)
    return conjugate_gradients(lambda V: L @ V + (1 + eta + values) * V, target @ Q, Z @ Q) @ Q.T
