import pickle
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import loadmat

from tagsift import load
from tagsift._arrays import dense
from tests.data.formats import samples
from tests.data.formats.samples import TAGS, TRUTH, WRITERS, X, write

tag_matrices = arrays(np.int64, TAGS.shape, elements=st.integers(0, 1))


def clean(data, kept, folder):
    (folder / "out").mkdir()
    return data.source.write_cleaned(data, kept, folder / "out")


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=8)
@given(tags=tag_matrices, kept=tag_matrices, as_sparse=st.booleans())
@example(tags=TAGS, kept=0 * TAGS, as_sparse=True)
@example(tags=0 * TAGS, kept=1 + 0 * TAGS, as_sparse=False)
def test_a_copy_has_exactly_the_kept_tags(name, tags, kept, as_sparse):
    with tempfile.TemporaryDirectory() as folder:
        path = WRITERS[name](Path(folder), tags)
        data = load(path)
        np.testing.assert_array_equal(dense(data.candidates), tags)
        written = clean(data, sparse.csr_array(kept) if as_sparse else kept, Path(folder))
        assert written[0].name == "cleaned" + "".join(path.suffixes)
        assert sorted(written) == sorted(written[0].parent.iterdir())
        again = load(written[0])
    np.testing.assert_array_equal(dense(again.candidates), kept)
    np.testing.assert_array_equal(dense(again.X), X)
    assert (again.label_names, again.ids) == (data.label_names, data.ids)
    assert again.source.description == data.source.description


@pytest.mark.parametrize("name", WRITERS)
def test_with_nothing_dropped_a_copy_is_the_same_file(name, tmp_path):
    path = WRITERS[name](tmp_path, TAGS)
    data = pickle.loads(pickle.dumps(load(path)))
    copy = clean(data, data.candidates, tmp_path)[0]
    if path.suffix in (".arff", ".txt", ".csv") or name in ("mat", "mat split", "mat struct"):
        assert copy.read_bytes() == path.read_bytes()
    else:
        assert copy.read_bytes()[:3] == path.read_bytes()[:3]
    np.testing.assert_array_equal(dense(load(copy).candidates), TAGS)


def test_only_the_changed_value_of_an_arff_row_changes(tmp_path):
    path = samples.dense_arff(tmp_path, TAGS)
    kept = TAGS.copy()
    kept[1, 1] = 0
    expected = path.read_bytes().replace(b"1, 0.0, 1.25, 1,", b"1, 0.0, 1.25, 0,")
    assert clean(load(path), kept, tmp_path)[0].read_bytes() == expected != path.read_bytes()


def test_an_arff_copy_keeps_unlabelled_rows_and_declares_a_new_value(tmp_path):
    header = "@relation r\n@attribute x real\n@attribute s {-1,1}\n@attribute t %s\n@data\n"
    data = load(write(tmp_path / "a.arff", header % "{0}" + "1,?,?\n2,1,0\n"), labels=-2)
    copy = clean(data, np.array([[0, 1]]), tmp_path)[0]
    assert copy.read_text(encoding="utf-8") == header % "{0,1}" + "1,?,?\n2,-1,1\n"
    assert load(copy).candidates.tolist() == [[0, 1]]


def test_an_svmlight_row_that_loses_everything_stays_a_row(tmp_path):
    data = load(write(tmp_path / "a.svm", "0,1 # first\n 2:1\n1 1:1\n"))
    copy = clean(data, np.array([[0, 0], [1, 0], [0, 1]]), tmp_path)[0]
    assert copy.read_text(encoding="utf-8") == " 1:0 # first\n0 2:1\n1 1:1\n"


def test_counted_columns_of_one_csv_are_cleaned_in_place(tmp_path):
    data = load(write(tmp_path / "a.csv", "0.5,,1,-1\n2,3,1,1\n"), labels=2)
    (copy,) = clean(data, np.array([[0, 1], [1, 1]]), tmp_path)
    assert copy.read_text(encoding="utf-8") == "0.5,,-1,1\n2,3,1,1\n"


@pytest.mark.parametrize("compress", [False, True])
def test_scipy_finds_the_other_variables_and_the_signs_unchanged(tmp_path, compress):
    variables = {"data": X, "partial_labels": 2.0 * TAGS.T - 1, "target": TRUTH.T, "z": [[1 + 2j]]}
    data = load(samples.mat(tmp_path, variables, do_compression=compress))
    copy = loadmat(clean(data, TRUTH, tmp_path)[0])
    for name, values in (variables | {"partial_labels": 2.0 * TRUTH.T - 1}).items():
        np.testing.assert_array_equal(copy[name], values, strict=True)


def test_a_v73_copy_keeps_its_header_and_attributes(tmp_path):
    path = samples.mat73(tmp_path, {"X": X, "Y": TAGS, "about": "text"})
    copy = clean(load(path), TRUTH, tmp_path)[0]
    assert copy.read_bytes()[:128] == path.read_bytes()[:128]
    with h5py.File(copy) as file:
        assert (sorted(file), file["Y"].attrs["MATLAB_class"]) == (["X", "Y", "about"], b"double")
        np.testing.assert_array_equal(file["Y"], TRUTH.T)


def test_a_struct_with_matlab_objects_is_still_whole(shared_data, tmp_path):
    path = shared_data / "formats" / "bibtex_struct.mat"
    data = load(path)
    kept = data.candidates[::-1]
    copy = clean(data, kept, tmp_path)[0]
    before, after = loadmat(path), loadmat(copy)
    np.testing.assert_array_equal(after["data"]["label"].item(), kept)
    np.testing.assert_array_equal(after["__function_workspace__"], before["__function_workspace__"])
    tails = [
        (c := file.read_bytes())[int.from_bytes(c[116:124], "little") :] for file in (path, copy)
    ]
    assert tails[0] == tails[1] != b""
