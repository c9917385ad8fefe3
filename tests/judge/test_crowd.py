"""Votes, against the binomial distribution and crowds whose habits are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import check_grad, minimize
from scipy.special import expit, logit

from tagsift import Sift
from tagsift.judge import crowd as crowds
from tagsift.judge.crowd import Crowd, fit_crowd
from tests.judge.tables import table_of
from tests.problems import one_label_each, over_tagged


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def voted(gave, saw):
    """`gave` is by row, tag and labeller. A tag that nobody gave has no pair."""
    given = gave.any(axis=2)
    votes, panels = (sparse.csr_array(each, dtype=float) for each in (gave[given], saw))
    return replace(table_of(given), votes=votes, panels=panels)


def picks(rng, choices, n_voters):
    """By row, tag and labeller: each picks one tag, in proportion to the row's `choices`."""
    shares = choices / choices.sum(axis=1, keepdims=True)
    return rng.multinomial(1, shares, (n_voters, len(shares))).transpose(1, 2, 0)


def kept_by_votes(X, votes):
    model = Sift(n_centers=100, random_state=0)
    return model.fit(X, votes > 0, votes=votes, voters=votes.sum(axis=1)).credible_labels_ > 0


def test_votes_weigh_as_a_ratio_of_truncated_binomials():
    counts = np.array([1, 2, 4])
    pairs = voted(np.arange(4) < counts[:, None, None], np.ones((3, 4)))
    true, false = (stats.binom(4, chance) for chance in (0.8, 0.1))
    seen = np.array([true.sf(0), false.sf(0)])
    crowd = Crowd(np.tile(logit([0.8, 0.1]), (4, 1)), seen, np.ones(1))
    expected = np.log(true.pmf(counts) / true.sf(0) / (false.pmf(counts) / false.sf(0)))
    np.testing.assert_allclose(crowd.evidence(pairs), expected, atol=1e-6)


def test_each_labellers_rates_are_recovered_though_unvoted_tags_are_unseen(rng):
    rates = np.array([[0.9, 0.05], [0.6, 0.1], [0.8, 0.4], [0.3, 0.3], [0.8, 0.1]])
    is_true = rng.random((4000, 2)) < 0.4
    saw = rng.random((4000, 5)).argsort(axis=1) < 4
    gave = saw[:, None] & (rng.random((4000, 2, 5)) < rates.T[1 - is_true])
    pairs = voted(gave, saw)
    crowd, shift = fit_crowd(pairs, np.zeros(len(pairs)), 1.5)
    np.testing.assert_allclose(expit(crowd.rates), rates, atol=0.03)
    assert expit(shift) == pytest.approx(is_true[gave.any(axis=2)].mean(), abs=0.02)


def test_the_gradient_is_that_of_the_loss(rng, monkeypatch):
    relative_errors = []

    def checking(loss, start, **options):
        at = rng.normal(size=len(start))
        error = check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1], at, epsilon=1e-6)
        relative_errors.append(error / np.linalg.norm(loss(at)[1]))
        return minimize(loss, start, **options)

    monkeypatch.setattr(crowds, "minimize", checking)
    pairs = voted(picks(rng, rng.random((50, 4)) ** 4, 5), np.ones((50, 5)))
    assert len(fit_crowd(pairs, rng.normal(size=len(pairs)), 1.0)[0].mixture) > 1
    assert relative_errors[0] < 1e-4


@pytest.mark.parametrize("n_voters", [5, 10])
@pytest.mark.parametrize("noise", [0, 0.15])
def test_labellers_who_each_pick_one_of_several_true_tags_lose_none(rng, n_voters, noise):
    X, candidates, truth = over_tagged(n_rows=600, n_labels=6, noise=noise, spread=0.8)
    votes = picks(rng, candidates, n_voters).sum(axis=2)
    assert kept_by_votes(X, votes)[(votes > 0) & (truth > 0)].mean() > 0.95


@pytest.mark.parametrize("n_voters", [5, 10])
@pytest.mark.parametrize("spread", [1, 4])
def test_a_clear_majority_outvotes_stray_picks(rng, n_voters, spread):
    X, _, truth = one_label_each(600, spread=spread)
    votes = picks(rng, np.where(truth, 0.8, 0.05), n_voters).sum(axis=2)
    kept, has_majority = kept_by_votes(X, votes), votes.max(axis=1) >= 0.8 * n_voters
    assert (kept != truth)[has_majority].any(axis=1).mean() < 0.05
