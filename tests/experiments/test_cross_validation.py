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
        ({"candidates": 2, "noise": "extra:1"}, "Give one of them"),
        ({"repeats": 0}, "0 repeats"),
        ({"folds": [0, 1]}, "each of the 60 rows"),
        ({"data": Dataset(X, TRUTH, is_test=X[:, 0] > 0), "folds": 3}, "--split and --folds"),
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
    assert len(figures(1)) == 8


def test_a_repeat_is_the_run_of_the_next_seed():
    data, tree = Dataset(X, TRUTH), DecisionTreeClassifier(max_features=1)

    def precisions(**options):
        result = evaluate(data, tree, folds=2, noise="flip:0.3", **options)
        return [fold["average_precision"] for fold in result.folds]

    expected = precisions(random_state=4) + precisions(random_state=5)
    assert precisions(random_state=4, repeats=2) == expected


def precision_on(test):
    model = Ridge().fit(X[~test], CANDIDATES[~test])
    return metrics.average_precision(TRUTH[test], model.decision_function(X[test]))


FOLD = np.tile([10, -1, 2], 20)


@pytest.mark.parametrize(
    ("folds", "is_test", "tests"),
    [
        (FOLD, None, [FOLD == 2, FOLD == 10]),
        (np.where(FOLD == 2, "Test", "train"), None, [FOLD == 2]),
        (5, FOLD == 2, [FOLD == 2]),
    ],
)
def test_own_folds_are_held_out_in_order(folds, is_test, tests):
    result = evaluate(Dataset(X, CANDIDATES, TRUTH, is_test=is_test), Ridge(), folds=folds)
    found = [fold["average_precision"] for fold in result.folds]
    assert found == pytest.approx(list(map(precision_on, tests)))


@pytest.fixture
def with_folds(run, tmp_path):
    np.savez(tmp_path / "toy.npz", X=X, candidates=CANDIDATES, truth=TRUTH)

    def with_folds(table):
        table.to_csv(tmp_path / "folds.csv", index=False)
        options = ["--method", RIDGE, "--folds", tmp_path / "folds.csv", "--json"]
        return run("evaluate", tmp_path / "toy.npz", *options)

    return with_folds


FOLD_TABLE = pd.DataFrame({"ID": range(1, 61), "Fold": FOLD})


@pytest.mark.parametrize("table", [FOLD_TABLE[["Fold"]], FOLD_TABLE[::-1]])
def test_a_file_of_folds_is_matched_by_id_or_in_order(with_folds, table):
    result = json.loads(with_folds(table).out)
    expected = (precision_on(FOLD == 2) + precision_on(FOLD == 10)) / 2
    assert result["metrics"]["average_precision"]["mean"] == pytest.approx(expected)
    assert result["folds"] == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FOLD_TABLE[["ID"]], "headed 'fold'"),
        (FOLD_TABLE[["Fold"]][1:], "59 lines"),
        (FOLD_TABLE[1:], "no line for the id '1'"),
        (pd.concat([FOLD_TABLE, FOLD_TABLE[:1]]), "'1' twice"),
        (FOLD_TABLE.assign(Fold=3), "none to train on"),
        (FOLD_TABLE.assign(Fold=["train", "dev", "test"] * 20), "Line 3 has the fold 'dev'"),
        (FOLD_TABLE[::-1].assign(Fold=["x", *FOLD[1:]]), "Line 2 has the fold 'x'"),
        (FOLD_TABLE.assign(Fold=[0, None, 1] * 20), "Line 3 has no fold"),
    ],
)
def test_a_file_of_folds_that_does_not_fit_is_refused(with_folds, table, message):
    outcome = with_folds(table)
    assert (outcome.status, "folds.csv" in outcome.err) == (2, True)
    assert message in outcome.err
