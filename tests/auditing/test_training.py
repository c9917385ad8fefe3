import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import f1_score, precision_recall_fscore_support

import tagsift
from tagsift.auditing import train
from tagsift.methods.thresholds import best_thresholds, score_histograms
from tests.auditing.examples import example_data, example_table
from tests.auditing.texts import made_up_texts

TRAINING, TESTING = example_data(n_rows=400, spread=1).split(np.arange(250), np.arange(250, 400))


def test_the_scores_are_scikit_learns():
    result = train(TRAINING, test=TESTING)
    scores, predicted = result.quality, result.model.predict(TESTING.X)
    for average in ("micro", "macro", None):
        wanted = precision_recall_fscore_support(TESTING.truth, predicted, average=average)
        found = scores[average] if average else pd.DataFrame(scores["by_tag"])
        np.testing.assert_allclose([found[k] for k in ("precision", "recall", "f1")], wanted[:3])
    assert scores["micro"]["precision"] > scores["uncleaned"]["micro"]["precision"]


def test_thresholds_have_the_best_f1():
    rng = np.random.default_rng(0)
    wanted = rng.random((400, 2)) < [0.1, 0.5]
    scores = rng.normal(2.0 * wanted + [-3, 1])
    found = best_thresholds(score_histograms(scores, wanted))
    for truth, values, threshold in zip(wanted.T, scores.T, found, strict=True):
        hits = [values >= edge for edge in logit(np.arange(1, 200) / 200)]
        best = max(2 * (hit & truth).sum() / (hit.sum() + truth.sum()) for hit in hits)
        assert f1_score(truth, values >= threshold) == pytest.approx(best)


def test_thresholds_see_no_test_rows_and_no_truth():
    data = replace(example_data(), is_test=np.arange(120) >= 80)
    spoilt = replace(data, truth=None, X=np.r_[data.X[:80], -data.X[80:]])
    first, second = (train(each, "br", thresholds=True) for each in (data, spoilt))
    np.testing.assert_array_equal(first.model.thresholds_, second.model.thresholds_)
    assert (first.n_rows, first.quality["rows"], second.quality["against"]) == (80, 40, "tags")


def test_a_split_and_a_test_file_agree_and_predict_obeys_the_thresholds(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = example_table()
    table.assign(part=["train"] * 90 + ["test"] * 30).to_csv("both.csv", index=False)
    table[:90].to_csv("train.csv", index=False)
    table[90:].to_csv("test.csv", index=False)
    common = ["--thresholds", "--out", "m"]
    split = json.loads(run("train", "both.csv", "--split", "part", *common, "--json").out)
    printed = run("train", "train.csv", "--test", "test.csv", *common).out
    assert f"{split['quality']['micro']['f1']:.3f}" in printed
    assert "without cleaning" in printed

    run("predict", "m", "test.csv", "--scores", "--out", "p.parquet")
    model, predicted = tagsift.load_model("m"), pd.read_parquet("p.parquet")
    passed = predicted[model.label_names_] >= expit(model.thresholds_)
    assert predicted["tags"].map(len).equals(passed.sum(axis=1))
    assert "would replace an input" in run("train", "train.csv", "--test", "m", "--out", "m").err


def test_test_tags_that_the_model_cannot_give_are_named():
    table = example_table()
    with pytest.warns(tagsift.TagsiftWarning, match="left out: 'novel'"):
        train(table[:90], "br", test=table[90:].assign(tags="alpha|novel"))


def test_test_rows_that_occur_in_training_are_counted_and_not_scored():
    table = made_up_texts(300)
    forwarded = table[:20].assign(text="Fwd: " + table["text"][:20])
    fair = train(table[:240], test=table[240:]).quality
    found = train(table[:240], test=pd.concat([table[240:], forwarded])).quality
    assert (fair.leaked, found.leaked, found.rows, found.micro) == (0, 20, 60, fair.micro)
    assert "not scored: 20." in str(found)
    assert json.loads(json.dumps(found))["leaked"] == 20
    with pytest.raises(tagsift.InputError, match="Every test row also occurs"):
        train(table[:100], "br", test=table[:20])


def test_answers_stay_with_their_rows_in_a_split_and_those_on_test_rows_teach_nothing():
    data = replace(example_data(), is_test=np.arange(120) % 3 == 0)
    tags = data.candidates.argmax(axis=1)
    lines = [(data.ids[row], data.label_names[tags[row]], "drop") for row in (3, 4)]
    answers = pd.DataFrame(lines, columns=["id", "tag", "verdict"])
    both, one = (train(data, verified=each).model for each in (answers, answers[1:]))
    assert both.confidence_[2, tags[4]] == 0  # The fifth row is the third to be trained on.
    np.testing.assert_array_equal(both.predict_proba(data.X), one.predict_proba(data.X))


@pytest.mark.parametrize("method", ["sift", "br"])
def test_one_label_a_row_stays_so_with_thresholds(method):
    rng = np.random.default_rng(0)
    labels = np.eye(4, dtype=int)[rng.integers(4, size=200)]
    data = tagsift.Dataset(rng.normal(labels, 0.8), labels)
    model = train(data, method, thresholds=True).model
    assert (model.predict(rng.normal(size=(100, 4))).sum(axis=1) == 1).all()


def test_the_merges_apply_to_the_test_rows_and_stay_with_the_model():
    table = made_up_texts(260)
    result = train(table[:200], test=table[200:], merge={"cat": "pet", "dog": "pet"})
    by_tag = pd.DataFrame(result.quality.by_tag).set_index("tag")
    assert by_tag.loc["pet", "rows"] == table["tags"][200:].str.contains("cat|dog").sum()
    assert by_tag.loc["pet", "f1"] > 0.9
    assert result.model.merges_.into == {"cat": "pet", "dog": "pet"}
