import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tagsift import Dataset, InputError, TagsiftWarning, evaluate, metrics
from tests.experiments.estimators import Ridge
from tests.problems import over_tagged

X, CANDIDATES, TRUTH = over_tagged(60)
RIDGE = "tests.experiments.estimators:Ridge"


def test_matches_a_plain_loop_that_trains_on_candidates_and_scores_on_truth():
    precisions, verdicts = [], []
    for train, test in KFold(4, shuffle=True, random_state=3).split(X):
        model = Ridge().fit(X[train], CANDIDATES[train])
        precisions.append(metrics.average_precision(TRUTH[test], model.decision_function(X[test])))
        cleaning = metrics.cleaning_scores(TRUTH[train], CANDIDATES[train], model.credible_labels_)
        verdicts.append(cleaning["verdict_f1"])

    result = evaluate(Dataset(X, CANDIDATES, TRUTH), Ridge(), folds=4, random_state=3)

    expected = {"mean": np.mean(precisions), "std": np.std(precisions, ddof=1)}
    assert result.metrics["average_precision"] == pytest.approx(expected)
    assert result.cleaning["verdict_f1"]["mean"] == pytest.approx(np.mean(verdicts))


def test_without_truth_it_says_that_it_scored_against_noisy_tags():
    with pytest.warns(TagsiftWarning, match="noisy tags"):
        result = evaluate(Dataset(X, CANDIDATES), Ridge())
    assert (result.scored_against, result.cleaning) == ("candidates", {})
    assert "noisy" in str(result)


def test_added_tags_reach_the_method_and_neither_test_rows_nor_votes_do():
    seen = []

    class Spy(Ridge):
        def fit(self, X, y, votes=None, voters=None):
            seen.append((len(X), y.sum(axis=1).min(), votes))
            return super().fit(X, y)

    evaluate(Dataset(X, TRUTH, votes=TRUTH), Spy(), folds=3, candidates=3)
    assert seen == [(40, 3, None)] * 3


def test_verified_tags_earn_no_credit_for_cleaning():
    class KeepsAll(Ridge):
        def fit(self, X, y):
            super().fit(X, y).credible_labels_ = y
            return self

    verified = np.where(np.arange(60)[:, None] < 30, CANDIDATES * (2 * TRUTH - 1), 0)
    result = evaluate(Dataset(X, CANDIDATES, TRUTH), KeepsAll(), verified=verified)
    assert result.cleaning["dropped_recall"]["mean"] == 0


def test_a_pipeline_is_judged_by_the_verdicts_of_its_last_step():
    result = evaluate(Dataset(X, CANDIDATES, TRUTH), make_pipeline(StandardScaler(), Ridge()))
    assert result.cleaning["confidence_auc"]["mean"] > 0.7


def test_a_plain_classifier_takes_sparse_labels_and_labels_of_one_class():
    tags = np.column_stack([TRUTH, np.zeros(60, int), np.ones(60, int)])
    tree = DecisionTreeClassifier(random_state=0)
    result = evaluate(Dataset(X, sparse.csr_array(tags), sparse.csr_array(tags)), tree)

    # A full tree's probabilities are its predictions.
    def precision(model, X, y):
        return metrics.average_precision(y, model.predict(X))

    folds = KFold(5, shuffle=True, random_state=0)
    expected = cross_val_score(tree, X, tags, cv=folds, scoring=precision).mean()
    assert result.metrics["average_precision"]["mean"] == pytest.approx(expected)


def test_data_frames_and_signs_give_the_figures_of_plain_arrays():
    verified = np.where(np.arange(60)[:, None] < 10, 2 * TRUTH - 1, 0)
    expected = evaluate(Dataset(X, CANDIDATES, TRUTH), Ridge(), verified=verified)

    def named(values, order):
        return pd.DataFrame(values, columns=list("abcd"))[list(order)]

    data = Dataset(pd.DataFrame(X), named(2 * CANDIDATES - 1, "abcd"), named(TRUTH, "dcba"))
    result = evaluate(data, Ridge(), verified=named(verified, "badc"))
    assert (result.metrics, result.cleaning) == (expected.metrics, expected.cleaning)


def test_the_seed_reaches_an_estimator_that_has_none():
    data, tree = Dataset(X, CANDIDATES, TRUTH), DecisionTreeClassifier(max_features=1)
    assert evaluate(data, tree).metrics == evaluate(data, tree).metrics
    assert tree.random_state is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": Dataset(X[:50], CANDIDATES, TRUTH)}, r"X has shape \(50, 8\)"),
        ({"data": Dataset(X, CANDIDATES, TRUTH[:50])}, r"true labels have shape \(50, 4\)"),
        ({"method": Ridge}, "give a name, or an estimator"),
        ({"verified": 7 * CANDIDATES}, "verified holds 7"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"data": Dataset(X, CANDIDATES, TRUTH), "method": Ridge(), **arguments})


@pytest.mark.parametrize("folds", [1, 61, 2.5])
def test_impossible_folds_are_refused(folds):
    with pytest.raises(InputError, match="60 rows"):
        evaluate(Dataset(X, CANDIDATES, TRUTH), Ridge(), folds=folds)


def test_the_command_gives_the_same_json_for_the_same_seed(run, tmp_path):
    np.savez(tmp_path / "clean.npz", X=X, candidates=TRUTH)

    def figures(seed):
        options = ["--method", RIDGE, "--candidates", 3, "--seed", seed, "--json"]
        return json.loads(run("evaluate", tmp_path / "clean.npz", *options).out)["metrics"]

    assert figures(1) == figures(1) != figures(2)
    assert set(figures(1)) < set(metrics.__all__)
    assert len(figures(1)) == 5
