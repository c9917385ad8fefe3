"""The five newest methods against general solvers, and transcriptions that take no shortcut."""

import numpy as np
import pytest
from numpy.linalg import inv, norm, pinv, svd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import polar, solve_sylvester
from scipy.optimize import approx_fprime, brentq, minimize
from scipy.spatial.distance import cdist
from scipy.special import expit

from tagsift import LENFN, NLR, PLR, PMLMA, InputError, Schirn
from tagsift.methods import checks
from tagsift.solvers import least_squares
from tests.problems import over_tagged

pytestmark = pytest.mark.filterwarnings("error")

X, Y, _ = over_tagged(40, n_labels=5, n_features=8, noise=0.3)
X = X / np.abs(X).max()
A, (n, q) = np.column_stack([X, np.ones(len(X))]), Y.shape
G = cdist(X, X, "sqeuclidean")


def size(matrix):
    return (matrix**2).sum()


def kernel_and_graph():
    K = np.exp(-G / (2 * G.mean()))
    fifth = np.sort(G, axis=1)[:, 5:6]
    s = np.sort(G, axis=1)[:, 1].mean()
    return np.column_stack([K - K.mean(axis=0), np.ones(n)]), np.exp(-G / (2 * s**2)) * (fifth >= G)


def test_nlr_descends_to_where_no_weights_and_no_single_flip_do_better():
    model = NLR(agreement_weight=2, ridge_penalty=1, max_iter=300, scale=False).fit(X, Y)
    N = Y - model.credible_labels_

    def objective(weights, N=N):
        W, V = weights.reshape(2, -1, q)
        fit = size(Y - N - A @ W) + size(1 - Y + N - A @ V) + 2 * size(A @ (W + V) - 1)
        return fit + size(weights) + 0.1 * N.sum()

    best = minimize(objective, np.zeros(2 * 9 * q))
    assert_allclose(model.decision_function(X), A @ best.x.reshape(2, -1, q)[0], atol=1e-4)
    assert model.objective_history_[-1] == pytest.approx(best.fun)
    assert 0 < N.sum() < Y.sum()
    for cell in np.flatnonzero(Y):
        assert objective(best.x, N ^ (np.arange(n * q) == cell).reshape(n, q)) > best.fun
    assert np.diff(NLR().fit(X, Y).objective_history_).max() < 0


def test_schirn_ends_at_a_stationary_point_of_its_objective():
    model = Schirn(noise_penalty=0.2, rank_reward=0.5, max_iter=130, scale=False).fit(X, Y)
    N, W = Y - model.credible_labels_, np.vstack([model.coef_.T, model.intercept_])

    def objective(flat):
        AW = A @ flat.reshape(-1, q)
        return size(Y - N - AW) + 0.2 * N.sum() + 0.1 * size(flat) - 0.5 * svd(AW)[1].sum()

    assert model.objective_history_[-1] == pytest.approx(objective(W))
    assert_allclose(minimize(objective, W.ravel()).x, W.ravel(), atol=1e-3)
    assert N.any()
    assert_array_equal(N, Y * ((A @ W) ** 2 + 0.2 < (1 - A @ W) ** 2))


def test_lenfn_matches_a_sylvester_solver_and_a_numerical_gradient():
    distances, J = np.sqrt(G), np.zeros((n, q))
    s = np.sort(distances, axis=1)[:, 1].mean()
    for i, similarity in enumerate(np.exp(-distances / (2 * s**2))):
        stretched = (similarity - similarity.min()) / np.ptp(similarity)
        near, far = Y[stretched >= 0.8].mean(axis=0), (1 - Y)[stretched <= 0.2].mean(axis=0)
        J[i] = Y[i] * (0.7 + 0.2 * near + 0.1 * far)
    P = J.T @ J / (J**2).sum(axis=0)[:, None]
    L = np.diag(P.sum(axis=1)) - P
    L = (L + L.T) / 2

    def objective(flat, W, U):
        fit = size(A @ W - J) + size(A @ W - expit(A @ flat.reshape(-1, q)) @ U)
        return fit + 10 * size(W) + np.trace(W @ L @ W.T) + 0.01 * size(U) + 10 * size(flat)

    rng, history = np.random.RandomState(0), []
    U, V = rng.standard_normal((q, q)), rng.standard_normal((9, q))
    for _ in range(4):
        H = expit(A @ V)
        W = solve_sylvester(2 * A.T @ A, 10 * np.eye(q) + L, A.T @ (J + H @ U))
        U = inv(H.T @ H + 0.01 * np.eye(q)) @ H.T @ A @ W
        V = V - 0.001 * approx_fprime(V.ravel(), objective, 1e-7, W, U).reshape(V.shape) / 2
        history.append(objective(V, W, U))
    model = LENFN(max_iter=4, scale=False, random_state=0).fit(X, Y)
    assert_allclose(model.decision_function(X), A @ W, atol=1e-6)
    assert_allclose(model.objective_history_, history, rtol=1e-6)


def on_simplex(row):
    shift = brentq(lambda t: np.maximum(row - t, 0).sum() - 1, row.max() - 2, row.max())
    return np.maximum(row - shift, 0)


def test_plr_matches_a_transcription_with_every_square_matrix():
    (K, B), b, mu, history = kernel_and_graph(), 0.1, 1000, []
    L = np.diag((B + B.T).sum(axis=1) / 2) - (B + B.T) / 2
    rng = np.random.RandomState(0)
    rng.permutation(n)  # the anchors, which are all rows here
    F, C, E, H = Y, np.eye(n), 0, rng.standard_normal((n, 4))
    for _ in range(4):
        W = inv(K.T @ K + np.eye(n + 1)) @ K.T @ F
        Q, P = polar(F @ Y.T)[0], polar(H.T @ (2 * C.T @ Y + mu * (Y - E)))[0]
        H = inv(mu * np.eye(n) - 2 * C.T @ C) @ (mu * (Y - E) - 2 * C.T @ Y) @ P.T
        free = (2 * Y @ P.T @ H.T + 2 * b * L @ F @ F.T - G) @ pinv(2 * H @ H.T, 1e-10)
        C = np.array([on_simplex(row) for row in free])
        E = np.maximum(Y - H @ P - 0.1 / mu, 0)
        top = F * (K @ W + Q @ Y) - np.maximum(F - 1, 0)
        F = Y * top / (2 * F + b * (L @ C.T + C @ L) @ F + 2e-16)
        fit = size(K @ W - F) + size(Q @ Y - F) + size(Y - C @ H @ P) + (G * C).sum()
        history.append(fit + 0.1 * abs(Y - H @ P).sum() + b * np.trace(F.T @ C @ L @ F) + size(W))
    model = PLR(graph_weight=b, max_iter=4, scale=False, random_state=0).fit(X, Y)
    assert_allclose(model.decision_function(X), K @ W, atol=1e-6)
    assert_allclose(model.objective_history_, history, rtol=1e-6)
    assert_allclose(model.confidence_, F / F.max(), atol=1e-6)


def test_pml_ma_matches_a_transcription_and_stops_a_round_late():
    (K, B), R, history = kernel_and_graph(), Y, []
    S, D, identity = (B + B.T) / 2, np.diag(B.sum(axis=1)), np.eye(n)
    while len(history) < 3 or history[-3] - history[-2] > 1e-4 * history[-3]:
        W = inv(K.T @ (identity + 0.1 * D) @ K + np.eye(n + 1)) @ K.T @ (identity + 0.1 * S) @ R
        F, V, Q = K @ W, K.T @ R / R.sum(axis=0), polar(R.T @ Y)[0]
        t = 2 * norm(2 * np.eye(q) + 0.1 * V.T @ V, 2) + 0.1 * D.max()
        apart = R @ V.T - np.diag(R.sum(axis=1)) @ K
        Z = R - 2 / t * (2 * R - F - 2 * Y @ Q + 0.1 * (D @ R - S @ F) + 0.1 * apart @ V)
        U, values, Vt = svd(Z, full_matrices=False)
        R = Y * (U * np.maximum(values - 10 / t, 0) @ Vt - np.maximum(R - 1, 0) / np.maximum(R, 1))
        fit = size(F - R) + size(Y - R @ Q.T) + 10 * norm(R, axis=0).sum() + size(W)
        graph = np.trace(F.T @ D @ F + R.T @ D @ R - 2 * F.T @ S @ R)
        history.append(fit + 0.1 * graph + 0.1 * size(np.diag(R.sum(axis=1)) @ K - R @ V.T))
    model = PMLMA(scale=False, random_state=0).fit(X, Y)
    assert_allclose(model.objective_history_, history)
    assert_allclose(model.decision_function(X), F, atol=1e-8)


@pytest.mark.parametrize("model", [NLR(), Schirn(), LENFN(max_iter=20, random_state=0)], ids=repr)
def test_features_too_large_to_factorise_give_the_same_scores(model, monkeypatch):
    words = sparse.random_array((n, 60), density=0.1, format="csr", rng=0)
    expected = model.fit(words, Y).decision_function(words)
    monkeypatch.setattr(least_squares, "_LARGEST_FACTORISED", 0)
    assert_allclose(model.fit(words, Y).decision_function(words), expected, atol=0.01)


@pytest.mark.parametrize("method", [LENFN, PLR, PMLMA])
def test_too_many_rows_to_compare_are_refused(method, monkeypatch):
    monkeypatch.setattr(checks, "machine_memory", lambda: 64 * 10**9)
    rows = sparse.eye_array(300_000, 2, format="csr")
    with pytest.raises(InputError, match=rf"{method.__name__} .*300,000.*Use Sift"):
        method().fit(rows, rows)
