"""What an audit gives a notebook and a pipeline."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift.auditing.findings.problems import find_problems
from tests.auditing.examples import answered, example_data, read_csv
from tests.auditing.planted import checked_rows, load, planted_table


def with_problems():
    table, _ = planted_table(400)
    extra = [
        ("copy", table["text"][1], table["tags"][1]),
        ("near", table["text"][2] + " x", table["tags"][2]),
        ("conflict", table["text"][5], "delivery"),
        ("blank", "", "login"),
    ]
    return pd.concat([table, pd.DataFrame(extra, columns=table.columns)], ignore_index=True)


def test_problems_are_those_of_a_search_of_their_own(tmp_path, monkeypatch):
    data = load(with_problems())
    expected = find_problems(data)
    monkeypatch.delattr("tagsift.auditing.findings.problems.near_copy_groups")
    result = tagsift.audit(data)
    pd.testing.assert_frame_equal(result.problems, expected)
    assert result.summary["problems"]["counts"] == {"conflict": 2, "copy": 2, "empty": 1}
    result.save(tmp_path)
    assert read_csv(tmp_path / "problems.csv")["id"].tolist() == expected["id"].tolist()
    assert len(result.cleaned) == len(data.ids)


def test_cleaned_is_the_copy_that_is_written(tmp_path):
    table, truth = planted_table()
    table.to_csv(path := tmp_path / "items.csv", index=False)
    result = tagsift.audit(path, verified=checked_rows(tagsift.audit(path), truth))
    result.save(tmp_path / "out")
    assert result.cleaned.to_dict("list") == read_csv(tmp_path / "out/cleaned.csv").to_dict("list")
    assert (result.cleaned["tags"] != truth).sum() < (table["tags"] != truth).sum()
    np.testing.assert_allclose(result.soft_labels.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_soft_labels_are_the_tables_confidences(kind):
    data = example_data()
    result = tagsift.audit(tagsift.Dataset(data.X, kind(data.candidates), None, data.label_names))
    assert type(result.soft_labels) is type(result.kept) is type(kind(data.candidates))
    lines = pd.concat([result.tags, result.suggestions])
    cells = lines["row"].to_numpy() - 1, lines["tag"].map(data.label_names.index).to_numpy()
    np.testing.assert_allclose(result.soft_labels[cells], lines["confidence"])


def test_dropping_more_never_leaves_more():
    data = example_data(n_rows=400, spread=0.9)
    verified = answered(tagsift.audit(data).spot_check, data, range(40))
    left = pd.DataFrame(
        cut["remaining"] for cut in tagsift.audit(data, verified=verified).summary["cuts"]
    )
    assert (left.diff().dropna() <= 0).all(axis=None)
    assert (left["low"] <= left["estimate"]).all()
    assert (left["estimate"] <= left["high"]).all()


def test_the_gate_says_what_its_figure_rests_on_and_writes_first(run, tmp_path):
    table, truth = planted_table()
    table.to_csv(path := tmp_path / "items.csv", index=False)
    status, _, errors = run("audit", path, "--out", tmp_path / "a", "--fail-above", 0.5)
    assert status == 0
    assert re.search("Passed.*not measured", " ".join(errors.split()))

    sheet = checked_rows(tagsift.audit(path), truth)
    sheet.assign(true_tags=sheet["true_tags"].str[0]).to_csv(tmp_path / "rows.csv", index=False)
    options = "--verified", tmp_path / "rows.csv", "--fail-above", 0.01
    status, _, errors = run("audit", path, "--out", tmp_path / "b", *options)
    assert status == 1
    assert re.search("Failed.*as measured", " ".join(errors.split()))
    assert (tmp_path / "b/cleaned.csv").exists()


def test_a_batch_is_compared_with_the_training_rows(run, tmp_path):
    table, truth = planted_table(900)
    table["tags"] = truth
    model, batch = tagsift.audit(load(table[:600])).model, table[600:]
    assert tagsift.audit(batch, model=model).summary["batch"]["worse_tags"] == []
    swapped = batch.replace({"tags": {"login": "refund", "refund": "login"}})
    assert set(tagsift.audit(swapped, model=model).summary["batch"]["worse_tags"]) == {
        "login",
        "refund",
    }

    tagsift.save_model(model, tmp_path / "model.tagsift")
    shuffled = batch.assign(tags=np.random.default_rng(0).permutation(batch["tags"]))
    shuffled.to_csv(tmp_path / "batch.csv", index=False)
    options = "--model", tmp_path / "model.tagsift", "--fail-above", 0.3, "--json"
    status, output, _ = run("audit", tmp_path / "batch.csv", "--out", tmp_path / "out", *options)
    assert status == 1
    assert json.loads(output)["batch"]["extra_wrong_share"] > 0.85
    assert "worse than in the training data" in (tmp_path / "out/report.html").read_text("utf-8")
