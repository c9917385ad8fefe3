import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import tagsift
from tagsift import CLR, LIFT, MILI, MLKNN, BinaryRelevance, InputError, Particle
from tagsift.solvers.learners import LinearClassifiers
from tests.problems import over_tagged

X, CANDIDATES, _ = over_tagged(spread=1.0)
X, X_NEW, CANDIDATES = X[:90], X[90:], CANDIDATES[:90]


def test_ml_knn_worked_example():
    """With k = 2, the rows at 0, 1, 3, 10, 11 and 13 see 1, 1, 2, 1, 0 and 1 tagged neighbours.

    The tagged rows (0, 1 and 11) have the counts 1, 1 and 0: smoothed, 2/6, 3/6 and 1/6 for a
    count of 0, 1 and 2. The others have 2, 1 and 1: 1/6, 3/6 and 2/6. The prior is 4/8.
    The second tag is on row 0 alone. Its prior is 2/8, and the likelihoods of a count of 0 and 1
    are 2/4 and 1/4 with it, and 4/8 and 3/8 without.
    """
    rows = [[0], [1], [3], [10], [11], [13]]
    model = MLKNN(n_neighbors=2).fit(rows, [[1, 1], [1, 0], [0, 0], [0, 0], [1, 0], [0, 0]])
    new = [[0.4], [12], [6.4]]  # 2, 1 and 0 neighbours have the first tag; 1, 0 and 0 the second.
    assert_allclose(model.predict_proba(new), [[1 / 3, 2 / 11], [1 / 2, 1 / 4], [2 / 3, 1 / 4]])
    assert model.predict(new).tolist() == [[0, 0], [0, 0], [1, 0]]


def test_binary_relevance_is_one_liblinear_svm_a_tag():
    scaler, C = StandardScaler().fit(X), 0.1 / X.shape[1]
    peer = OneVsRestClassifier(LinearSVC(C=C, intercept_scaling=C**-0.5, tol=1e-9))
    expected = peer.fit(scaler.transform(X), CANDIDATES).decision_function(scaler.transform(X_NEW))
    assert_allclose(
        BinaryRelevance().fit(X, CANDIDATES).decision_function(X_NEW), expected, atol=2e-3
    )


@pytest.mark.parametrize("scale", [True, False])
def test_the_default_learner_does_not_depend_on_the_features_unit(scale):
    scores = [
        BinaryRelevance(scale=scale).fit(X * unit, CANDIDATES).decision_function(X_NEW * unit)
        for unit in (1e-4, 1e6)
    ]
    assert_allclose(*scores, atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "linear"),
    [
        (LogisticRegression(), True),
        (SVC(kernel="linear"), True),
        (SVC(), False),
        (GaussianNB(), False),
        (RandomForestClassifier(5, random_state=0), False),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("mostly_zero", [False, True])
def test_any_classifier_serves_and_linear_ones_become_weights(estimator, linear, mostly_zero):
    features = np.where(X > 1.5, X, 0) if mostly_zero else X
    candidates = np.column_stack([CANDIDATES, np.zeros(90), np.ones(90)])
    model = BinaryRelevance(estimator=estimator, scale=False).fit(features, candidates)
    assert isinstance(model.classifiers_, LinearClassifiers) == linear
    expected = OneVsRestClassifier(estimator).fit(features, CANDIDATES).predict(X_NEW)
    assert_array_equal(model.predict(X_NEW), np.column_stack([expected, [0] * 30, [1] * 30]))


@pytest.mark.parametrize("estimator", [LogisticRegression, StandardScaler()])
def test_what_is_no_classifier_is_refused(estimator):
    with pytest.raises(InputError, match="estimator must be a scikit-learn classifier"):
        BinaryRelevance(estimator=estimator).fit(X, CANDIDATES)


@pytest.mark.parametrize("method", [BinaryRelevance, CLR, Particle, MILI])
def test_threads_change_no_result(method):
    features = sparse.random_array((90, 200), density=0.05, rng=0)
    seed = {"random_state": 0} if method is MILI else {}
    alone, shared = (method(n_jobs=n, **seed).fit(features, CANDIDATES) for n in (1, 2))
    assert_array_equal(alone.decision_function(features), shared.decision_function(features))


def test_a_users_linear_learner_survives_the_model_file(tmp_path):
    model = Particle(estimator=LogisticRegression(C=3)).fit(X, CANDIDATES)
    tagsift.save_model(model, tmp_path / "m.tagsift")
    loaded = tagsift.load_model(tmp_path / "m.tagsift")
    assert_array_equal(loaded.decision_function(X_NEW), model.decision_function(X_NEW))


def test_clr_counts_the_votes_of_pairs_and_of_the_virtual_label():
    def says_yes(rows, tag):
        return LogisticRegression().fit(X[rows], CANDIDATES[rows, tag]).predict(X_NEW)

    votes, virtual = np.zeros((30, 4)), np.zeros((30, 1))
    for u, z in combinations(range(4), 2):
        yes = says_yes(CANDIDATES[:, u] != CANDIDATES[:, z], u)
        votes[:, u] += yes
        votes[:, z] += 1 - yes
    for u in range(4):
        yes = says_yes(slice(None), u)
        votes[:, u] += yes
        virtual[:, 0] += 1 - yes
    model = CLR(estimator=LogisticRegression(), scale=False).fit(X, CANDIDATES)
    assert_array_equal(model.decision_function(X_NEW), votes - virtual + 0.5)
    assert (votes == virtual).any()
    assert_array_equal(model.predict(X_NEW), votes >= virtual)


def test_lift_learns_from_distances_to_the_centres_of_each_side():
    candidates = CANDIDATES.copy()
    candidates[:, 0] = np.arange(90) < 30
    candidates[:, 1] = np.arange(90) < 59
    model = LIFT(scale=False, random_state=0).fit(X, candidates)
    assert [len(centres) for centres in model.centres_[:2]] == [2 * 3, 2 * 4]
    for tag, centres in enumerate(model.centres_):
        present = candidates[:, tag] > 0
        for rows, own in zip((X[present], X[~present]), np.split(centres, 2), strict=True):
            nearest = cdist(rows, own).argmin(axis=1)
            assert_allclose([rows[nearest == c].mean(axis=0) for c in range(len(own))], own)
        svm = LinearSVC(tol=1e-10, dual=False).fit(cdist(X, centres), present)
        expected = svm.decision_function(cdist(X_NEW, centres))
        assert_allclose(model.decision_function(X_NEW)[:, tag], expected, atol=2e-3)


@pytest.mark.parametrize("method", [MLKNN(), CLR(), LIFT(random_state=0)], ids=repr)
@pytest.mark.parametrize(("name", "least"), [("emotions-3", 0.734), ("scene-3", 0.738)])
def test_average_precision_on_the_first_fold_of_public_data(shared_data, method, name, least):
    from benchmarks.cases import load_case

    case = load_case(shared_data, name)
    train, test = next(case.splits())
    method.fit(case.X[train], case.candidates[train])
    assert method.score(case.X[test], case.truth[test]) >= least


def test_ml_knn_keeps_many_sparse_tags_sparse():
    rng = np.random.default_rng(0)
    features, tags = rng.random((2000, 3)), sparse.random_array((2000, 30_000), density=2e-4, rng=0)
    tracemalloc.start()
    try:
        model = MLKNN().fit(features, tags > 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2000 * 30_000 / 2
    few = MLKNN().fit(features, tags.tocsc()[:, :50].toarray() > 0)
    assert_allclose(
        model.decision_function(features[:9])[:, :50], few.decision_function(features[:9])
    )
