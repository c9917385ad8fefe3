"""What a stored model remembers, and rows that give it nothing to go on."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tests.auditing.texts import made_up_texts

TABLE = made_up_texts(400)
BLANKS = ["", " \t ", "N/A", "[deleted]", "-", "zzqx vvuw", "привет мир"]
CHOICES = [[], ["--top-k", 2], ["--threshold", 0], ["--top-k", 1, "--scores"]]


def stored(folder, table, **options):
    tagsift.save_model(tagsift.audit(table, **options).model, folder / "model")
    return folder / "model"


@pytest.mark.parametrize("method", ["sift", "br"])
def test_a_row_with_nothing_to_go_on_gets_no_tag(method, run, tmp_path):
    tagsift.save_model(tagsift.train(TABLE[:200], method).model, tmp_path / "model")
    new_forms = " ".join(f"{word}s" for word in TABLE["text"][0].split())
    texts = pd.DataFrame({"id": range(len(BLANKS) + 1), "text": [*BLANKS, new_forms]})
    texts.to_csv(tmp_path / "new.csv", index=False)
    command = "predict", tmp_path / "model", tmp_path / "new.csv", "--out", tmp_path / "p.parquet"
    for choice in CHOICES[1:] if method == "br" else CHOICES:
        summary = json.loads(run(*command, *choice, "--json").out)
        has_tags = pd.read_parquet(tmp_path / "p.parquet")["tags"].map(len) > 0
        assert not has_tags[:-1].any()
        assert has_tags.iloc[-1] or choice == ["--threshold", 0]
        assert summary["rows_unreadable"] == len(BLANKS)
    assert f"{len(BLANKS)} had nothing to go on" in run(*command).out
    model = tagsift.load_model(tmp_path / "model")
    assert not model.predict(tagsift.load(tmp_path / "new.csv", model=model).X)[:-1].any()


def test_sift_gives_an_empty_sparse_row_no_tag():
    data = tagsift.load(TABLE[:200])
    model = tagsift.Sift(random_state=0).fit(data.X, data.candidates)
    X = sparse.vstack([sparse.csr_array((1, data.X.shape[1])), data.X[:1]], "csr")
    for tags in (model.predict(X), model.predict_top_k(X, 2), model.predict_top_k(X, None)):
        assert ((tags > 0).sum(axis=1) > 0).tolist() == [False, True]


def test_a_stored_model_leaves_the_tags_of_such_rows_alone(tmp_path):
    batch = TABLE[300:].copy()
    batch.loc[batch.index[: len(BLANKS)], "text"] = BLANKS
    result = tagsift.audit(batch, model=stored(tmp_path, TABLE[:300]))
    ids = batch["id"][: len(BLANKS)]
    assert set(result.tags.loc[result.tags["id"].isin(ids), "verdict"]) == {"unsure"}
    assert not result.suggestions["id"].isin(ids).any()


def test_a_stored_model_keeps_its_rules_and_merges(tmp_path):
    noisy = TABLE.assign(tags=TABLE["tags"].mask(TABLE.index % 5 == 0, TABLE["tags"].shift(-1)))
    rules = {"protect": "cat", "keep_one": True, "drop_below": 0.9, "add": False}
    model = stored(tmp_path, noisy[:300], merge={"eel": "fish"}, **rules)
    result = tagsift.audit(noisy[300:], model=model)
    assert result.summary["settings"].items() >= (rules | {"protect": ["cat"]}).items()
    dropped = result.tags.query("verdict == 'drop'")
    assert (set(dropped["tag"]) - {"dog", "fox"}, result.summary["added"]) == ({"fish"}, 0)
    assert (result.kept.sum(axis=1) > 0).all()
    assert not result.cleaned["tags"].str.contains("eel").any()


def test_a_tag_that_is_merged_only_now_is_not_added_again(tmp_path):
    batch = TABLE[300:].assign(tags="cat;fox")
    model = stored(tmp_path, TABLE[:300])
    result = tagsift.audit(batch, model=model, merge={"dog": "cat"})
    assert "dog" not in set(result.suggestions["tag"])
    with pytest.raises(tagsift.InputError, match="does not know the tag 'pet'"):
        tagsift.audit(batch, model=model, merge={"dog": "pet"})


def test_a_label_that_the_model_does_not_know_stays_alone(tmp_path):
    table = made_up_texts(400, most=1)
    batch = table[300:].assign(tags=table["tags"][300:].mask(np.arange(100) < 10, "yak"))
    answer = pd.DataFrame({"id": ["r300"], "true_tags": ["eel"]})
    model = stored(tmp_path, table[:300])
    cleaned = tagsift.audit(batch, model=model, keep_one=True, verified=answer).cleaned
    assert cleaned["tags"].tolist() == ["eel", *batch["tags"][1:]]
