import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit

import tagsift
from tagsift import Dataset, InputError
from tagsift.auditing.tagging.predictions import Choice, predict_table, write_predictions

SCORES = np.array([[1.0, 3, -1], [-2, -1, -3], [2, 2, 0.5]])
DATA = Dataset(SCORES, np.zeros((3, 3)), ids=["007", "=1+1", "é"], row_numbers=np.array([1, 2, 5]))


class Echo:
    """A row's features are its scores."""

    def __init__(self, names="abc"):
        self.label_names_ = list(names)

    def decision_function(self, X):
        return X

    def predict(self, X):
        return X > 0


class EchoProbabilities(Echo):
    def predict_proba(self, X):
        return expit(X)


def prediction_table(model, data, **options):
    return predict_table(model, data, Choice(**options))[0]


def written(path, names, **options):
    write_predictions(prediction_table(Echo(names), DATA, **options), path, names)
    return path


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["ba", "", "abc"]),
        ({"top_k": 1}, ["b", "b", "a"]),
        ({"top_k": 9}, ["bac", "bac", "abc"]),
        ({"threshold": 2}, ["b", "", "ab"]),
        ({"threshold": 0, "top_k": 2}, ["ba", "", "ab"]),
    ],
)
def test_which_tags_are_given(options, expected, monkeypatch):
    monkeypatch.setattr("tagsift.auditing.tagging.predictions._BATCH_CELLS", 6)
    table = prediction_table(Echo(), DATA, scores=True, **options)
    assert table["tags"].map("".join).tolist() == expected
    assert table["row"].tolist() == [1, 2, 5]
    assert table[list("abc")].to_numpy().tolist() == SCORES.tolist()


def test_probabilities_are_used_where_the_model_has_them():
    table = prediction_table(EchoProbabilities(), DATA, threshold=0.9, scores=True)
    assert table["tags"].tolist() == [["b"], [], []]
    assert table["a"].tolist() == expit(SCORES[:, 0]).tolist()
    for threshold in (50, -0.1, np.nan):
        with pytest.raises(InputError, match="--threshold"):
            prediction_table(EchoProbabilities(), DATA, threshold=threshold)


def test_a_tag_cannot_take_another_columns_name():
    table = prediction_table(Echo(["id", "id (score)", "Tags"]), DATA, scores=True)
    assert list(table)[3:] == ["id (score) (score)", "id (score)", "Tags (score)"]
    assert table["id"].tolist() == DATA.ids


def test_plain_tags_make_a_plain_csv(tmp_path):
    lines = written(tmp_path / "p.csv", "abc").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["row,id,tags", '1,007,"b, a"', "2,'=1+1,", '5,é,"a, b, c"']


def test_no_cell_is_a_formula(tmp_path):
    names = ["=A1", "@b", "c"]
    text = pd.read_csv(written(tmp_path / "p.csv", names, scores=True), dtype=str)
    assert list(text)[3:] == ["'=A1", "'@b", "c"]
    assert json.loads(text["tags"][0]) == ["@b", "=A1"]
    sheet = openpyxl.load_workbook(written(tmp_path / "p.xlsx", names, scores=True)).active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("D1", "B3", "D3")] == [
        ("=A1", "s"),
        ("=1+1", "s"),
        (-2, "n"),
    ]


@pytest.mark.parametrize("names", [["a", "b b", "c"], ["x, y", "C#", "-1"]])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl"])
def test_the_tags_read_back(suffix, names, tmp_path):
    path = written(tmp_path / f"p{suffix}", names)
    data = tagsift.load(path, tags="tags", id="id", features=False)
    columns = [data.label_names.index(name) for name in names]
    assert data.candidates[:, columns].tolist() == (SCORES > 0).tolist()


def test_parquet_has_lists_of_text_even_if_all_are_empty(tmp_path):
    from pyarrow import parquet

    schema = parquet.read_schema(written(tmp_path / "p.parquet", "abc", threshold=9))
    assert schema.field("tags").type.value_type == "string"
