"""Each equation of the paper against the plain transcription."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks import plain_particle as plain
from tagsift import CLR, InputError, Particle, TagsiftWarning
from tagsift.methods import checks, particle
from tagsift.solvers import pairwise_votes
from tagsift.solvers.count_posterior import fit_log_odds, look_up
from tagsift.solvers.learners import Learner
from tagsift.solvers.neighbours import nearest_neighbours, reconstruction_weights
from tests.problems import over_tagged

X, Y, _ = over_tagged(n_rows=100, n_labels=5, n_features=12, noise=0.3, spread=1.0)
X, X_NEW, Y = minmax_scale(X[:70]), minmax_scale(X)[70:], Y[:70] > 0
Y[:3] = False
Q = Y.shape[1]
SVM = LinearSVC(tol=1e-10, dual=False)

N = plain.neighbours(X, 6)
W = plain.eq_1(X, N)
F = plain.eq_3_and_4(W, Y, 0.95)
CONFIDENCE = plain.eq_5_and_6(X, N, F)
CREDIBLE = plain.eq_7(CONFIDENCE, Y, 0.7)
PAIRS = {(u, z): plain.eq_8(CREDIBLE, Y, u, z) for u, z in combinations(range(Q), 2)}
WITH_VIRTUAL = PAIRS | {(u, plain.VIRTUAL): plain.eq_9(CREDIBLE, Y, u) for u in range(Q)}


def train(problems):
    return {pair: plain.train(X, rows, SVM) for pair, rows in problems.items()}


def vls_votes(learner):
    high, low = pairwise_votes.with_virtual_label(CREDIBLE), pairwise_votes.with_virtual_label(~Y)
    return pairwise_votes.fit_pairs(learner, X, high, low, weighted=True)


def test_eq_1_reconstruction():
    weights = reconstruction_weights(X, nearest_neighbours(X, 6)[1])
    assert_allclose(weights.toarray(), W.T, atol=1e-5)


def test_eq_2_is_what_stays_at_alpha_zero():
    spread, n_iter = particle.propagate(sparse.csr_array(W.T), Y, 0, 1000, 1e-5)
    assert_allclose(spread, plain.eq_2(Y))
    assert n_iter == 1


def test_eqs_3_and_4_after_one_round_and_at_the_end():
    graph = sparse.csr_array(W.T)
    with pytest.warns(ConvergenceWarning, match="did not settle"):
        first, _ = particle.propagate(graph, Y, 0.95, 1, 1e-5)
    assert_allclose(first, plain.eq_3_and_4(W, Y, 0.95, max_iter=1))
    assert_allclose(particle.propagate(graph, Y, 0.95, 1000, 1e-5)[0], F)
    assert np.abs(F - first).max() > 0.1


def test_eqs_5_and_6_aggregation():
    assert_allclose(particle.aggregate(F, *nearest_neighbours(X, 6)), CONFIDENCE, atol=1e-12)


@pytest.mark.parametrize("threshold", [0, 0.5, 0.9, 1])
def test_eq_7_credible_labels(threshold):
    credible = particle.elicit(CONFIDENCE, Y, threshold)
    assert_array_equal(credible, plain.eq_7(CONFIDENCE, Y, threshold))
    assert_array_equal(credible.any(axis=1), Y.any(axis=1))


def test_eqs_8_and_9_training_sets():
    class Recorder:
        def fit(self, X, signs_of, n_problems, description):
            self.signs = signs_of(slice(None))
            return None, None

    recorder = Recorder()
    votes = vls_votes(recorder)
    found = {
        (u, plain.VIRTUAL if z == Q else z): {i: signs[i] for i in np.flatnonzero(signs)}
        for u, z, signs in zip(votes.first, votes.second, recorder.signs, strict=True)
    }
    assert found == WITH_VIRTUAL


def test_eqs_10_and_11_weighted_votes_in_chunks(monkeypatch):
    monkeypatch.setattr(pairwise_votes, "_CHUNK_ENTRIES", 42)
    expected = plain.eq_10_and_11(X_NEW, train(WITH_VIRTUAL), Q)
    assert_allclose(vls_votes(Learner(C=1))(X_NEW), np.column_stack(expected), atol=1e-8)


def test_eq_13_counts():
    votes = pairwise_votes.fit_pairs(Learner(C=1), X, CREDIBLE, ~Y, weighted=False)
    assert_array_equal(votes(X_NEW), plain.eq_13(X_NEW, train(PAIRS), Q))


def test_eqs_15_to_18_posterior_odds():
    delta, counts = (plain.eq_13(rows, train(PAIRS), Q) for rows in (X, X_NEW))
    log_odds = look_up(fit_log_odds(delta, Y, Q), counts)
    assert_allclose(np.exp(log_odds), plain.eq_15_to_18(delta, Y, counts))


@pytest.mark.parametrize("mode", ["vls", "map"])
@pytest.mark.parametrize(
    "estimator", [None, SVC(kernel="linear"), SVC()], ids=["default", "linear", "kernel"]
)
def test_eqs_12_and_14_end_to_end_with_one_sided_and_empty_pairs(mode, estimator):
    candidates = np.column_stack([Y, np.zeros((70, 2), dtype=bool), np.ones(70, dtype=bool)])
    candidates[:, -1] = candidates[:, 0] | candidates[:, 1]
    expected = plain.plain_particle(X, candidates, X_NEW, mode, estimator=estimator or SVM)
    model = Particle(mode=mode, estimator=estimator).fit(X, candidates)
    assert_allclose(model.decision_function(X_NEW), expected, atol=1e-8)
    assert_array_equal(model.predict(X_NEW), expected > 0)


def test_only_map_has_probabilities():
    assert not hasattr(Particle(), "predict_proba")
    model = Particle(mode="map").fit(X, Y)
    posterior = model.predict_proba(X_NEW)
    assert_allclose(np.log(posterior / (1 - posterior)), model.decision_function(X_NEW))


def test_neighbours_that_favour_no_label_drop_none():
    model = Particle().fit(X[:20], np.ones((20, 3)))
    assert model.credible_labels_.all()


def test_a_lone_neighbour_has_a_say():
    model = Particle(n_neighbors=1).fit([[1, 0], [1, 0.1], [0, 1]], [[1, 1], [1, 0], [0, 1]])
    assert model.credible_labels_[0].tolist() == [1, 0]


def test_a_tree_serves_as_the_base_learner():
    features, candidates, truth = over_tagged()
    model = Particle(estimator=DecisionTreeClassifier(random_state=0)).fit(features, candidates)
    assert model.score(features, truth) > 0.9


@pytest.mark.parametrize("filled", [1, 0.2])
def test_no_dense_square_array_is_made(filled):
    features, candidates, _ = over_tagged(n_rows=4000, n_labels=3)
    features *= np.random.default_rng(0).random(features.shape) < filled
    Particle().fit(features[:50], candidates[:50])
    tracemalloc.start()
    try:
        Particle(alpha=0.5).fit(features, candidates)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 4000**2 / 2


def test_large_data_takes_approximate_neighbours_or_names_the_extra(monkeypatch):
    faiss = pytest.importorskip("faiss")
    exact, indexes, make_index = Particle().fit(X, Y), [], faiss.IndexIVFFlat
    monkeypatch.setattr(faiss, "IndexIVFFlat", lambda *a: indexes.append(a) or make_index(*a))
    monkeypatch.setattr(particle, "_APPROXIMATE_FROM_ROWS", len(X))
    Particle(search="exact").fit(X, Y)
    assert not indexes
    assert_array_equal(Particle().fit(X, Y).credible_labels_, exact.credible_labels_)
    assert indexes
    monkeypatch.setattr(particle, "find_spec", lambda name: None)
    with pytest.warns(TagsiftWarning, match=r"tagsift\[neighbours\]"):
        Particle().fit(X, Y)


@pytest.mark.parametrize("method", [Particle, CLR])
def test_too_many_pairs_are_refused_at_once(method, monkeypatch):
    candidates = np.eye(70, 983)
    with pytest.raises(InputError, match=r"482,653 pairs of 983 tags.*Sift.*max_pairs"):
        method().fit(X, candidates)
    monkeypatch.setattr(checks, "machine_memory", lambda: 10**8)
    with pytest.raises(InputError, match=r"GB for the 482,653 pairs.*Sift"):
        method(max_pairs=None).fit(X, candidates)
