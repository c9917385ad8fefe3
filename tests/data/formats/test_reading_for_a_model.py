import numpy as np
import pytest

from tagsift import BinaryRelevance, InputError, load, load_model, save_model
from tagsift.methods.fitting import fit_dataset
from tests.data.formats.samples import TAGS, X, mat, write


def arff(path, attributes, rows, n_labels=2):
    declarations = "".join(f"@attribute {attribute}\n" for attribute in attributes.split(";"))
    return write(path, f"@relation 'r: -C {n_labels}'\n{declarations}@data\n{rows}")


def trained_on(path):
    save_model(fit_dataset(BinaryRelevance(), load(path)), path.with_suffix(".tagsift"))
    return load_model(path.with_suffix(".tagsift"))


@pytest.fixture
def model(tmp_path):
    rows = "1,0,1,10\n0,1,3,30\n"
    return trained_on(arff(tmp_path / "train.arff", "s {0,1};t {0,1};a real;b real", rows))


def test_features_and_tags_are_matched_by_name(tmp_path, model):
    path = arff(tmp_path / "new.arff", "new {0,1};s {0,1};b real;c real;a real", "1,1,7,8,?")
    data = load(path, model=model)
    assert (data.X.tolist(), data.candidates.tolist()) == ([[2, 7]], [[1, 0]])
    assert data.label_names == ["s", "t"]
    assert all(part in " ".join(data.notes) for part in ("'new'", "'c'", "mean of the training"))


def test_a_missing_feature_is_named(tmp_path, model):
    with pytest.raises(InputError, match=r"lacks features .*: 'b'"):
        load(arff(tmp_path / "new.arff", "s {0,1};t {0,1};a real", "1,0,1"), model=model)
    with pytest.raises(InputError, match="has 3 features, and the model was trained with 2"):
        load(mat(tmp_path, {"X": X, "Y": TAGS}), model=model)
    with pytest.raises(InputError, match="has 9 features, and the model was trained with 2"):
        load(write(tmp_path / "other.svm", "0 9:1"), model=model)


def test_new_rows_need_no_tags(tmp_path, model):
    for path in (
        arff(tmp_path / "new.arff", "a real;b real", "1,2\n3,4\n5,6", n_labels=""),
        mat(tmp_path, {"X": np.array([[1, 3, 5], [2, 4, 6]])}),
        write(tmp_path / "new.csv", "1,2\n3,4\n5,6"),
        write(tmp_path / "named.csv", "b,a\n2,1\n4,3\n6,5"),
    ):
        data = load(path, model=model)
        assert (data.X.tolist(), data.candidates.tolist()) == (
            [[1, 2], [3, 4], [5, 6]],
            [[0, 0]] * 3,
        )


def test_categories_and_gaps_are_featurised_as_in_training(tmp_path):
    path = arff(tmp_path / "a.arff", "s {0,1};t {0,1};c {x,y};n real", "1,0,x,?\n0,1,y,2\n1,1,x,5")
    new = arff(tmp_path / "b.arff", "s {0,1};t {0,1};n real;c {z,y,x}", "?,?,5,x\n?,?,2,y\n?,?,2,z")
    np.testing.assert_array_equal(load(new, model=trained_on(path)).X[:2], load(path).X[[2, 1]])


def test_svmlight_rows_count_their_features_as_the_training_file_did(tmp_path):
    from_zero = trained_on(write(tmp_path / "zero.svm", "0 0:1 2:1\n1 1:1\n"))
    narrow = load(write(tmp_path / "new.svm", "0 1:5\n"), model=from_zero)
    assert (narrow.X.toarray().tolist(), narrow.candidates.shape) == ([[0, 5, 0]], (1, 2))
    wide = load(write(tmp_path / "new.svm", "1,4 2:5 9:1\n"), model=from_zero)
    assert (wide.X.toarray().tolist(), wide.candidates.toarray().tolist()) == (
        [[0, 0, 5]],
        [[0, 1]],
    )
    assert "1 values of features that the model never saw are left out." in wide.notes
    from_one = trained_on(write(tmp_path / "one.svm", "0 1:1\n1 2:1\n"))
    with pytest.raises(InputError, match="numbers its features from 0"):
        load(tmp_path / "zero.svm", model=from_one)


def test_tags_match_in_any_case_as_in_a_table(tmp_path, model):
    path = arff(tmp_path / "new.arff", "T {0,1};S {0,1};a real;b real", "1,0,7,8")
    assert load(path, model=model).candidates.tolist() == [[0, 1]]
