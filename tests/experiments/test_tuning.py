import json

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold

from tagsift import Dataset, InputError, TagsiftWarning, evaluate, metrics
from tests.experiments.estimators import Ridge, Tunable, Unruly
from tests.problems import over_tagged

X, CANDIDATES, TRUTH = over_tagged(90, n_labels=6, n_features=20, noise=0.3, spread=3)
DATA = Dataset(X, CANDIDATES, TRUTH)
IS_TEST = np.arange(90) % 3 == 0
# Fine enough that any change to what the search sees moves its choice.
GRID = {"alpha": np.logspace(0, 4, 30)}


def choice(X=X, candidates=CANDIDATES, truth=TRUTH):
    data = Dataset(X, candidates, truth, is_test=IS_TEST)
    return evaluate(data, Ridge(), tune=GRID).chosen[0]


def test_it_chooses_and_refits_as_a_grid_search_on_the_training_candidates_does():
    def precision(model, X, y):
        return metrics.average_precision(y, model.decision_function(X))

    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(Ridge(), GRID, scoring=precision, cv=folds)
    search.fit(X[~IS_TEST], CANDIDATES[~IS_TEST])
    result = evaluate(Dataset(X, CANDIDATES, TRUTH, is_test=IS_TEST), Ridge(), tune=GRID)
    assert result.chosen == [search.best_params_]
    expected = search.score(X[IS_TEST], TRUTH[IS_TEST])
    assert result.metrics["average_precision"]["mean"] == pytest.approx(expected)


def test_neither_the_test_rows_nor_the_truth_change_the_choice():
    def spoilt(matrix, rows):
        return np.where(rows[:, None], np.roll(matrix, 1, axis=1), matrix)

    assert choice(spoilt(X, IS_TEST), spoilt(CANDIDATES, IS_TEST), 1 - TRUTH) == choice()
    # As much harm to training rows does change it.
    assert choice(candidates=spoilt(CANDIDATES, np.roll(IS_TEST, 1))) != choice()


def test_a_tie_keeps_the_estimators_own_value_and_a_refusal_is_passed_over():
    with pytest.warns(TagsiftWarning, match="passed over fault=refuses"):
        result = evaluate(DATA, Unruly(), folds=2, tune={"fault": ["refuses", "none", "prints"]})
    assert result.chosen == [{"fault": "prints"}] * 2
    with pytest.raises(InputError, match="Too many labels"):
        evaluate(DATA, Unruly(), tune={"fault": ["refuses"]})


def test_the_declared_grid_is_searched_and_its_absence_is_told():
    assert "sign=1 in" in str(evaluate(DATA, Tunable(), folds=2, tune=True))
    with pytest.warns(TagsiftWarning, match="Ridge declares no tuning_grid"):
        assert evaluate(DATA, Ridge(), folds=2, tune=True).chosen == [{}, {}]


def test_a_parameter_that_the_user_sets_is_not_tuned(run, tmp_path):
    np.savez(tmp_path / "toy.npz", X=X, candidates=CANDIDATES, truth=TRUTH)
    options = ["--method", "tests.experiments.estimators:Tunable", "--param", "alpha=1.0"]
    outcome = run("evaluate", tmp_path / "toy.npz", *options, "--tune", "--folds", 2, "--json")
    assert json.loads(outcome.out)["chosen"] == [{"sign": 1}] * 2


@pytest.mark.parametrize(
    ("grid", "message"),
    [({"depth": [1]}, "names 'depth'"), ({"alpha": 1}, "no values"), ([{}], "is a list")],
)
def test_a_grid_that_does_not_fit_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        evaluate(DATA, Ridge(), tune=grid)
