from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from scipy.stats import entropy
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier

from tagsift import MILI, InputError, TagsiftWarning, identifiability
from tagsift.methods.mili import select
from tagsift.metrics import cleaning_scores, confidence_auc
from tagsift.solvers.cross_fitting import CrossFitter
from tagsift.solvers.information import CountedInformation, select_greedily
from tagsift.solvers.learners import Learner
from tests.problems import over_tagged

X, CANDIDATES, TRUTH = over_tagged(n_rows=300, n_labels=5, noise=0.3)


def test_selection_is_the_greedy_loop_of_algorithm_2():
    gains, epsilon = np.random.default_rng(0).normal(size=CANDIDATES.shape), 0.3
    candidates = (CANDIDATES > 0) & (np.arange(300) > 4)[:, None]
    expected = np.zeros_like(candidates)
    for row, gain in enumerate(gains):
        remaining = set(np.flatnonzero(candidates[row]))
        while remaining:
            best = max(remaining, key=gain.__getitem__)
            if expected[row].any() and gain[best] < epsilon:
                break
            expected[row, best] = True
            remaining.remove(best)
    assert_array_equal(select(gains - epsilon, candidates), expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_it_cleans_and_stops_by_delta_without_a_warning(estimator):
    model = MILI(estimator=estimator, random_state=0).fit(X, CANDIDATES)
    assert cleaning_scores(TRUTH, CANDIDATES, model.credible_labels_)["verdict_f1"] > 0.9
    assert confidence_auc(TRUTH, CANDIDATES, model.confidence_) > 0.95
    falls = -np.diff(model.objective_history_) / np.abs(model.objective_history_[:-1])
    assert len(falls) == model.n_iter_ - 1 > 1
    assert falls[-1] <= 1e-5 < falls[:-1].min()


def with_margins(monkeypatch, *rounds):
    """Make the out-of-fold margins those on the candidates, and then those of each round."""
    margins = iter(rounds)
    monkeypatch.setattr(CrossFitter, "margins", lambda *_: next(margins))


@pytest.mark.parametrize("rule", ["pointwise", "paper"])
def test_a_rise_of_the_objective_is_recorded_as_it_is(rule, monkeypatch):
    sharp, blunt = 0.8 * (2 * CANDIDATES - 1), 0.2 * (2 * CANDIDATES - 1)
    with_margins(monkeypatch, TRUTH + 0.0, sharp, blunt, blunt)
    model = MILI(rule=rule, epsilon=-1, random_state=0).fit(X, CANDIDATES)
    # Every candidate is kept, and its Q has gone from 0.9 to 0.6.
    rise = CANDIDATES.sum(axis=1).mean() * np.log(0.9 / 0.6)
    assert model.objective_history_[1] - model.objective_history_[0] == pytest.approx(rise)
    assert model.n_iter_ == {"pointwise": 2, "paper": 3}[rule]


BITS = np.array(list(product([0, 1], repeat=3)))
BIT_X, BIT_Y, BIT_Q = BITS[:, :2], BITS[:, [0, 0, 1, 2]] > 0, np.array([0.9, 0.85, 0.8, 0.5])


def enumerated_entropy(*columns):
    return entropy(list(Counter(map(tuple, np.column_stack(columns))).values()))


def subsets(n):
    return [chosen for size in range(n + 1) for chosen in combinations(range(n), size)]


@pytest.mark.parametrize("uneven", [False, True])
def test_the_counted_terms_are_the_enumerated_entropies(uneven):
    x, Y = BIT_X @ [2, 1], BIT_Y
    if uneven:
        x, Y = np.digitize(X[:, 0], [-1, 0, 1]), CANDIDATES[:, :4] > 0
    counted = CountedInformation(Y, np.tile(x[:, None], 4))
    for S, k in product(subsets(4), range(4)):
        given, label = Y[:, list(S)], Y[:, k]
        left = enumerated_entropy(given, label) - enumerated_entropy(given)
        left_after_x = enumerated_entropy(given, label, x) - enumerated_entropy(given, x)
        assert counted.entropies((k,), S)[0] == pytest.approx(left, abs=1e-12)
        assert counted.information(k, S) == pytest.approx(left - left_after_x, abs=1e-12)


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
def test_the_papers_rule_skips_a_redundant_tag_and_reaches_the_least_objective(monkeypatch):
    with_margins(monkeypatch, *[(2 * BIT_Y - 1) * (2 * BIT_Q - 1)] * 3)
    model = MILI(rule="paper", epsilon=0.01, random_state=0).fit(BIT_X, BIT_Y)
    assert_array_equal(model.credible_labels_[-1], [1, 0, 1, 0])
    assert_allclose(logit(model.confidence_[-1]), [0.588, np.log(0.85), 0.470, 0], atol=1e-3)

    def objective(S):  # Eq. 16, less its constant
        return -np.log(BIT_Q[list(S)]).sum() - enumerated_entropy(BIT_Y[:, list(S)])

    of_rows = [objective(np.flatnonzero(row)) for row in model.credible_labels_]
    assert model.objective_history_[-1] == pytest.approx(np.mean(of_rows))
    assert of_rows[-1] == pytest.approx(min(map(objective, subsets(4))))
    assert of_rows[-1] + 2 * np.log(2) == pytest.approx(0.329, abs=1e-3)


def test_the_papers_rule_is_algorithm_2_run_on_each_row_alone():
    Y, x = CANDIDATES[:80] > 0, np.digitize(X[:80, :5], [-1, 0, 1])
    counted, log_likelihood = CountedInformation(Y, x), np.log([0.6, 0.5, 0.7, 0.55, 0.65])
    selected, _ = select_greedily(counted, log_likelihood, 0.07)
    assert Y.any(axis=1).sum() < selected.sum() < Y.sum()
    for candidates, kept in zip(Y, selected, strict=True):
        S = []
        while left := [k for k in np.flatnonzero(candidates) if k not in S]:
            k = max(left, key=lambda k: log_likelihood[k] + enumerated_entropy(Y[:, [*S, k]]))
            if S and counted.information(k, tuple(S)) <= 0.07:
                break
            S.append(k)
        assert sorted(S) == list(np.flatnonzero(kept))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 0.4])
def test_rare_tags_survive_beside_common_ones(noise):
    rng = np.random.default_rng(0)
    truth = rng.random((1000, 6)) < [0.8, 0.7, 0.4, 0.3, 0.05, 0.02]
    features = truth + rng.normal(0, 0.6, truth.shape)
    candidates = truth | (rng.random(truth.shape) < noise)
    kept = MILI(random_state=0).fit(features, candidates).credible_labels_
    assert (kept.sum(axis=0) / candidates.sum(axis=0)).min() > (0.05 if noise else 0.25)
    assert (kept * truth).sum() / truth.sum() > (0.8 if noise else 0.95)


def test_a_tag_that_vanishes_is_named():
    tags = pd.DataFrame(TRUTH, columns=list("abcde")).assign(stray=np.arange(300) % 50 == 0)
    with pytest.warns(TagsiftWarning, match="from every row.*'stray'"):
        assert not MILI(epsilon=10, random_state=0).fit(X, tags).credible_labels_[:, -1].any()


def test_it_warns_when_stopped_early():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert MILI(max_iter=2, random_state=0).fit(X, CANDIDATES).n_iter_ == 2


def test_epsilon_runs_from_keeping_all_to_one_tag_a_row():
    assert_array_equal(
        MILI(epsilon=-10, random_state=0).fit(X, CANDIDATES).credible_labels_, CANDIDATES
    )
    strict = MILI(epsilon=10, random_state=0).fit(X, CANDIDATES)
    assert (strict.credible_labels_.sum(axis=1) == 1).all()


def test_a_rows_own_tag_does_not_reach_its_margin():
    def margins(labels):
        learner = Learner(KNeighborsClassifier(1))
        return CrossFitter(learner, X, np.random.RandomState(0)).margins(labels)

    labels = CANDIDATES > 0
    flipped = labels ^ (np.arange(300) == 0)[:, None]
    assert_array_equal(margins(labels)[0], margins(flipped)[0])
    assert (margins(labels) != margins(flipped)).any()


def test_the_terms_match_mutual_information_where_it_can_be_counted():
    rng = np.random.default_rng(0)
    x = rng.random(3000) < 0.5
    clear, noisy, unrelated = x, x ^ (rng.random(3000) < 0.2), rng.random(3000) < 0.4
    tags = pd.DataFrame({"clear": clear, "noisy": noisy, "unrelated": unrelated, "unused": False})
    terms = identifiability(x[:, None] + rng.normal(0, 0.01, (3000, 1)), tags, random_state=0).terms
    assert list(terms.index) == list(tags)
    assert_allclose(terms.relevance, [mutual_info_score(x, tags[tag]) for tag in tags], atol=0.01)
    # "clear" is always kept and tells all that x does, so x adds nothing to it.
    assert terms.redundancy["noisy"] == pytest.approx(mutual_info_score(clear, noisy), abs=0.03)
    assert terms.score["noisy"] == pytest.approx(0, abs=0.03)


def test_the_divergence_is_what_the_linear_model_misses():
    features = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    tags = np.column_stack([features[:, 0] > 0, features.prod(axis=1) > 0])
    divergence = identifiability(features, tags, random_state=0).terms.divergence
    assert divergence.iloc[0] < 0.1 < 0.5 < divergence.iloc[1]


def test_the_condition_holds_only_where_the_features_tell():
    found = identifiability(X, CANDIDATES, TRUTH, random_state=0)
    assert found.holds > 0.9
    assert found.margin > 0.5
    shuffled = identifiability(
        np.random.default_rng(0).permutation(X), CANDIDATES, TRUTH, random_state=0
    )
    assert shuffled.holds == pytest.approx(0.5, abs=0.1)
    blind = identifiability(X, CANDIDATES, random_state=0)
    assert blind.holds is blind.margin is None
    pd.testing.assert_frame_equal(blind.terms, found.terms)


@pytest.mark.parametrize("rule", ["pointwise", "paper"])
def test_the_condition_is_counted_on_the_gains_of_the_rule_that_is_run(rule):
    confidence = MILI(rule=rule, random_state=0).fit(X, CANDIDATES).confidence_
    wins = [
        confidence[row, true] > confidence[row, false]
        for row, true in np.argwhere(TRUTH)
        for false in np.flatnonzero(CANDIDATES[row] > TRUTH[row])
    ]
    found = identifiability(X, CANDIDATES, TRUTH, rule=rule, random_state=0)
    assert found.holds == pytest.approx(np.mean(wins))


def test_a_fixed_count_of_candidates_does_not_favour_the_false_tag():
    rng = np.random.default_rng(0)
    truth = np.eye(4)[rng.integers(4, size=400)]
    candidates = np.argsort(np.argsort(truth + rng.random(truth.shape))) >= 1
    features = truth + rng.normal(0, 0.3, truth.shape)
    assert identifiability(features, candidates, truth, random_state=0).holds > 0.85


def test_truth_is_checked_against_the_candidates():
    with pytest.raises(InputError, match=r"shape \(299, 5\)"):
        identifiability(X, CANDIDATES, TRUTH[1:])
    row, column = np.argwhere(CANDIDATES == 0)[0]
    with pytest.warns(TagsiftWarning, match=f"row {row}, column {column}"):
        assert identifiability(X, CANDIDATES, np.ones_like(TRUTH), random_state=0).holds is None
