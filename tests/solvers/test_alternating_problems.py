"""The alternating solvers report their stated objectives, never raise them, and end at rest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tagsift.solvers import least_squares
from tagsift.solvers.factorisation import TermWeights, factorise
from tagsift.solvers.history import Stopping
from tagsift.solvers.matrices import with_ones
from tagsift.solvers.neighbours import nearest_neighbours
from tagsift.solvers.ranking import fit_weighted_ranking
from tagsift.solvers.subspaces import SubspaceSettings, fit_subspaces, heat_laplacian
from tests.problems import over_tagged


def size(A):
    return (A**2).sum()


def assert_descends(objective):
    assert np.diff(objective).max() <= 1e-9 * abs(objective[0])
    assert objective[-1] < objective[0]


@pytest.fixture(params=range(3))
def problem(request):
    X, candidates, _ = over_tagged(40, n_labels=5, noise=0.3, spread=1, seed=request.param)
    return X / 3, candidates.astype(float)


@pytest.mark.parametrize(("m", "largest_factorised"), [(2, 100), (6, 100), (4, 0)])
def test_subspaces(problem, monkeypatch, m, largest_factorised):
    monkeypatch.setattr(least_squares, "_LARGEST_FACTORISED", largest_factorised)
    X, Y = problem
    L = heat_laplacian(*nearest_neighbours(X, 4))
    (Z, B, P, W), history = fit_subspaces(
        X,
        Y,
        L,
        SubspaceSettings(c=4, m=m, alpha=2, beta=0.5, mu=0.3, eta=0.7),
        Stopping(2000, 1e-10),
    )
    error = Z - X @ P @ W
    fit = size(error) + 2 * size(Y - Z @ B) + 0.5 * np.trace(Z.T @ L @ Z)
    stated = (fit + 0.3 * size(W) + 0.7 * (size(Z) + size(B) + size(P))) / 2
    assert history.objective[-1] == pytest.approx(stated)
    assert_descends(history.objective)
    # The gradients in Z, B, P and W vanish.
    assert_allclose(error + 0.5 * L @ Z + 0.7 * Z, 2 * (Y - Z @ B) @ B.T, atol=2e-3)
    assert_allclose(0.7 * B, 2 * Z.T @ (Y - Z @ B), atol=2e-3)
    assert_allclose(0.7 * P, X.T @ error @ W.T, atol=2e-3)
    assert_allclose(0.3 * W, (X @ P).T @ error, atol=2e-3)


def test_heat_laplacian_by_hand():
    L = heat_laplacian(*nearest_neighbours(np.array([[0.0], [1.0], [5.0]]), 1))
    near, far = np.exp(-((1 / 2) ** 2)), np.exp(-((4 / 2) ** 2))
    assert_allclose(L.toarray(), [[near, -near, 0], [-near, near + far, -far], [0, -far, far]])


@pytest.mark.parametrize(("rank", "container"), [(3, np.asarray), (7, sparse.csr_array)])
def test_factorisation(problem, rank, container):
    X, Y = problem
    rng = np.random.RandomState(0)
    (G, S, F, W), history = factorise(
        container(X), Y, rank, TermWeights(l1=0.5, l2=2, l3=0.7), Stopping(60, 0), rng
    )
    fit = size(Y - G @ S) + 0.5 * size(X - G @ F) + 2 * size(with_ones(X) @ W - G @ S)
    assert history.objective[-1] == pytest.approx(fit + 0.7 * np.abs(W).sum())
    assert_descends(history.objective)
    assert min(G.min(), S.min()) >= 0


@pytest.mark.parametrize("kind", ["concave", "linear"])
def test_weighted_ranking(problem, kind):
    X, Y = problem
    rng = np.random.RandomState(0)
    R, slopes = Y.T @ Y / 100, rng.rand(*Y.shape)

    def prior(P):
        if kind == "linear":
            return (slopes * P).sum(), slopes
        return -np.trace(P @ R @ P.T), -2 * P @ R

    W, P, history = fit_weighted_ranking(
        X, Y > 0, prior, c1=8, stopping=Stopping(50, 1e-5), rng=rng
    )
    f = X @ W
    loss = sum(
        max(0, P[i, j] - P[i, other]) * max(0, 1 - f[i, j] + f[i, other]) / (4 * Y[i].sum())
        for i, j in np.argwhere(Y)
        for other in range(5)
    )
    assert history.objective[-1] == pytest.approx(size(W) + 8 * loss + prior(P)[0])
    assert_descends(history.objective)
    assert (P <= Y).all()
    assert (P.sum(axis=1) >= 1 - 1e-12).all()
