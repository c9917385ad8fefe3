"""Dropping, adding and replacing, as a user sees them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift import Dataset, Sift
from tests.problems import one_label_each, over_tagged

pytestmark = pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")

QUICK = Sift(n_centers=100)


def audit(data, **options):
    return tagsift.audit(data, QUICK, **options)


def dataset(X, given, truth):
    names = list("abcdefgh"[: given.shape[1]])
    return Dataset(X, given, truth, names, [f"r{row}" for row in range(len(given))])


def gold_rows(data, rows):
    tags = [[data.label_names[tag] for tag in np.flatnonzero(data.truth[row])] for row in rows]
    return pd.DataFrame({"id": [data.ids[row] for row in rows], "true_tags": tags})


def verdicts(*lines):
    return pd.DataFrame(lines, columns=["id", "tag", "verdict"])


def mistakes(result, data):
    return (result.kept != data.truth).sum()


@pytest.fixture(scope="module")
def several():
    """Some tags are false, and a sixth of the true ones are missing."""
    X, given, truth = over_tagged(n_rows=600, n_labels=6, noise=0.08, spread=0.6)
    return dataset(X, given * (np.random.default_rng(1).random(given.shape) > 1 / 6), truth)


@pytest.fixture(scope="module")
def single():
    return dataset(*one_label_each(600))


def test_missing_tags_are_added_unless_that_is_turned_off(several):
    verified = gold_rows(several, range(100))
    result, dropping = (audit(several, verified=verified, add=add) for add in (True, False))
    is_added = (result.kept > several.candidates)[100:]
    is_missing = (several.truth > several.candidates)[100:]
    assert is_missing[is_added].mean() > 0.85
    assert is_added[is_missing].mean() > 0.6
    assert (result.suggestions["verdict"] == "add").sum() == result.summary["added"]

    np.testing.assert_array_equal(dropping.kept[:100], several.truth[:100])
    np.testing.assert_array_equal(dropping.kept[100:], (result.kept * several.candidates)[100:])
    assert len(dropping.suggestions) == len(result.suggestions)


@pytest.mark.parametrize("n_labels", [2, 6])
def test_clean_labels_with_weak_features_are_not_taken_to_be_swapped(n_labels):
    data = dataset(*one_label_each(600, n_labels, flipped=0, spread=3))
    assert (audit(data).kept < data.candidates).sum() < 0.03 * 600


@pytest.mark.parametrize(
    "shape", [{}, {"n_labels": 2}, {"flipped": 0.3}, {"n_labels": 2, "flipped": 0.2}], ids=str
)
def test_with_one_label_a_row_a_wrong_one_is_replaced(shape):
    data = dataset(*one_label_each(600, **shape))
    result = audit(data)
    assert set(result.kept.sum(axis=1)) == {1}
    assert mistakes(result, data) < 0.25 * (data.candidates != data.truth).sum()
    dropped = result.tags.query("verdict == 'drop'")
    labels = np.array(data.label_names)[result.kept.argmax(axis=1)]
    assert dropped["replacement"].tolist() == labels[dropped["row"] - 1].tolist()
    assert set(result.model.predict(5 * data.X[::-1] - data.X).sum(axis=1)) == {1}


@pytest.mark.parametrize(
    "rules",
    [{}, {"drop_below": 0}, {"drop_below": 1}, {"keep_one": True}, {"protect": "b"}],
    ids=str,
)
def test_no_answer_or_rule_leaves_a_row_with_no_label_or_two(single, rules):
    given = np.c_[single.candidates, np.zeros(600, int)]
    given[:2] = np.eye(6)[5]  # a label too rare to judge
    data = Dataset(single.X, given, label_names=list("abcdef"), ids=single.ids)
    rejected, confirmed = np.flatnonzero(given[:, 0])[:2]
    answers = verdicts(("r0", "a", "keep"), (f"r{rejected}", "a", "drop"))
    answers.loc[2] = f"r{confirmed}", "f", "keep"
    kept = audit(data, verified=answers, **rules).kept
    assert set(kept.sum(axis=1)) == {1}
    assert kept[[0, 1, rejected, confirmed], [0, 5, 0, 5]].tolist() == [1, 1, 0, 1]


def test_without_adding_a_wrong_label_is_only_dropped(single):
    kept = audit(single, add=False).kept
    np.testing.assert_array_equal(kept, audit(single).kept * single.candidates)
    assert (kept.sum(axis=1) == 0).sum() > 40


def test_a_limit_that_is_true_of_the_data_does_no_harm(single, several):
    np.testing.assert_array_equal(audit(single, max_true=1).kept, audit(single).kept)
    several = several.split(np.flatnonzero(several.truth.sum(axis=1) <= 3), [])[0]
    assert mistakes(audit(several, max_true=3), several) <= mistakes(audit(several), several) + 2


def test_no_tag_is_added_beside_a_protected_one_that_fills_the_row(several):
    kept = audit(several, max_true=1, protect=["a", "b"]).kept
    assert set(kept[(kept > several.candidates).any(axis=1)].sum(axis=1)) == {1}


@pytest.mark.parametrize("name", ["single", "several"])
def test_a_row_with_nothing_to_go_on_stays_as_it_is(request, name):
    data = request.getfixturevalue(name)
    X = sparse.csr_array(data.X * (np.arange(600) % 12 > 0)[:, None])
    result = audit(replace(data, X=X), verified=gold_rows(data, range(1, 200, 2)))
    np.testing.assert_array_equal(result.kept[::12], data.candidates[::12])
    assert set(result.tags.query("row % 12 == 1")["verdict"]) == {"unsure"}


@pytest.mark.parametrize("sample_size", [200, 50_000])
@pytest.mark.parametrize("name", ["single", "several"])
def test_the_model_and_the_cleaned_copy_agree_on_every_given_tag(request, name, sample_size):
    data = request.getfixturevalue(name)
    model = Sift(n_centers=100, sample_size=sample_size)
    rules = {"protect": "a", "keep_one": True, "drop_below": 0.5, "max_true": 3}
    result = tagsift.audit(data, model, verified=gold_rows(data, range(60)), **rules)
    np.testing.assert_array_equal(result.model.credible_labels_, result.kept * data.candidates)
    assert (result.kept < data.candidates).sum() > 30


ODD_SHAPES = {
    "one row": np.array([[1, 0, 1]]),
    "one tag": np.arange(30)[:, None] % 2,
    "one tag on every row": np.ones((30, 1), int),
    "one label of two in use": np.tile([1, 0], (30, 1)),
    "every tag rare": np.eye(8, dtype=int),
    "a rare rival": np.eye(2, dtype=int)[[0] * 28 + [1] * 2],
    "every tag on every row": np.ones((30, 3), int),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shape", ODD_SHAPES)
def test_odd_data_is_left_alone_and_answers_on_all_of_it_are_obeyed(shape):
    given = ODD_SHAPES[shape]
    rng = np.random.default_rng(0)
    truth = given ^ (rng.random(given.shape) < 0.2)
    data = dataset(rng.normal(size=(len(given), 3)), given, truth)
    result = audit(data)
    np.testing.assert_array_equal(result.kept, given)
    answers = gold_rows(data, range(len(given))).set_index("id")["true_tags"]
    sheet = result.row_check.assign(true_tags=result.row_check["id"].map(answers))
    checked = audit(data, verified=sheet)
    np.testing.assert_array_equal(checked.kept, truth)
    np.testing.assert_array_equal(checked.soft_labels, truth)
    assert np.isfinite(checked.model.predict_proba(data.X)).all()
    assert checked.summary["measured"]["remaining"]["high"] == 0


@pytest.mark.parametrize("method", ["br", "pml-ni"])
def test_another_method_replaces_labels_too(method):
    data = dataset(*one_label_each(300))
    result = tagsift.audit(data, method, verified=gold_rows(data, range(60)))
    assert set(result.kept.sum(axis=1)) == {1}
    assert mistakes(result, data) < 0.5 * (data.candidates != data.truth)[60:].sum()
