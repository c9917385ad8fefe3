import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import f1_score, precision_recall_fscore_support

import tagsift
from tagsift.auditing import train
from tagsift.auditing.tagging import quality
from tests.auditing.examples import example_data, example_table

TRAINING, TESTING = example_data(n_rows=400, spread=1).split(np.arange(250), np.arange(250, 400))


def test_the_scores_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(quality, "_BATCH_CELLS", 100)
    result = train(TRAINING, test=TESTING)
    scores, predicted = result.quality, result.model.predict(TESTING.X)
    for average in ("micro", "macro", None):
        wanted = precision_recall_fscore_support(TESTING.truth, predicted, average=average)
        found = scores[average] if average else pd.DataFrame(scores["by_tag"])
        np.testing.assert_allclose([found[k] for k in ("precision", "recall", "f1")], wanted[:3])
    assert scores["micro"]["precision"] > scores["uncleaned"]["micro"]["precision"]


def test_thresholds_have_the_best_f1():
    class Echo:
        def decision_function(self, X):
            return X

    rng = np.random.default_rng(0)
    wanted = rng.random((400, 2)) < [0.1, 0.5]
    scores = rng.normal(2.0 * wanted + [-3, 1])
    found = quality.best_thresholds(quality.score_histograms(Echo(), scores, wanted))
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
