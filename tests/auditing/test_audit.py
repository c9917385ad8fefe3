from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tagsift
from tagsift import InputError, TagsiftWarning
from tagsift._arrays import dense
from tagsift.methods.registry import METHODS
from tests.auditing.examples import Dictated, answered, dictated_data, example_data, example_table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def verdicts(*lines):
    return pd.DataFrame(lines, columns=["id", "tag", "verdict"])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_worked_example(container):
    data = dictated_data()
    result = tagsift.audit(replace(data, candidates=container(data.candidates)), Dictated())
    assert list(result.tags)[:6] == ["row", "id", "tag", "confidence", "verdict", "checked"]
    assert result.tags.iloc[:, :6].round(6).to_numpy().tolist() == [
        [1, "w", "b", 0.1, "drop", ""],
        [2, "x", "a", 0.2, "drop", ""],
        [3, "y", "b", 0.3, "drop", ""],
        [3, "y", "a", 0.5, "unsure", ""],
        [3, "y", "c", 0.7, "keep", ""],
        [1, "w", "a", 0.9, "keep", ""],
    ]
    assert sparse.issparse(result.kept) == (container is sparse.csr_array)
    assert dense(result.kept).tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 1], [0, 0, 0]]
    assert result.by_tag["tag"].tolist() == ["b", "a", "c"]
    assert result.summary["expected_precision"] is None
    assert "drops 3 of the 6 tags" in repr(result)
    assert "Rows that lose their last tag: 1" in repr(result)


def test_checks_overrule_a_method_that_ignores_them():
    checks = verdicts(
        ("w", "a", "drop"), ("w", "b", "keep"), ("y", "c", "keep"), ("x", "b", "keep")
    )
    result = tagsift.audit(dictated_data(), Dictated(), verified=checks)
    assert result.kept.tolist() == [[0, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 0]]
    assert result.suggestions.iloc[:, :5].to_numpy().tolist() == [[2, "x", "b", 1.0, "keep"]]
    summary = result.summary
    assert (summary["checked"], summary["added"], summary["suggested"]) == (4, 1, 0)
    assert (summary["changes"]["agreed"], summary["changes"]["overruled"]) == (1, 2)


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_obeys_checks_that_defy_the_evidence(method):
    data = example_data(["a", "b", "c"], n_rows=45, n_features=3)
    false = np.argwhere(data.candidates > data.truth)[0]
    true, absent = np.argwhere(data.truth)[0], np.argwhere(data.candidates == 0)[0]
    cells = [(false, "keep"), (true, "drop"), (absent, "keep")]
    checks = verdicts(*[(data.ids[row], "abc"[tag], word) for (row, tag), word in cells])
    result = tagsift.audit(data, method, verified=checks)
    assert [result.kept[tuple(cell)] for cell, _ in cells] == [1, 0, 1]
    assert (result.kept > data.candidates).sum() == 1
    assert len(result.tags) == data.candidates.sum()
    assert result.tags["confidence"].between(0, 1).all()
    assert ("not probabilities" in repr(result)) == (
        method != "sift" and hasattr(result.model, "confidence_")
    )


@pytest.mark.parametrize(
    "method",
    [
        "br",
        RandomForestClassifier(10, min_samples_leaf=5),
        make_pipeline(StandardScaler(), KNeighborsClassifier(9)),
    ],
    ids=["baseline", "forest", "pipeline"],
)
def test_a_method_without_confidences_is_judged_out_of_fold(method):
    data = example_data(n_rows=300)
    result = tagsift.audit(replace(data, candidates=sparse.csr_array(data.candidates)), method)
    assert result.summary["out_of_fold"]
    assert result.summary["truth"]["dropped_f1"] > 0.7


def test_a_method_that_memorises_cannot_vouch_for_its_rows():
    data = example_data()
    shuffled = replace(data, X=np.random.default_rng(0).permutation(data.X))
    result = tagsift.audit(shuffled, KNeighborsClassifier(1))
    assert set(result.tags["verdict"]) == {"unsure"}
    assert "too little evidence" in repr(result)


def test_a_missing_tag_is_suggested_and_need_not_be_added():
    data = example_data(n_rows=300, noise=0.05)
    rows = np.flatnonzero(data.truth[:, 0])[:20]
    data.candidates[rows, 0] = 0
    result = tagsift.audit(data, "br", add=False)
    suggested = result.suggestions.query("tag == 'alpha'")["row"] - 1
    assert len(suggested) > 10
    assert set(suggested) <= set(rows)
    assert not result.kept[rows, 0].any()


def test_the_summary_says_what_the_checks_changed_elsewhere():
    data = example_data(spread=1.5)
    before = tagsift.audit(data)
    after = tagsift.audit(data, verified=answered(before.spot_check, data, range(60)))
    both = before.tags.merge(after.tags, on=["row", "tag"])
    was, now, is_open = (
        both["verdict_x"] == "drop",
        both["verdict_y"] == "drop",
        both["checked_y"] == "",
    )
    changes = after.summary["changes"]
    assert changes["overruled"] == (was != now)[~is_open].sum() > 0
    assert changes["newly_dropped"] == (now & ~was)[is_open].sum()
    assert changes["newly_kept"] == (was & ~now)[is_open].sum()
    assert changes["dropped_before"] == before.summary["drop"]


def test_truth_scores_the_audit_and_does_not_change_it():
    data = example_data(spread=1)
    scored, blind = tagsift.audit(data), tagsift.audit(replace(data, truth=None))
    pd.testing.assert_frame_equal(scored.tags, blind.tags)
    dropped = data.candidates > scored.kept
    assert scored.summary["truth"]["dropped_precision"] == (data.truth[dropped] == 0).mean()
    assert blind.summary["truth"] is None
    assert tagsift.audit(replace(data, truth=0 * data.truth)).summary["truth"] is None


def test_a_path_and_a_dataframe_agree(table):
    pd.testing.assert_frame_equal(tagsift.audit(table).tags, tagsift.audit(example_table()).tags)


def test_arrays_are_saved_as_npz(tmp_path):
    data = example_data()
    result = tagsift.audit(data)
    assert tmp_path / "cleaned.npz" in result.save(tmp_path)
    cleaned = tagsift.load(tmp_path / "cleaned.npz")
    assert (cleaned.ids, cleaned.label_names) == (data.ids, data.label_names)
    np.testing.assert_array_equal(cleaned.candidates, result.kept)
    np.testing.assert_array_equal(cleaned.X, data.X)


def test_a_model_that_cannot_be_stored_costs_only_the_model_file(tmp_path):
    tagsift.audit(example_data(), "br").save(tmp_path)
    with pytest.warns(TagsiftWarning, match="No model.tagsift"):
        written = tagsift.audit(dictated_data(), Dictated()).save(tmp_path)
    assert sorted(written) == sorted(tmp_path.glob("[!.]*"))
    assert {"tags.csv", "cleaned.npz", "report.html"} <= {path.name for path in written}


def test_the_notebook_summary_escapes_tags():
    data = replace(dictated_data(), label_names=["a", "<img src=x>", "c"])
    page = tagsift.audit(data, Dictated())._repr_html_()
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page


@pytest.mark.parametrize(
    ("changes", "method", "message"),
    [
        ({"candidates": np.zeros((4, 3))}, "sift", "no tags to audit"),
        ({"ids": ["w"]}, "sift", "4 rows but 1 ids"),
        ({"label_names": ["a"]}, "sift", "3 tags but 1 label_names"),
        ({}, Dictated, "give a name, or an estimator"),
        ({}, KNeighborsClassifier(1), "needs 10 rows"),
        ({}, LogisticRegression(), "LogisticRegression failed on this data"),
    ],
)
def test_mistakes_are_named(changes, method, message):
    with pytest.raises(InputError, match=message):
        tagsift.audit(replace(dictated_data(), **changes), method)
