"""What every estimator promises. A method is held to this by being in the registry."""

import inspect
import pkgutil
import tracemalloc
from copy import deepcopy
from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV, ParameterGrid, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import tagsift
from tagsift import InputError, metrics
from tagsift._arrays import dense
from tagsift._labels import read_labels
from tagsift.methods import base, checks
from tagsift.methods.registry import CLASSES, METHODS, make_method
from tests.problems import over_tagged

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::tagsift.TagsiftWarning")
every_method = pytest.mark.parametrize("name", METHODS)

BASELINES = {"br", "ml-knn", "clr", "lift"}
NAMES = ["ant", "bee", "cat", "dog"]

X, CANDIDATES, TRUTH = over_tagged(n_rows=90)
X = np.round(16 * X)  # Whole numbers are the same in every dtype.
X, X_NEW, CANDIDATES, TRUTH_NEW = X[:60], X[60:], CANDIDATES[:60], TRUTH[60:]


def build(name):
    return make_method(name, seed=0)


@cache
def reference(name):
    return build(name).fit(X, CANDIDATES)


def assert_same_as_reference(name, model, X_new=X_NEW):
    expected = reference(name)
    assert_allclose(model.decision_function(X_new), expected.decision_function(X_NEW), atol=1e-4)
    assert_array_equal(model.predict(X_new), expected.predict(X_NEW))
    if name not in BASELINES:
        assert_allclose(dense(model.confidence_), expected.confidence_, atol=1e-4)
        assert_array_equal(dense(model.credible_labels_), expected.credible_labels_)


def assert_well_formed(name, model, candidates, X_new):
    scores, predicted = model.decision_function(X_new), model.predict(X_new)
    assert scores.shape == predicted.shape == (X_new.shape[0], candidates.shape[1])
    assert np.isfinite(scores).all()
    assert np.isin(predicted, [0, 1]).all()
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(X_new)
        assert probabilities.shape == scores.shape
        assert ((probabilities >= 0) & (probabilities <= 1)).all()
    if name in BASELINES:
        assert not hasattr(model, "confidence_")
        return
    assert model.confidence_.shape == model.credible_labels_.shape == candidates.shape
    assert ((model.confidence_ >= 0) & (model.confidence_ <= candidates)).all()
    assert ((model.credible_labels_ == 0) | (model.credible_labels_ == candidates)).all()


def test_every_estimator_is_registered_and_exported():
    package = import_module("tagsift.methods")
    found = {
        member
        for module in pkgutil.walk_packages(package.__path__, "tagsift.methods.")
        for _, member in inspect.getmembers(import_module(module.name), inspect.isclass)
        if member.__module__ == module.name
        and issubclass(member, BaseEstimator)
        and not inspect.isabstract(member)
    }
    assert found == {getattr(tagsift, name) for name in CLASSES}


def expected_failures(estimator):
    one_dimensional = "it passes a 1-D y, and labels here are a matrix"
    failures = {
        "check_classifiers_classes": one_dimensional,
        "check_classifiers_one_label": one_dimensional,
        "check_classifier_not_supporting_multiclass": one_dimensional,
        "check_classifiers_train": "it wants 1-D predictions for a y of one column",
        "check_classifier_multioutput": "it wants a 1-D classes_, which breaks scorers on two tags",
    }
    if hasattr(estimator, "predict_proba"):
        two_columns = "it wants two columns of probabilities for one tag"
        failures["check_decision_proba_consistency"] = one_dimensional
        failures["check_estimator_sparse_array"] = two_columns
        failures["check_estimator_sparse_matrix"] = two_columns
    return failures


def read_class_numbers_as_one_tag(y, *arguments, **options):
    """Many checks pass a column of class numbers, which is rightly refused as labels."""
    column = np.asarray(y)
    if column.shape[1:] == (1,) and set(column.ravel()) <= {0, 1, 2, 3}:
        y = column == column.max()
    return read_labels(y, *arguments, **options)


@every_method
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_checks(name, monkeypatch):
    monkeypatch.setattr(base, "read_labels", read_class_numbers_as_one_tag)
    model = build(name)
    results = check_estimator(model, expected_failed_checks=expected_failures(model), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 40


@every_method
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_it_learns_an_easy_problem_at_its_defaults(name):
    model = build(name).fit(X, CANDIDATES)
    assert_well_formed(name, model, CANDIDATES, X_NEW)
    assert model.score(X_NEW, TRUTH_NEW) > 0.85
    assert metrics.hamming_loss(TRUTH_NEW, model.predict(X_NEW)) < TRUTH_NEW.mean()


@every_method
def test_a_second_fit_forgets_the_first_and_repeats_with_its_seed(name):
    model = clone(reference(name)).fit(X[:20, :5], CANDIDATES[:20, :3])
    assert_same_as_reference(name, model.fit(X, CANDIDATES))


@every_method
def test_a_row_is_scored_alone_as_among_others(name):
    scores = reference(name).decision_function(X_NEW)
    assert_allclose(reference(name).decision_function(X_NEW[3:4]), scores[3:4], atol=1e-4)


@every_method
def test_it_works_in_pipelines_searches_and_cross_validation(name):
    pipeline = make_pipeline(StandardScaler(), build(name))
    search = GridSearchCV(
        pipeline, {"standardscaler__with_std": [True]}, cv=2, refit=False, error_score="raise"
    )
    assert search.fit(X, CANDIDATES).best_score_ > 0.6
    method = "predict_proba" if hasattr(pipeline, "predict_proba") else "decision_function"
    assert cross_val_predict(pipeline, X, CANDIDATES[:, :2], cv=2, method=method).shape == (60, 2)


@pytest.mark.parametrize("name", [name for name in METHODS if name != "sift"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_its_tuning_grid_is_small_valid_and_starts_at_the_defaults(name):
    model = build(name)
    grid = ParameterGrid(model.tuning_grid)
    assert 2 <= len(grid) <= 6
    assert grid[0].items() <= model.get_params().items()
    for setting in grid:
        assert clone(model).set_params(**setting).fit(X, CANDIDATES).predict(X_NEW).shape == (30, 4)


@every_method
def test_a_pipeline_scores_the_same_with_metadata_routing(name):
    pipeline = make_pipeline(reference(name))
    with config_context(enable_metadata_routing=True):
        routed = pipeline.score(X_NEW, TRUTH_NEW)
    assert routed == pipeline.score(X_NEW, TRUTH_NEW)


@pytest.mark.parametrize("name", [name for name in METHODS if name != "sift"])
def test_its_own_thresholds_decide_the_tags_until_the_next_fit(name):
    model = deepcopy(reference(name))
    scores = model.decision_function(X_NEW)
    model.thresholds_ = np.median(scores, axis=0)
    assert_array_equal(model.predict(X_NEW), scores >= model.thresholds_)
    assert_same_as_reference(name, model.fit(X, CANDIDATES))


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("sift", "ml-knn")])
def test_too_many_tags_are_refused_before_memory_is_taken(name, monkeypatch):
    monkeypatch.setattr(checks, "machine_memory", lambda: 16 * 10**9)
    rows = np.arange(200_000)
    cells = sparse.csr_array((np.ones(len(rows), dtype=bool), (rows, rows % 30_000)))
    model = build(name)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="Use Sift"):
            model.fit(cells, cells)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


SPELLINGS = {
    "booleans": lambda y: y.astype(bool),
    "signs": lambda y: 2.0 * y - 1,
    "nested lists": lambda y: y.tolist(),
    "sparse array": sparse.csr_array,
    "sparse matrix": sparse.coo_matrix,
    "data frame": lambda y: pd.DataFrame(y, columns=NAMES),
    "tag names": lambda y: [[NAMES[tag] for tag in np.flatnonzero(row)[::-1]] for row in y],
}


@every_method
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_labels_gives_the_same_model(name, spelling):
    model = build(name).fit(X, SPELLINGS[spelling](CANDIDATES))
    assert_same_as_reference(name, model)
    if spelling in ("data frame", "tag names"):
        assert model.predict_tags(X_NEW) == [
            [NAMES[tag] for tag in np.flatnonzero(row)] for row in model.predict(X_NEW)
        ]
    if name not in BASELINES:
        assert sparse.issparse(model.confidence_) == spelling.startswith("sparse")
        assert sparse.issparse(model.credible_labels_) == spelling.startswith("sparse")


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unsorted_csr(X):
    rows = sparse.csr_array(X[:, ::-1])
    parts = (rows.data, X.shape[1] - 1 - rows.indices, rows.indptr)
    return sparse.csr_matrix(tuple(map(read_only, parts)), shape=X.shape)


LAYOUTS = {
    "float32": lambda X: X.astype(np.float32),
    "integer": lambda X: X.astype(np.int16),
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "sliced": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "csr": sparse.csr_array,
    "read-only unsorted csr": unsorted_csr,
}


@every_method
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_the_features_gives_the_same_model_and_is_left_alone(name, layout):
    features, candidates = LAYOUTS[layout](X.copy()), CANDIDATES.copy()
    model = build(name).fit(features, candidates)
    assert_same_as_reference(name, model, LAYOUTS[layout](X_NEW))
    assert_array_equal(dense(features), X)
    assert_array_equal(candidates, CANDIDATES)


@every_method
def test_mostly_zero_features_give_the_same_model_dense_or_sparse(name):
    counts = np.maximum(np.hstack([X, -X]) - 16, 0)
    wide = sparse.csr_array(counts)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert_allclose(
        build(name).fit(wide, CANDIDATES).decision_function(wide),
        build(name).fit(counts, CANDIDATES).decision_function(counts),
        atol=1e-4,
    )
    assert_array_equal(wide.toarray(), counts)


def changed(array, place, value):
    array = array.astype(float)
    array[place] = value
    return array


AWKWARD = {
    "a tag that no row has": (X, changed(CANDIDATES, np.s_[:, 1], 0)),
    "a tag that every row has": (X, changed(CANDIDATES, np.s_[:, 1], 1)),
    "a tag in one row, so not in every fold": (
        X,
        changed(CANDIDATES, np.s_[:, 1], np.arange(60) == 7),
    ),
    "rows with no candidate": (X, changed(CANDIDATES, np.s_[:15], 0)),
    "rows with every candidate": (X, changed(CANDIDATES, np.s_[:15], 1)),
    "no candidate at all": (X[:12], np.zeros((12, 4))),
    "every candidate everywhere": (X[:12], np.ones((12, 4))),
    "duplicate rows": (np.repeat(X[:4], 15, axis=0), CANDIDATES),
    "constant columns": (changed(X, np.s_[:, :2], [0, 0.1]), CANDIDATES),
    "only constant columns": (np.ones((20, 8)), CANDIDATES[:20]),
    "only zeros": (np.zeros((20, 8)), CANDIDATES[:20]),
    "fewer rows than neighbours": (X[:5], CANDIDATES[:5]),
    "one row": (X[:1], CANDIDATES[:1]),
    "one feature": (X[:, :1], CANDIDATES),
    "two tags": (X, CANDIDATES[:, :2]),
    "one tag": (X, CANDIDATES[:, :1]),
}


@every_method
@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_awkward_data_gives_finite_results(name, kind):
    features, candidates = AWKWARD[kind]
    model = build(name).fit(features, candidates)
    assert_well_formed(name, model, candidates, X_NEW[:, : features.shape[1]])


BAD = {
    "NaN at row 3, column 2": (changed(X, (3, 2), np.nan), CANDIDATES),
    "infinity at row 5, column 1": (sparse.csr_array(changed(X, (5, 1), -np.inf)), CANDIDATES),
    "60 rows but the candidates have 59": (X, CANDIDATES[1:]),
    "2 at row 4, column 1": (X, changed(CANDIDATES, (4, 1), 2)),
    "0.5 at row 4, column 1": (X, sparse.csr_array(changed(CANDIDATES, (4, 1), 0.5))),
    "-1 at row 4, column 1": (X, changed(CANDIDATES, (4, 1), -1)),
    "nan at row 4, column 1": (X, changed(CANDIDATES, (4, 1), np.nan)),
}


@every_method
def test_bad_input_is_refused_with_its_place(name):
    for message, (features, candidates) in BAD.items():
        with pytest.raises(InputError, match=message):
            build(name).fit(features, candidates)
    with pytest.raises(InputError, match="NaN at row 0, column 6"):
        reference(name).predict(changed(X_NEW, (0, 6), np.nan))


@every_method
def test_a_bad_parameter_is_refused_by_name(name):
    for parameter in build(name).get_params():
        with pytest.raises(InputError, match=parameter):
            build(name).set_params(**{parameter: "nonsense"}).fit(X, CANDIDATES)


@every_method
def test_metrics_of_tied_scores_ignore_the_order_of_the_tags(name):
    scores, order = np.sign(reference(name).decision_function(X_NEW)), [2, 0, 3, 1]
    for metric in (
        metrics.average_precision,
        metrics.ranking_loss,
        metrics.coverage,
        metrics.one_error,
    ):
        permuted = metric(TRUTH_NEW[:, order], scores[:, order])
        assert permuted == pytest.approx(metric(TRUTH_NEW, scores))
