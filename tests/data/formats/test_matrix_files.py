import io
import struct
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from scipy import sparse

from tagsift import InputError, load
from tagsift._arrays import dense
from tests.data.formats.samples import TAGS, TRUTH, X, cell, csc, mat, mat73, npz


@pytest.mark.parametrize(
    "variables",
    [
        {"data": X, "candidate_labels": TAGS.T, "target": TRUTH.T},
        {"features": X.T, "pLabels": csc(TAGS), "labels": 2 * TRUTH.T - 1},
        {"X": X, "Y": TAGS, "true_labels": TRUTH, "train_idx": TAGS, "k": 3},
        {"emotions": X, "noisy_Y": TAGS, "gnd": TRUTH, "noise_rate": [0.1, 0.2], "classes": 2},
        {"view2": X[:, 1:], "view1": X[:, :1], "partial_target": TAGS, "target": TRUTH},
        {"set": {"data": cell(X[:, :1], csc(X[:, 1:].T)), "candidates": TAGS, "truth": TRUTH}},
    ],
)
def test_other_names_and_orientations(tmp_path, variables):
    data = load(mat(tmp_path, variables))
    for found, expected in ((data.X, X), (data.candidates, TAGS), (data.truth, TRUTH)):
        np.testing.assert_array_equal(dense(found), expected)


@pytest.mark.parametrize(
    "names",
    [
        "train_data train_target test_data test_target",
        "X_train Y_train X_test Y_test",
        "trainX trainY testX testY",
        "Xtr Ytr Xte Yte",
        "X Y Xt Yt",
    ],
)
def test_a_stored_split_is_joined_train_first(tmp_path, names):
    pieces = [X[:4], TAGS[:4], X[4:], TAGS[4:]]
    data = load(mat(tmp_path, dict(reversed(list(zip(names.split(), pieces, strict=True))))))
    assert (data.X.tolist(), data.candidates.tolist()) == (X.tolist(), TAGS.tolist())
    assert data.truth is None
    assert "The stored split is joined: 4 train rows, then 1 test rows." in data.notes


def test_the_truth_of_test_rows_never_becomes_their_candidates(tmp_path):
    train = {"train_data": X, "train_p_target": TAGS.T, "train_target": TRUTH.T}
    data = load(mat(tmp_path, train | {"test_data": X, "test_target": TRUTH.T}))
    assert (data.candidates.tolist(), data.truth.tolist()) == (TAGS.tolist(), TRUTH.tolist())
    assert "The test rows have no candidate tags, and are left out." in data.notes


@pytest.mark.parametrize(
    ("variables", "message", "options"),
    [
        ({"X": X, "A": TAGS, "B": TRUTH}, "'A'.*'B'.*--tags", {"tags": "A"}),
        ({"X": X, "target": TRUTH, "mine": TAGS}, "'target'.*'mine'", {"tags": "mine"}),
        ({"A": X != 0, "B": TAGS}, "'A'.*'B'.*--tags", {"tags": "B"}),
        ({"X": X, "data": X, "Y": TAGS}, "'X'.*'data'.*--ignore", {"ignore": "data"}),
        ({"X": X.T[:2], "Y": TAGS.T}, "--labels 2 or --labels 5", {"labels": 2}),
    ],
)
def test_two_readings_are_named_and_an_option_chooses(tmp_path, variables, message, options):
    path = mat(tmp_path, variables)
    with pytest.raises(InputError, match=message):
        load(path)
    assert load(path, **options).candidates.tolist() == TAGS.tolist()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": X, "Y": TAGS[:4]}, r"'X' \(5 x 3\), 'Y' \(4 x 2\), which cannot"),
        ({"X": X}, "no matrix of 0/1 tags"),
        ({"Y": TAGS}, "no matrix of features"),
        ({"X": np.where(X == 4, np.nan, X), "Y": TAGS}, "feature 2 of row 4 is nan"),
        ({"X": X, "Y": TAGS + TRUTH}, "'Y', row 1: tag 1 is 2"),
        ({"X": X, "Y": 2 * TRUTH - TAGS}, "'Y', row 2: tag 1 is -1"),
        ({"X": X, "Y": TAGS, "tagsift_version": 2}, "newer tagsift"),
        ({"X": X, "Y": TAGS, "label_names": cell("a", "a")}, "two tags are named 'a'"),
    ],
)
def test_what_cannot_be_a_data_set(tmp_path, variables, message):
    with pytest.raises(InputError, match=message):
        load(mat(tmp_path, variables))


def test_truth_outside_the_candidates_is_read_without_a_warning(tmp_path, recwarn):
    data = load(mat(tmp_path, {"X": X, "candidates": TRUTH, "truth": TAGS}))
    assert (data.truth > data.candidates).sum() == 2
    assert not recwarn.list


def test_names_and_ids_come_with_the_matrices(tmp_path):
    variables = {"X": X, "Y": TAGS}
    for path in (
        lambda: mat(tmp_path, variables | {"label_names": cell("é", "bee"), "id": np.arange(5)}),
        lambda: mat(tmp_path, variables | {"class_names": ["é  ", "bee"], "ids": list("01234")}),
        lambda: mat73(tmp_path, variables | {"labelnames": ["é", "bee"], "ids": list("01234")}),
        lambda: npz(tmp_path, **variables, label_names=["é", "bee"], ids=np.arange(5)),
    ):
        data = load(path())
        assert (data.label_names, data.ids) == (["é", "bee"], list("01234"))


def test_a_big_endian_file(tmp_path):
    def variable(name, values):
        body = struct.pack(">4I2I2iHH4s", 6, 8, 6, 0, 5, 8, *values.shape, 1, 1, name)
        body += struct.pack(">II", 9, 8 * values.size) + values.astype(">f8").tobytes("F")
        return struct.pack(">II", 14, len(body)) + body

    path = tmp_path / "old.mat"
    path.write_bytes(b"MATLAB".ljust(124) + b"\1\0MI" + variable(b"X", X) + variable(b"Y", TAGS))
    data = load(path)
    assert (data.X.tolist(), data.candidates.tolist()) == (X.tolist(), TAGS.tolist())


def test_a_compressed_variable_that_declares_gigabytes(tmp_path):
    packed = zlib.compress(struct.pack("<II", 14, 2**32 - 8))
    path = mat(tmp_path, {})
    path.write_bytes(path.read_bytes() + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(InputError, match="unpacks to more than"):
        load(path)


def test_a_sparse_matrix_that_declares_billions_of_rows(tmp_path):
    with pytest.raises(InputError, match="over the limit"):
        load(mat(tmp_path, {"X": sparse.csc_array((2 * 10**9, 5)), "Y": TAGS}))


def test_an_npy_header_that_declares_terabytes(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**6)}
    np.lib.format.write_array_header_1_0(member := io.BytesIO(), header)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", member.getvalue())
    with pytest.raises(InputError, match="not of the size that it declares"):
        load(tmp_path / "a.npz")


def test_a_pickled_array_is_never_opened(tmp_path):
    with pytest.raises(InputError, match="'X' is a pickled object"):
        load(npz(tmp_path, X=np.array(csc(X), object), Y=TAGS))


def _terabytes(file, _):
    file.create_dataset("X", (10**7, 10**6), float, chunks=(10, 10))


def _link(file, other):
    file["X"] = h5py.ExternalLink(str(other), "X")


def _outside_storage(file, other):
    file.create_dataset("X", (3, 5), "u1", external=[(str(other), 0, 15)])


def _circle(file, _):
    cells = file.create_dataset("X", (2, 1), h5py.ref_dtype)
    cells[0, 0] = cells[1, 0] = cells.ref


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (_terabytes, "unpacks to more than"),
        (_link, "links are not followed"),
        (_outside_storage, "links are not followed"),
        (_circle, "nesting"),
    ],
)
def test_hdf5_files_stay_within_themselves(tmp_path, add, message):
    other = mat73(tmp_path, {"X": X}).rename(tmp_path / "other.mat")
    path = mat73(tmp_path, {"Y": TAGS})
    with h5py.File(path, "r+") as file:
        add(file, other)
    with pytest.raises(InputError, match=message):
        load(path)
