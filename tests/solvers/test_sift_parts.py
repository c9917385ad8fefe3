"""Each part of Sift against something independent."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from tagsift.solvers.sift import context, floor, linear, noise, ridge, shares
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.kernel_map import fit_kernel_map, fit_sphere
from tagsift.solvers.sift.link import Link, fit_link
from tagsift.solvers.sift.regression import Mapped, fit_stacking
from tagsift.solvers.sift.tag_rates import tag_rates

PENALTY_OF_4 = list(ridge.PENALTIES).index(4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_whitened_features_reproduce_the_kernel(rng):
    X = rng.normal(size=(40, 5))
    points = fit_sphere(X)(X)
    kernel = fit_kernel_map(points, 40, rng)
    features = (kernel(points) + kernel.mean) @ kernel.whitening()
    distance = cdist(points, points, "sqeuclidean")
    distance /= distance.mean()
    expected = np.exp(-distance) + np.exp(-4 * distance) / 2
    np.testing.assert_allclose(features @ features.T, expected, atol=3e-3)


def test_one_large_column_does_not_swamp_sparse_rows(rng):
    X = np.c_[rng.random((100, 50)) < 0.1, np.full(100, 1e6)]
    assert fit_sphere(X)(X)[:, :50].max() > 0.1


def test_ridge_and_its_left_out_scores_match_refits(rng):
    features, targets = rng.normal(size=(30, 6)), rng.random((30, 3))
    halves = (
        ridge.Sums.of(features[at::2], targets[at::2], Groups.alone(15), np.eye(6)) for at in (0, 1)
    )
    sums = next(halves) + next(halves)
    spectrum = ridge.Spectrum.of(sums, np.eye(6))
    fitted = ridge.fit_ridge(sums, spectrum, PENALTY_OF_4)

    expected = Ridge(alpha=4).fit(features, targets).predict(features)
    np.testing.assert_allclose(fitted.scores(features) + fitted.mean, expected, atol=1e-5)
    refits = []
    for row in range(30):
        x, y = np.delete(features, row, axis=0), np.delete(targets, row, axis=0)
        refits.append(Ridge(alpha=4).fit(x, y).predict(features[[row]])[0] - y.mean(axis=0))
    left_out = fitted.left_out(features, spectrum.leverage(features), targets, Groups.alone(30))
    np.testing.assert_allclose(left_out, refits, atol=1e-5)


def test_rows_with_near_copies_are_scored_by_a_weighted_ridge_without_their_groups(rng):
    features, targets = rng.normal(size=(60, 6)), rng.random((60, 3))
    firsts = np.r_[np.arange(30), np.arange(30, 60, 3).repeat(3)]
    groups = Groups.of(firsts, 1 / np.bincount(firsts)[firsts])
    first, second = (
        ridge.Sums.of(features[rows], targets[rows], groups[rows], np.eye(6))
        for rows in (slice(20), slice(20, 60))
    )
    spectrum = ridge.Spectrum.of(first + second, np.eye(6))
    fitted = ridge.fit_ridge(first + second, spectrum, PENALTY_OF_4)
    left_out = fitted.left_out(features, spectrum.leverage(features), targets, groups)

    for row in range(0, 60, 4):
        in_fold = (groups.weights < 1) & (groups.keys % 5 == groups.keys[row] % 5)
        seen = ~in_fold if row >= 30 else np.arange(60) != row
        x, y, weights = features[seen], targets[seen], groups.weights[seen]
        refit = Ridge(alpha=4).fit(x, y, weights).predict(features[[row]])[0]
        np.testing.assert_allclose(left_out[row], refit - np.average(y, 0, weights), atol=1e-4)


def test_the_penalty_is_the_ratio_of_noise_to_signal(rng):
    features = rng.normal(size=(300, 40))
    targets = features @ rng.normal(size=(40, 20)) + rng.normal(scale=4, size=(300, 20))
    sums = ridge.Sums.of(features, targets, Groups.alone(300), np.eye(40))
    fitted = ridge.fit_ridge(sums, ridge.Spectrum.of(sums, np.eye(40)))
    assert ridge.PENALTIES[fitted.penalty] == 4**2


def test_stacking_is_a_ridge_about_half_of_each_tags_own_score(rng):
    scores, targets = rng.normal(size=(200, 3)), rng.random((200, 3))
    rest = Ridge(alpha=600 * targets.var(axis=0).mean(), fit_intercept=False)
    rest.fit(scores, targets - targets.mean(axis=0) - scores / 2)
    np.testing.assert_allclose(fit_stacking(scores, targets), rest.coef_.T + np.eye(3) / 2, 1e-4)


def test_the_linear_model_scores_each_row_by_a_ridge_without_its_fold(rng, monkeypatch):
    monkeypatch.setattr(linear, "_penalties", lambda *_: 0.3)
    X = (rng.random((60, 12)) < 0.3).astype(np.float32)
    targets = rng.random((60, 2)).astype(np.float32)
    points = sparse.csr_array(X)
    groups = Groups.of(np.arange(60).clip(max=50), np.r_[np.ones(50), np.full(10, 0.1)])
    scores = linear.fit_linear(points, targets, groups, None, 30).left_out(points, groups)
    held = groups.keys % 5 == (groups.keys[-1] + 1) % 5
    weights = groups.weights[~held]
    expected = Ridge(alpha=0.3).fit(X[~held], targets[~held], weights).predict(X[held])
    np.testing.assert_allclose(
        scores[held] + np.average(targets[~held], 0, weights), expected, atol=1e-4
    )


def test_context_weights_solve_the_constrained_regressions(rng):
    residuals, blind_to = rng.normal(size=(50, 5)), rng.random(5) + 0.5
    gram = residuals.T @ residuals
    weights = context._regress_each_on_the_rest(gram, 3.0, blind_to)
    for tag in range(5):
        rest = np.delete(np.arange(5), tag)
        constraint = blind_to[rest, None]
        system = np.block(
            [[gram[np.ix_(rest, rest)] + 3 * np.eye(4), constraint], [constraint.T, 0]]
        )
        expected = np.linalg.solve(system, np.r_[gram[rest, tag], 0])[:4]
        np.testing.assert_allclose(weights[:, tag], np.insert(expected, tag, 0), atol=1e-10)


def test_the_link_is_recovered_through_the_noise(rng):
    share, rate = np.array([0.3, 0.1, 0.2]), np.array([0.2, 0.1, 0.3])
    scores = rng.normal(size=(20_000, 3)) * 0.15
    true = expit(Link(share, rate, np.tile([-0.5, 1.0, 0.6], (3, 1)))(scores))
    tags = (rng.random(true.shape) < true) | (rng.random(true.shape) < rate)
    fitted = fit_link(scores, tags.astype(float), share, rate)
    assert np.abs(expit(fitted(scores)) - true).mean() < 0.01


def test_rates_are_read_from_the_floors(rng):
    rates = np.array([0.1, 0.1, 0.1, 0.1, 0.4, 0.0])
    scores = rng.normal(size=(4000, 6))
    tags = (rng.random(scores.shape) < expit(3 * scores - 3)) | (rng.random(scores.shape) < rates)
    assert floor.pooled_rate(scores[:, :4], tags[:, :4])[0] == pytest.approx(0.1, abs=0.015)
    np.testing.assert_allclose(tag_rates(scores, tags.astype(float), 0.1), rates, atol=0.04)


def test_conditioning_on_a_true_tag_matches_enumeration():
    chance = np.array([0.2, 0.5, 0.1])
    sets = np.array(list(np.ndindex(2, 2, 2)))
    weight = np.where(sets, chance, 1 - chance).prod(axis=1)
    weight[0] *= noise._EMPTY_ROW_ODDS
    fitted = SimpleNamespace(shift=0.0)
    log_odds = noise.Noise.given_a_true_tag(fitted, logit([*chance, 0.9]), np.array([0, 0, 0, 1]))
    np.testing.assert_allclose(expit(log_odds[:3]), weight @ sets / weight.sum())


def test_shares_match_a_ridge_refitted_without_each_row(rng):
    features, tags = rng.normal(size=(25, 4)), (rng.random((25, 3)) < 0.7).astype(float)
    groups = Groups.alone(25)
    spectrum = ridge.Spectrum.of(ridge.Sums.of(features, tags, groups, np.eye(4)), np.eye(4))
    rows, index = Mapped(None, features, spectrum.leverage(features), groups), np.arange(25)
    fitted = shares.fit_shares(index, rows, spectrum, tags, tags, PENALTY_OF_4)

    expected = shares.in_proportion(tags, tags)
    for _ in range(shares._ROUNDS):
        scores = cross_val_predict(Ridge(alpha=4), features, expected, cv=LeaveOneOut())
        others = (expected.sum(axis=0) - expected) / 24
        expected = shares.in_proportion(scores - others + expected.mean(axis=0), tags)
    np.testing.assert_allclose(fitted(index, rows, tags), expected, atol=1e-4)
    np.testing.assert_allclose(expected.sum(axis=1), tags.any(axis=1))
