import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from tagsift.solvers.svm import Rows, fit_svms


def problems(n_rows, n_features, density):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_features)) * (rng.random((n_rows, n_features)) < density)
    scores = rng.normal(size=(3, n_features)) @ X.T + rng.normal(0, 0.3, (3, n_rows))
    signs = np.where(scores > np.median(scores, axis=1, keepdims=True), 1, -1)
    return X, signs * (rng.random(signs.shape) < 0.7)


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(200, 10, 1), (40, 150, 0.1), (200, 30, 0.05)])
@pytest.mark.parametrize("start", [None, 3.0])
def test_weights_and_accuracy_match_liblinear(container, shape, start):
    X, signs = problems(*shape)
    weights, accuracy, converged = fit_svms(Rows.of(container(X)), signs, start)
    assert converged.all()
    for own, w, right in zip(signs, weights, accuracy, strict=True):
        rows = own != 0
        peer = LinearSVC(tol=1e-10, dual=False).fit(X[rows], own[rows])
        expected = np.append(peer.coef_, peer.intercept_)
        assert np.linalg.norm(w - expected) <= 1e-3 * np.linalg.norm(w)
        assert right == pytest.approx(peer.score(X[rows], own[rows]))


def test_an_unreachable_tolerance_is_reported():
    X, signs = problems(50, 5, 1)
    weights, _, converged = fit_svms(Rows.of(X), signs, tolerance=1e-30)
    assert not converged.any()
    assert np.isfinite(weights).all()
