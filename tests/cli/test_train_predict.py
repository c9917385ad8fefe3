import json

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift.data.demo.tickets import make_tickets
from tests.problems import over_tagged

TICKETS = make_tickets().assign(tags=lambda table: table["truth"]).drop(columns="truth")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TICKETS[:200].assign(shop=["north", "south"] * 100).to_csv("old.csv", index=False)
    TICKETS[200:260].assign(shop="unseen")[["shop", "text", "id"]].to_csv("new.csv", index=False)
    return tmp_path


@pytest.fixture
def model(folder, run):
    assert run("train", "old.csv", "--out", "m.tagsift", "--method", "br").status == 0
    return "m.tagsift"


def test_new_raw_rows_are_tagged(folder, run):
    trained = json.loads(run("train", "old.csv", "--out", "m", "--json").out)
    assert (trained["method"], trained["rows"], trained["labels"]) == ("sift", 200, 6)
    outcome = run("predict", "m", "new.csv", "--out", "p.csv", "--top-k", 1, "--scores", "--json")
    assert json.loads(outcome.out)["tags_per_row"] == 1

    table = pd.read_csv("p.csv")
    assert list(table) == ["row", "id", "tags", *tagsift.load_model("m").label_names_]
    assert table["id"].tolist() == TICKETS["id"][200:260].tolist()
    assert table["tags"].tolist() == table.iloc[:, 3:].idxmax(axis=1).tolist()
    pairs = zip(table["tags"], TICKETS["tags"][200:260], strict=True)
    assert np.mean([tag in truth for tag, truth in pairs]) > 0.9


def test_a_benchmark_file_gives_what_python_gives(folder, run):
    X, candidates, _ = over_tagged()
    np.savez("d.npz", X=X, candidates=candidates)
    run("train", "d.npz", "--out", "m", "--method", "particle-map", "--param", "scale=false")
    run("predict", "m", "d.npz", "--out", "p.parquet", "--scores")
    expected = tagsift.load_model("m")
    assert (expected.mode, expected.scale) == ("map", False)
    tags = pd.read_parquet("p.parquet")["tags"].map(sorted).tolist()
    assert tags == expected.fit(X, candidates).predict_tags(X)


def test_the_same_seed_gives_the_same_bytes(folder, model, run):
    run("train", "old.csv", "--out", "again", "--method", "br")
    assert (folder / "again").read_bytes() == (folder / model).read_bytes()


def test_verdicts_reach_the_model(folder, run):
    assert TICKETS["tags"][1] == "delivery"
    (folder / "v.csv").write_text("id,tag,verdict\nT-1002,delivery,drop\n", encoding="utf-8")
    assert run("train", "old.csv", "--out", "m", "--verified", "v.csv").status == 0
    model = tagsift.load_model("m")
    assert model.credible_labels_[1, model.label_names_.index("delivery")] == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train old.csv --out old.csv", "would replace an input"),
        (
            "train absent.csv --out m --method sklearn.tree:DecisionTreeClassifier",
            "cannot be saved",
        ),
        ("predict m.tagsift new.csv --out new.csv", "would replace an input"),
        ("predict m.tagsift new.csv --out m.tagsift", "would replace an input"),
        ("predict new.csv m.tagsift --out p.csv", "new.csv is not a tagsift model"),
        ("predict absent new.csv --out p.csv", "absent does not exist"),
        ("predict m.tagsift new.csv --out p.csv --encoder x", "without an encoder"),
        ("predict m.tagsift short.csv --out p.csv", "shop"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(command, message, folder, model, run):
    TICKETS[:5].to_csv("short.csv", index=False)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = run(*command.split())
    assert outcome.status == 2
    assert message in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
