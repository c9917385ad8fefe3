"""The user's probabilities, a stored model, labellers and pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

import tagsift
from tagsift import InputError, TagsiftWarning
from tagsift.data.features import dinov2
from tagsift.methods import sift_fitting
from tests.auditing.examples import NAMES, answered, example_data, example_table, read_csv

DATA = example_data(n_rows=300)
LEARNER = OneVsRestClassifier(LogisticRegression())
CHANCES = cross_val_predict(LEARNER, DATA.X, DATA.candidates, cv=3, method="predict_proba")
TABLE = pd.DataFrame(CHANCES, columns=NAMES).assign(id=DATA.ids)


def tag_lists(matrix):
    return [";".join(np.array(NAMES)[row > 0]) for row in matrix]


def test_probabilities_are_matched_by_id_and_name():
    expected = tagsift.audit(replace(DATA, X=DATA.X[:, :0]), probabilities=CHANCES)
    assert expected.summary["truth"]["dropped_f1"] > 0.7
    assert (expected.model, expected.summary["warnings"]) == (None, [])
    shuffled = TABLE.iloc[::-1, ::-1].rename(columns={"beta": "Beta"}).assign(other="x")
    for same in (shuffled, shuffled.set_index("id"), sparse.csr_array(CHANCES)):
        found = tagsift.audit(DATA, probabilities=same).tags
        pd.testing.assert_frame_equal(found.drop(columns="key"), expected.tags.drop(columns="key"))


def test_probabilities_need_no_features(run, tmp_path):
    pd.DataFrame({"id": DATA.ids, "tags": tag_lists(DATA.candidates)}).to_csv(
        tmp_path / "tags only.csv", index=False
    )
    TABLE.to_csv(tmp_path / "p.csv", index=False, sep=";", decimal=",")
    out, given = tmp_path / "out", ["--probabilities", tmp_path / "p.csv"]
    assert run("audit", tmp_path / "tags only.csv", *given, "--out", out).status == 0
    expected = tagsift.audit(DATA, probabilities=CHANCES).summary["drop"]
    assert (read_csv(out / "tags.csv")["verdict"] == "drop").sum() == expected
    assert not (out / "model.tagsift").exists()


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        (TABLE[2:], "no line for 2 of the 300 ids: 'r1', 'r2'"),
        (pd.concat([TABLE, TABLE[4:5]]), "ids repeat: 'r5'"),
        (TABLE.drop(columns="id"), "no column 'id'"),
        (TABLE.drop(columns="gamma"), "no column for 1 of the tags: 'gamma'"),
        (TABLE.assign(beta=[0.5, -2.5] * 150), r"-2.5 for the id 'r2' and the tag 'beta' \(150"),
        (TABLE.assign(beta="high"), "no number for the id 'r1'"),
        (sparse.csr_array(np.eye(300, 4, -1) * 3), "3 for the id 'r2' and the tag 'alpha'"),
        (CHANCES.T, r"shape \(4, 300\)"),
        ("absent.csv", "no such file"),
    ],
)
def test_bad_probabilities_are_named(probabilities, message):
    with pytest.raises(InputError, match=message):
        tagsift.audit(DATA, probabilities=probabilities)


def test_probabilities_that_repeat_the_tags_are_suspected():
    with pytest.warns(TagsiftWarning, match="fitted on these very rows"):
        tagsift.audit(DATA, probabilities=0.8 * DATA.candidates + 0.1 * CHANCES)


@pytest.fixture(scope="module")
def week():
    """A model of the first 200 rows, and the other rows."""
    old, new = DATA.split(np.arange(200), np.arange(200, 300))
    return tagsift.audit(old).model, new


def test_a_stored_model_judges_new_rows_one_by_one_and_fits_nothing(week, monkeypatch):
    model, new = week
    monkeypatch.setattr(sift_fitting, "score_rows", lambda *_, **__: pytest.fail("fitted"))
    result = tagsift.audit(new, model=model)
    assert result.summary["truth"]["dropped_f1"] > 0.7
    assert result.summary["warnings"] == []
    alone = tagsift.audit(new.split([7], [])[0], model=model).tags
    together = result.tags[result.tags["id"] == new.ids[7]].reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, together, atol=1e-4)

    checked = tagsift.audit(new, model=model, verified=answered(result.spot_check, DATA, range(40)))
    assert checked.summary["measured"]["checks"] == 40
    assert checked.summary["changes"]["newly_dropped"] == 0


@pytest.mark.parametrize("n_rows", [1, 100])
def test_strange_rows_get_a_warning(week, n_rows):
    model, new = week
    strange = replace(new, X=new.X + 6).split(np.arange(n_rows), [])[0]
    with pytest.warns(TagsiftWarning, match="unlike the training rows"):
        tagsift.audit(strange, model=model)


@pytest.mark.parametrize(("names", "rated"), [(["ann", "cy"], ["ann"]), (["cy"], [])])
def test_a_stored_model_names_the_labellers_that_it_cannot_rate(names, rated):
    def voted(data, names):
        rows, tags = data.candidates.nonzero()
        lines = pd.DataFrame({"row": rows, "tag": np.array(NAMES)[tags]})
        return replace(data, annotations=pd.concat(lines.assign(labeller=each) for each in names))

    old, new = DATA.split(np.arange(200), np.arange(200, 300))
    model = tagsift.audit(voted(old, ["ann", "bo"]), max_true=2).model
    with pytest.warns(TagsiftWarning, match="does not know 1 labeller.*'cy'"):
        result = tagsift.audit(voted(new, names), model=model)
    assert ([] if result.labellers is None else list(result.labellers["labeller"])) == rated
    assert result.summary["settings"]["max_true"] == 2


def test_annotations_with_no_lines_are_refused():
    empty = pd.DataFrame(columns=["row", "labeller", "tag"])
    with pytest.raises(InputError, match="annotations has no lines"):
        tagsift.Sift().fit(DATA.X, DATA.candidates, annotations=empty)


def test_a_batch_keeps_unknown_tags_and_the_model_that_judged_it(run, table, tmp_path):
    out, batch = tmp_path / "out", example_table()[:1]
    run("audit", table, "--out", out)
    stored = (out / "model.tagsift").read_bytes()
    batch.assign(tags="novel|" + "|".join(NAMES[::-1])).to_csv(tmp_path / "b.csv", index=False)
    outcome = run("audit", tmp_path / "b.csv", "--model", out / "model.tagsift", "--out", out)
    assert "novel" in outcome.err
    kept = read_csv(out / "tags.csv").query("verdict != 'drop'")["tag"]
    assert 0 < len(kept) < 4
    assert set(read_csv(out / "cleaned.csv")["tags"][0].split("|")) == {"novel", *kept}
    assert (out / "model.tagsift").read_bytes() == stored


@pytest.mark.filterwarnings("ignore:The model was trained on")
def test_saving_a_batch_leaves_a_model_that_was_loaded_from_that_folder(table, tmp_path):
    tagsift.audit(table).save(tmp_path)
    tagsift.audit(table, model=tagsift.load_model(tmp_path / "model.tagsift")).save(tmp_path)
    assert (tmp_path / "model.tagsift").exists()


def test_what_a_stored_model_cannot_do_is_said(week):
    model, new = week
    released = Path(__file__).parents[1] / "compatibility/stored/0.1.0/model-sift/model.tagsift"
    for options, message in [
        ({"model": released}, "cannot audit them"),
        ({"model": model, "method": "br"}, "only one of"),
        ({"model": model, "wrong_share": 0.3}, "keeps the judge"),
        ({"model": model, "data": replace(new, label_names=NAMES[::-1])}, "model=model"),
    ]:
        with pytest.raises(InputError, match=message):
            tagsift.audit(**{"data": new} | options)


def test_labellers_get_a_table_a_chart_votes_and_a_consensus(run, tmp_path):
    rng = np.random.default_rng(0)
    rates = {"ann": (0.95, 0.02), "bo": (0.9, 0.05), "cy": (0.9, 0.05), "=<b>": (0.3, 0.3)}
    votes = {
        name: rng.random(DATA.truth.shape) < np.where(DATA.truth, *pair)
        for name, pair in rates.items()
    }
    table = pd.DataFrame(DATA.X).add_prefix("x").assign(id=DATA.ids)
    table.assign(tags=tag_lists(sum(votes.values()))).to_csv(tmp_path / "data.csv", index=False)
    pd.concat(
        pd.DataFrame({"id": DATA.ids, "labeller": name, "tags": tag_lists(given)})
        for name, given in votes.items()
    ).to_csv(tmp_path / "votes.csv", index=False)
    out, who = tmp_path / "out", ["--annotations", tmp_path / "votes.csv"]
    assert "1 spammer (=<b>)" in run("audit", tmp_path / "data.csv", *who, "--out", out).out

    labellers = pd.read_csv(out / "labellers.csv", index_col="labeller")
    for name, given in votes.items():
        precision = labellers["precision"][name.replace("=", "'=")]
        assert precision == pytest.approx(DATA.truth[given].mean(), abs=0.05)
    tags = pd.read_csv(out / "tags.csv")
    assert list(tags)[5:8] == ["checked", "votes", "voters"]
    cells = tags["row"] - 1, tags["tag"].map(NAMES.index)
    assert tags["votes"].tolist() == sum(votes.values())[cells].tolist()
    consensus = read_csv(out / "consensus.csv")["tags"].str.split(", ").map(sorted)
    assert consensus.equals(read_csv(out / "cleaned.csv")["tags"].str.split(";").map(sorted))
    assert "<th>=&lt;b&gt;" in (out / "report.html").read_text(encoding="utf-8")


def test_pictures_are_shown_and_an_unreadable_one_keeps_its_tags(tmp_path, monkeypatch):
    class MeanColour:
        def encode(self, pixels):
            return np.resize(pixels.mean(axis=(0, 1)) / 255, dinov2.WIDTH).astype(np.float32)

    monkeypatch.setattr(dinov2, "Dinov2", MeanColour)
    monkeypatch.setenv("TAGSIFT_CACHE", str(tmp_path / "cache"))
    colours = ["red", "lime", "blue"] * 20
    for row, colour in enumerate(colours[:-1]):
        tint = Image.new("RGB", (9, 9), tuple(np.random.default_rng(row).integers(256, size=3)))
        Image.blend(Image.new("RGB", (9, 9), colour), tint, 0.35).save(tmp_path / f"{row}.png")
    tags = ["red;lime", *colours[1:-1], "red;lime;blue"]
    table = pd.DataFrame({"photo": [f"{row}.png" for row in range(60)], "tags": tags})
    table.to_csv(tmp_path / "photos.csv", index=False)
    with pytest.warns(TagsiftWarning, match="59.png"):
        data = tagsift.load(tmp_path / "photos.csv", image="photo")
    result = tagsift.audit(data, max_true=1)
    assert result.kept.sum(axis=1)[[0, -1]].tolist() == [1, 3]
    assert set(result.tags.query("row == 60")["verdict"]) == {"unsure"}
    assert result.summary["rows_unreadable"] == 1
    result.save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "data:image/jpeg;base64,/9j/" in page
