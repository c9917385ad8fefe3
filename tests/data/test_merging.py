"""Merged, renamed and deleted tags, in memory, in the cleaned copy and in next week's file."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift import Dataset, InputError
from tagsift.data.merging import Merges, read_merges
from tagsift.data.vocabulary import Vocabulary
from tagsift.methods.fitting import fit_dataset
from tests.data.tables.saving import model_of, save, tag_sets

NAMES = ["a", "b", "c", "d"]
TEXTS = ["the first row of words", "the second row of words", "a third line of text"]


def merged(data, source):
    return read_merges(source, data.label_names).apply(data)


def cleaned(data, folder):
    (folder / "out").mkdir()
    return data.source.write_cleaned(data, data.candidates, folder / "out")[0]


def test_a_table_may_chain_rename_and_delete(tmp_path):
    file = save(tmp_path, "Tag,Into,why\nA,b,x\nb,'=new,\nc,(Delete),\nd,,\nnone,,\na,B,\n")
    expected = Merges({"a": "=new", "b": "=new", "c": None})
    assert read_merges(file, NAMES) == expected
    assert read_merges(pd.read_csv(file).replace("'=new", "=new"), NAMES) == expected
    assert expected.targets(NAMES).tolist() == [4, 4, -1, 3]
    assert expected.targets(["d", "C"]).tolist() == [0, -1]
    assert list(map(expected.target, NAMES)) == ["=new", "=new", None, "d"]
    assert read_merges(save(tmp_path, "tag,into,uses,why\n"), NAMES) == Merges()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tag,into\na,b\nb,c\nc,a", "cycle, 'a' -> 'b' -> 'c' -> 'a'"),
        ("tag,into\na,b\nA,(delete)", r"line 3: 'a' is merged into both 'b' and '\(delete\)'"),
        ("tag,into\naa,b", "line 2: the data has no tag 'aa'. Is it 'a'"),
        ("tag,to\na,b", "has no column 'into'"),
    ],
)
def test_mistakes_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_merges(save(tmp_path, content), NAMES)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_truth_votes_and_annotations_follow(store):
    tags = store(np.array([[1, 1, 1, 0], [0, 0, 1, 1]], np.int8))
    lines = [(0, "x", "a"), (0, "x", "b"), (0, "x", "c"), (1, "x", "c"), (1, "y", "d")]
    data = Dataset(np.eye(2), tags, tags, NAMES, votes=tags * 2, voters=np.array([3, 3]))
    data.annotations = pd.DataFrame(lines, columns=["row", "labeller", "tag"])
    data = merged(data, {"a": "b", "b": "new", "c": "(delete)"})
    assert data.label_names == [*NAMES, "new"]
    assert tag_sets(data) == tag_sets(data, data.truth) == [{"new"}, {"d"}]
    assert sparse.csr_array(data.votes).toarray().tolist() == [[0, 0, 0, 0, 3], [0, 0, 0, 2, 0]]
    assert data.annotations.to_numpy().tolist() == [[0, "x", "new"], [1, "x", ""], [1, "y", "d"]]
    assert merged(data, {"new": "d"}).merges == Merges({"a": "d", "b": "d", "c": None, "new": "d"})


@pytest.mark.parametrize(
    ("merges", "descriptions", "parents"),
    [
        ({"b": "new"}, {"new": "B"}, {"a": "new", "new": "c"}),
        ({"b": "(delete)"}, {}, {"a": "c"}),
        ({"b": "a"}, {}, {"a": "c"}),
        ({"c": "a"}, {"b": "B"}, {"b": "a"}),
    ],
)
def test_the_vocabulary_follows_and_stays_a_tree(merges, descriptions, parents):
    vocabulary = Vocabulary({"b": "B"}, {"a": "b", "b": "c"})
    data = Dataset(np.eye(4), np.eye(4), label_names=NAMES, vocabulary=vocabulary)
    assert merged(data, merges).vocabulary == Vocabulary(descriptions, parents)


def test_the_cleaned_copy_has_the_new_names(tmp_path):
    rows = pd.DataFrame({"text": TEXTS, "tags": ["a|b", "c|NLP", "b|d"]})
    data = tagsift.load(save(tmp_path, rows.to_csv(index=False)))
    data = merged(data, {"a": "new", "b": "new", "c": "(delete)", "NLP": "nlp"})
    assert pd.read_csv(cleaned(data, tmp_path))["tags"].tolist() == ["new", "nlp", "d|new"]


def test_a_models_new_name_gets_a_column(tmp_path):
    rows = pd.DataFrame(np.eye(3, dtype=int), columns=NAMES[:3]).assign(text=TEXTS)
    file = save(tmp_path, rows.to_csv(index=False))
    model = model_of(data := merged(tagsift.load(file, tags=NAMES[:3]), {"a": "new", "b": "new"}))
    model.merges_ = data.merges
    copy = cleaned(tagsift.load(file, tags=NAMES[:3], model=model), tmp_path)
    assert tag_sets(tagsift.load(copy, tags=[*NAMES[:3], "new"])) == [{"new"}, {"new"}, {"c"}]


def test_a_benchmark_files_copy_is_merged(tmp_path):
    np.savez(tmp_path / "data.npz", X=np.arange(12.0).reshape(3, 4), Y=np.eye(3))
    copy = cleaned(merged(tagsift.load(tmp_path / "data.npz"), {"0": "2"}), tmp_path)
    assert tag_sets(tagsift.load(copy)) == [{"2"}, {"1"}, {"2"}]


def test_a_stored_model_merges_the_tags_of_a_new_file(tmp_path):
    rows = pd.DataFrame({"text": TEXTS, "tags": ["refund|bug", "delivery|spam", "old"]})
    guide = pd.DataFrame({"tag": ["bug"], "description": ["It fails."]})
    rules = {"refund": "delivery", "spam": "(delete)", "bug": "fault", "old": "fault"}
    data = merged(tagsift.load(rows, vocabulary=guide), rules)
    model = fit_dataset(tagsift.BinaryRelevance(), data)
    model.merges_, model.vocabulary_ = data.merges, data.vocabulary
    tagsift.save_model(model, tmp_path / "model.tagsift")

    file = save(tmp_path, rows.assign(tags=["Refund", "spam|bug", "unseen"]).to_csv(index=False))
    new = tagsift.load(file, model=tagsift.load_model(tmp_path / "model.tagsift"))
    assert new.label_names == model.label_names_
    assert tag_sets(new) == tag_sets(merged(new, rules)) == [{"delivery"}, {"fault"}, set()]
    assert new.vocabulary.describe("fault") == "It fails."
    assert pd.read_csv(cleaned(new, tmp_path))["tags"].tolist() == ["delivery", "fault", "unseen"]
