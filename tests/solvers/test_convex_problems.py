"""Each convex solver against an independent one, on a small problem."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.svm import SVR

from tagsift.solvers import least_squares
from tagsift.solvers.factorisation import lasso_sweep, non_negative_sweeps
from tagsift.solvers.history import Stopping
from tagsift.solvers.least_squares import RidgeSystem
from tagsift.solvers.low_rank import split_labels, split_weights
from tagsift.solvers.matrices import with_ones
from tagsift.solvers.proximal import project_to_least_sum, singular_value_threshold
from tagsift.solvers.ranking import RankingSVM
from tagsift.solvers.row_confidences import best_confidences
from tagsift.solvers.signed_confidences import signed_confidences
from tagsift.solvers.support_vectors import fit_support_vectors
from tests.problems import over_tagged


def minimum(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), constraints).solve(solver=cp.CLARABEL)


@pytest.fixture(params=["tall", "wide", "too large to factorise"])
def regression(request, monkeypatch):
    """Features and labels that take each of RidgeSystem's three paths."""
    n_rows, n_features = (6, 8) if request.param == "wide" else (12, 5)
    X, candidates, _ = over_tagged(n_rows, n_labels=3, n_features=n_features)
    if request.param == "too large to factorise":
        monkeypatch.setattr(least_squares, "_LARGEST_FACTORISED", 0)
        X = sparse.csr_array(X)
    return X, candidates.astype(float)


def test_ridge_system_solves_with_a_shift_for_each_column(regression):
    X, Y = regression
    shifts, B, system = np.array([0.1, 1, 10]), X.T @ Y + 1, RidgeSystem(X)
    W = np.zeros_like(B)
    for _ in range(30):
        W = system.solve(B, shifts, W)
    assert_allclose(X.T @ (X @ W) + shifts * W, B, atol=1e-8)


@pytest.mark.parametrize(("beta", "gamma"), [(0.5, 0.5), (1.0, 0.5)])
def test_split_weights(regression, beta, gamma):
    X, Y = regression
    U, V = (cp.Variable((X.shape[1], 3)) for _ in "UV")
    fit = cp.sum_squares(Y - X @ (U + V)) + 2 * cp.sum_squares(U + V)
    objective = fit / 2 + beta * cp.normNuc(U) + gamma * cp.sum(cp.abs(V))
    least, expected = minimum(objective), U.value + V.value

    U.value, V.value, history = split_weights(
        X, Y, lam=2, beta=beta, gamma=gamma, stopping=Stopping(5000, 1e-6)
    )
    assert history.converged
    assert objective.value == pytest.approx(least, rel=1e-5)
    assert history.objective[-1] == pytest.approx(objective.value)
    assert_allclose(U.value + V.value, expected, atol=1e-3)
    assert (np.abs(V.value).max() > 1e-3) == (gamma < beta)


@pytest.mark.parametrize(("eta", "beta", "gamma"), [(1, 0.5, 0.3), (3, 0.7, 0.01)])
def test_split_labels(regression, eta, beta, gamma):
    X, Y = regression
    W, T = cp.Variable((X.shape[1], 3)), cp.Variable(Y.shape)
    norms = cp.normNuc(T) + beta * cp.sum(cp.abs(Y - T)) + gamma * cp.normNuc(W)
    objective = eta / 2 * cp.sum_squares(T - X @ W) + norms
    least = minimum(objective)

    W.value, T.value, history = split_labels(
        X, Y, eta=eta, beta=beta, gamma=gamma, stopping=Stopping(5000, 1e-6)
    )
    assert history.converged
    assert objective.value == pytest.approx(least, rel=1e-5)
    assert history.objective[-1] == pytest.approx(objective.value)
    assert np.abs(W.value).max() > 0.01


def test_signed_confidences():
    rng = np.random.default_rng(0)
    candidates = over_tagged(20, noise=0.3)[1] > 0
    candidates[0], candidates[1] = False, True
    S = rng.random((20, 20)) * (rng.random((20, 20)) < 0.5) * (1 - np.eye(20))
    S /= S.sum(axis=1, keepdims=True)
    F = cp.Variable(candidates.shape)
    objective = cp.sum_squares(F - S @ F)
    constraints = [
        F[candidates] >= -0.01,
        F[~candidates] <= -0.5,
        cp.sum(cp.multiply(F, candidates), axis=1)[1:] >= 1,
    ]
    least = minimum(objective, *constraints)

    F.value, history = signed_confidences(
        sparse.csr_array(S), candidates, floor=-0.01, ceiling=-0.5, stopping=Stopping(5000, 1e-11)
    )
    assert all(constraint.value() for constraint in constraints)
    assert objective.value == pytest.approx(least, rel=1e-5)
    assert history.objective[-1] == pytest.approx(objective.value)


@pytest.mark.parametrize(("C", "epsilon"), [(10, 0.1), (0.5, 0.0)])
def test_support_vectors_match_libsvm(C, epsilon):
    X, candidates, _ = over_tagged(80)
    targets = candidates - 0.5
    model, converged = fit_support_vectors(
        X[:60], targets[:60], gamma=0.1, C=C, epsilon=epsilon, stopping=Stopping(5000, 1e-5)
    )
    peer = SVR(gamma=0.1, C=C, epsilon=epsilon, tol=1e-6)
    expected = [peer.fit(X[:60], column).predict(X) for column in targets[:60].T]
    assert converged
    assert_allclose(model(X), np.transpose(expected), atol=2e-3)


def test_ranking_svm_also_after_the_confidences_change():
    rng = np.random.RandomState(0)
    X, candidates, _ = over_tagged(15, n_features=3, noise=0.4)
    X, candidates = with_ones(X), candidates > 0
    svm = RankingSVM(X, candidates, c1=5)
    i, j, other = np.nonzero(candidates[:, :, None] & ~np.eye(4, dtype=bool))
    for P in (candidates * 1.0, candidates * rng.rand(15, 4)):
        W = cp.Variable((4, 4))
        weights = 5 * np.maximum(P[i, j] - P[i, other], 0) / np.bincount(i)[i]
        loss = weights @ cp.pos(1 - (X @ W)[i, j] + (X @ W)[i, other])
        least = minimum(cp.sum_squares(W) + loss)

        reached, gap = svm.improve(P, 5000, 1e-7, rng)
        assert reached == pytest.approx(least, rel=1e-6)
        assert gap == pytest.approx(0, abs=1e-5)
        assert_allclose(svm.W, W.value, atol=1e-3)


@pytest.mark.parametrize("mean_slope", [-0.6, -0.2, 0.5])
def test_row_confidences(mean_slope):
    rng = np.random.default_rng(1)
    candidates = over_tagged(30, n_labels=9, noise=0.6)[1] > 0
    scores, costs = rng.normal(size=(30, 9)), rng.uniform(0.02, 0.3, 30)
    slopes = rng.normal(mean_slope, 0.4, size=(30, 9))
    i, j, other = np.nonzero(candidates[:, :, None] & ~np.eye(9, dtype=bool))
    hinge = costs[i] * np.maximum(1 - scores[i, j] + scores[i, other], 0)
    P = cp.Variable((30, 9))
    objective = hinge @ cp.pos(P[i, j] - P[i, other]) + cp.sum(cp.multiply(slopes, P))
    constraints = [P >= 0, candidates >= P, cp.sum(P, axis=1) >= 1]
    least = minimum(objective, *constraints)

    P.value = best_confidences(scores, candidates, costs, slopes)
    assert all(constraint.value() for constraint in constraints)
    assert objective.value == pytest.approx(least, abs=1e-5)


def test_lasso_sweeps():
    X, Y, _ = over_tagged(20, n_features=5)
    X[:, 2] = 0
    expected = cp.Variable((5, 4))
    minimum(cp.sum_squares(Y - X @ expected) / 2 + 1.5 * cp.sum(cp.abs(expected)))

    A, W, residual = sparse.csc_array(X), np.zeros((5, 4)), Y.astype(float)
    for _ in range(300):
        lasso_sweep(A.indptr, A.indices, A.data, W, residual, 1.5)
    assert_allclose(W, expected.value, atol=1e-4)
    assert_allclose(residual, Y - X @ W, atol=1e-10)


def test_non_negative_sweeps():
    G, Y, _ = over_tagged(20, n_features=3)
    expected = cp.Variable((3, 4), nonneg=True)
    minimum(cp.sum_squares(Y - G @ expected))

    S = np.ones((3, 4))
    for _ in range(100):
        S = non_negative_sweeps(G.T @ G, G.T @ Y, S)
    assert_allclose(S, expected.value, atol=1e-4)


def test_projection_to_least_sum():
    rng = np.random.default_rng(0)
    A, mask, total = rng.normal(size=(12, 5)), rng.random((12, 5)) < 0.6, rng.uniform(1, 2, 12)
    mask[:, 0], mask[0] = True, False
    expected = cp.Variable(A.shape, nonneg=True)
    constraints = expected[~mask] == 0, cp.sum(expected, axis=1)[1:] >= total[1:]
    minimum(cp.sum_squares(expected - A), *constraints)
    assert_allclose(project_to_least_sum(A, mask, total), expected.value, atol=1e-3)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
@pytest.mark.parametrize("threshold", [0, 2.2, 100])
def test_singular_value_threshold_matches_an_svd(shape, threshold):
    A = np.random.default_rng(0).normal(size=shape)
    left, values, right = np.linalg.svd(A, full_matrices=False)
    values = np.maximum(values - threshold, 0)
    shrunk, norm = singular_value_threshold(A, threshold)
    assert_allclose(shrunk, left * values @ right, atol=1e-10)
    assert norm == pytest.approx(values.sum())
