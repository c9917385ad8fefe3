"""The tail's sparse mathematics, against dense NumPy and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.ridge import PENALTIES, Spectrum, Sums
from tagsift.solvers.sift.tail import index, loops
from tagsift.solvers.sift.tail.link import CellSample, fit_tail_link
from tagsift.solvers.sift.tail.regression import TailSums, TrainingViews, fit_tail_regression


def random_csr(shape, density, seed):
    return sparse.random_array(shape, density=density, format="csr", dtype="f4", rng=seed)


KEYS, TARGETS = random_csr((80, 15), 0.3, 0), random_csr((80, 12), 0.2, 1)
ONES = np.ones(80, np.float32)
ROWS, TAGS = np.indices(TARGETS.shape).reshape(2, -1)


def test_the_kernel_view_is_a_ridge_that_left_the_row_out():
    features, targets = KEYS.toarray(), TARGETS.toarray()
    spectrum = Spectrum.of(
        Sums.of(features, targets, Groups.alone(80), np.eye(15, dtype="f4")), np.eye(15, dtype="f4")
    )
    components = (features - spectrum.mean) @ spectrum.hat_basis(5, 80)
    views = TrainingViews(
        components, None, None, TARGETS, ONES > 0, ONES > 0, targets=TARGETS, weights=ONES
    )
    regression = fit_tail_regression(TailSums.of(views), np.arange(12))
    scores = regression.at(views, ROWS, TAGS).reshape(80, 12)

    features, targets = features - features.mean(axis=0), targets - targets.mean(axis=0)
    for row in range(0, 80, 16):
        others = np.arange(80) != row
        ridge = Ridge(PENALTIES[5], fit_intercept=False).fit(features[others], targets[others])
        np.testing.assert_allclose(scores[row], ridge.predict(features[[row]])[0], atol=1e-5)


def test_the_index_holds_each_keys_strongest_covariances(monkeypatch):
    monkeypatch.setattr(index, "TAGS_A_KEY", 3)
    fitted = index.fit_index(index.KeySums.of(KEYS, TARGETS, ONES))
    covariances = np.cov(KEYS.toarray().T, TARGETS.toarray().T)[:15, 15:] * 79
    fourth = np.sort(covariances)[:, [-4]].clip(0)
    expected = (covariances - fourth).clip(0) * fitted.scale[:, None]
    np.testing.assert_allclose(fitted.weights.toarray(), expected, atol=1e-6)


def test_the_index_takes_a_rows_own_part_out():
    fitted = index.fit_index(index.KeySums.of(KEYS, TARGETS, ONES))
    keys, targets = KEYS.toarray(), TARGETS.toarray()
    own = (keys * fitted.scale)[:, :, None] * targets[:, None]
    expected = np.einsum("rk,rkt->rt", keys, (fitted.weights.toarray() - own).clip(0))
    scores = fitted.at(KEYS, ROWS, TAGS, targets.ravel())
    np.testing.assert_allclose(scores, expected.ravel(), atol=1e-6)


def test_shortlists_are_the_best_of_the_dense_scores():
    fitted = index.fit_index(index.KeySums.of(KEYS, TARGETS, ONES))
    scores = (KEYS @ fitted.weights).toarray()
    order = np.argsort(-scores, kind="stable")[:, :4]
    np.testing.assert_array_equal(loops().best_columns(scores, 4), order)
    is_scored = np.take_along_axis(scores, order, axis=1) > 0
    np.testing.assert_array_equal(fitted.best(KEYS, 4), np.where(is_scored, order, -1))


def test_the_link_finds_the_curve_above_a_floor():
    rng = np.random.default_rng(0)
    mean, rate = np.full(3, 0.3), np.full(3, 0.1)
    tags, scores = rng.integers(3, size=30_000), rng.normal(size=(1, 30_000))
    true = expit(logit(0.2) - 0.5 + 1.5 * np.arcsinh(scores[0] / 0.3))
    given = (rng.random(len(tags)) < 0.1 + 0.9 * true).astype(float)
    cells = CellSample(tags, scores, given, *np.ones((2, len(tags))))
    link = fit_tail_link(cells, 1, mean, rate, 100)
    assert expit(link(scores, tags)) == pytest.approx(true, abs=0.02)
