import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier

from tagsift import MILI, InputError, TagsiftWarning, identifiability
from tagsift.methods.mili import select
from tagsift.metrics import cleaning_scores, confidence_auc
from tagsift.solvers.cross_fitting import CrossFitter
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
            if expected[row].any() and gain[best] <= epsilon:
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
    history = model.objective_history_
    assert len(history) == model.n_iter_ > 2
    falls = -np.diff(history) / np.abs(history[1:])
    assert (falls[:-1] > 1e-5).all()
    assert 0 <= falls[-1] <= 1e-5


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
    assert divergence.iloc[0] < 0.05 < 0.5 < divergence.iloc[1]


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


def test_a_fixed_count_of_candidates_does_not_favour_the_false_tag():
    """With it, a kept true tag makes any other tag look surprising, unless Y_v leaves both out."""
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
