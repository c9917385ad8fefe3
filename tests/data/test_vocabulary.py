"""What the tags mean is read as people save it, and mistakes in it are named."""

import io

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift import InputError
from tagsift.data.vocabulary import Vocabulary
from tests.data.tables.saving import clean, csv_text, model_of, save, tag_sets, xlsx

ROWS = pd.DataFrame(
    {
        "text": ["my cat purrs all day", "the dog barks at night", "a cat and a dog play"],
        "Pet name": ["Tom", "Rex", "Tom"],
        "tags": ["Cat", "dog", "Cat; dog"],
    }
)
GUIDE = [
    ["Tag", "Description", "Parent", "owner"],
    ["cat ", "{pet_name} is a cat", "ANIMAL", "x"],
    ["animal", 'As in {"a": 1}, {}, {0}, {{b}} or ${c}', "", ""],
    ["", "", "", ""],
    ["Dog", "", "animal", ""],
    ["DOG", "", "Animal", ""],
]


@pytest.mark.parametrize("form", ["csv", "semicolons", "xlsx", "frame"])
def test_it_is_spelt_as_the_data_is(tmp_path, form):
    source = {
        "csv": save(tmp_path, csv_text(GUIDE)),
        "semicolons": save(tmp_path, csv_text(GUIDE, delimiter=";").encode("utf-16"), "b.csv"),
        "xlsx": save(tmp_path, xlsx(guide=GUIDE), "c.xlsx"),
        "frame": pd.read_csv(io.StringIO(csv_text(GUIDE))),
    }[form]
    data = tagsift.load(ROWS, vocabulary=source)
    assert data.label_names == ["Cat", "dog", "animal"]
    assert data.candidates.tolist() == [[1, 0, 0], [0, 1, 0], [1, 1, 0]]
    assert data.vocabulary.parent_indices(data.label_names).tolist() == [2, 2, -1]
    row = data.records.iloc[1].to_dict()
    described = [data.vocabulary.describe(tag, row) for tag in data.label_names]
    assert described == ["Rex is a cat", "", GUIDE[2][1]]
    assert data.input_paths == ([] if form == "frame" else [source])


def test_a_rows_braces_and_blanks_are_only_text():
    vocabulary = Vocabulary({"a": "{x}, {y} and {z}"})
    assert vocabulary.describe("a", {"x": "{y}", "y": np.nan, "z": 3.0}) == "{y},  and 3"
    assert vocabulary.describe("a") == "{x}, {y} and {z}"


def test_an_absent_parent_is_skipped():
    vocabulary = Vocabulary(parents={"cat": "mammal", "mammal": "animal"})
    assert vocabulary.parent_indices(["animal", "cat"]).tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tag,parent\ncat,dog\ndog,pet\npet,cat", "cycle, 'Cat' -> 'dog' -> 'pet' -> 'Cat'"),
        ("tag,parent\ncat,cat", "line 2: the parents form a cycle"),
        ("tag,parent\ndog,\ncat,animl", "line 3: 'animl', the parent of 'Cat', is no tag"),
        ("tag,description\ncat,purrs\nCAT,hisses", "line 3: 'Cat' is listed again"),
        ("tag,description\ncat,about {subject}", "'Cat' names the column 'subject'"),
        ("tag,description\ncat,it has {tags}", "'Cat' names the column 'tags'"),
        ("tag,description\ncat,purrs\n,barks", "line 3 has no tag"),
        ("word,description\ncat,purrs", "has no column 'tag'"),
    ],
)
def test_mistakes_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        tagsift.load(ROWS, vocabulary=save(tmp_path, content))


def test_numbers_that_a_spreadsheet_rewrote_are_found_and_others_stay_apart():
    guide = pd.DataFrame({"tag": ["7", "1.1", "1.10"], "description": ["a", "b", "c"]})
    data = tagsift.load(ROWS.assign(tags=["007", "1.1", "007; 1.1"]), vocabulary=guide)
    assert data.vocabulary.descriptions == {"007": "a", "1.1": "b", "1.10": "c"}


def test_a_listed_tag_is_not_cut_and_an_unused_one_can_be_written(tmp_path):
    guide = save(tmp_path, 'tag\n"Food, drink"\ncat\nowl\n', "guide.csv")
    rows = ROWS.assign(tags=["Food, drink", "cat", "cat"], truth=["cat", "owl", "cat"])
    data = tagsift.load(save(tmp_path, rows.to_csv(index=False)), vocabulary=guide)
    assert tag_sets(data) == [{"Food, drink"}, {"cat"}, {"cat"}]
    assert tag_sets(data, data.truth)[1] == {"owl"}
    data = tagsift.load(save(tmp_path, ROWS.to_csv(index=False)), vocabulary=guide)
    wanted = [{"Cat", "owl"}, {"Food, drink"}, {"dog"}]
    assert tag_sets(tagsift.load(clean(data, wanted, tmp_path))) == wanted


def test_new_rows_take_the_models_vocabulary(tmp_path):
    data = tagsift.load(ROWS, vocabulary=save(tmp_path, csv_text(GUIDE)))
    model = model_of(data)
    model.vocabulary_ = data.vocabulary
    assert tagsift.load(ROWS, model=model).vocabulary == data.vocabulary
    other = tagsift.load(ROWS, model=model, vocabulary=pd.DataFrame({"tag": ["owl"]}))
    assert (other.label_names, other.vocabulary) == (data.label_names, Vocabulary())
