import io
import json
import pickle
import zipfile
from dataclasses import dataclass
from random import Random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import tagsift
from tagsift import InputError, TagsiftWarning, load_model, save_model
from tagsift._arrays import dense
from tagsift._state import STORABLE, storable
from tagsift.data.demo.tickets import make_tickets
from tagsift.data.features import fit_featuriser
from tagsift.methods.registry import METHODS, make_method
from tagsift.storage import check_storable
from tests.problems import over_tagged
from tests.storage.damage import damaged, members, npy, zipped

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, CANDIDATES, _ = over_tagged(n_rows=40, n_labels=3)
RECORDS = pd.DataFrame(
    {
        "text": make_tickets()["text"][:40].str[:20],
        "size": X[:, 0],
        "kind": ["a", "b"] * 20,
        "day": pd.date_range("2024-01-01", periods=40),
        "vector": list(X[:, 1:4]),
    }
)
KINDS = dict(zip(RECORDS, ["text", "number", "category", "date", "embedding"], strict=True))


@pytest.fixture
def path(tmp_path):
    """A saved model with every kind of column."""
    featuriser, features = fit_featuriser(RECORDS, KINDS)
    featuriser.conventions["id"] = "ticket"
    model = tagsift.BinaryRelevance().fit(features, CANDIDATES)
    model.featuriser_ = featuriser
    model.extra_ = sparse.csr_array(np.eye(3))
    save_model(model, tmp_path / "m.tagsift")
    return tmp_path / "m.tagsift"


def reloaded(model, folder):
    save_model(model, folder / "m.tagsift")
    return load_model(folder / "m.tagsift")


def edit(path, change):
    files = members(path)
    document = json.loads(files["model.json"])
    change(document, files)
    path.write_bytes(zipped(files | {"model.json": json.dumps(document)}))


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
@pytest.mark.parametrize("container", ["dense", "sparse"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_survives(method, container, tmp_path):
    features, candidates = pd.DataFrame(X, columns=list("abcdefgh")), CANDIDATES
    if container == "sparse":
        features, candidates = sparse.csr_array(X * (X > 1)), sparse.csr_array(CANDIDATES)
    model = make_method(method, seed=0).fit(features, candidates)
    loaded = reloaded(model, tmp_path)

    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert vars(loaded).keys() == vars(model).keys() - {"_scored"}
    for name in ("decision_function", "predict", "predict_proba"):
        if hasattr(model, name):
            assert_array_equal(getattr(loaded, name)(features), getattr(model, name)(features))
    if hasattr(model, "confidence_"):
        assert_array_equal(dense(loaded.confidence_), dense(model.confidence_))
    save_model(loaded, tmp_path / "again.tagsift")
    assert (tmp_path / "again.tagsift").read_bytes() == (tmp_path / "m.tagsift").read_bytes()


def test_the_featuriser_travels(path):
    featuriser = load_model(path).featuriser_
    assert_array_equal(
        dense(featuriser.transform(RECORDS)), dense(fit_featuriser(RECORDS, KINDS)[1])
    )
    assert featuriser.conventions == {"id": "ticket"}


def test_plain_values_keep_their_types(tmp_path):
    model = tagsift.BinaryRelevance().fit(X, CANDIDATES)
    model.extra_ = [(1, -np.inf), {0: None, "array": "é\ud800"}, np.float32(0.1), np.True_, np.nan]
    assert repr(reloaded(model, tmp_path).extra_) == repr(model.extra_)


def test_renaming_a_class_and_its_attribute_keeps_the_format(path, tmp_path, monkeypatch):
    monkeypatch.setitem(STORABLE, "view", None)  # Forgotten after the test.

    @storable("view")
    @dataclass
    class Before:
        echo: float

    model = load_model(path)
    model.extra_ = Before(0.5)
    save_model(model, path)

    @storable("view", correlation="echo")
    @dataclass
    class After:
        correlation: float

    loaded = load_model(path)
    assert loaded.extra_ == After(correlation=0.5)
    save_model(loaded, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()
    with pytest.raises(TypeError, match="After has no field echo"):
        storable("view", echo="correlation")(After)


def test_the_file_is_json_and_arrays_with_no_date(path):
    with zipfile.ZipFile(path) as archive:
        document, *arrays = archive.infolist()
        assert json.loads(archive.read(document))["version"] == 3
        assert all(np.load(archive.open(a), allow_pickle=False).size >= 0 for a in arrays)
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


@pytest.mark.parametrize(
    "learner", [LogisticRegression(C=3), LinearSVC(class_weight={1: 2.0}), SVC(kernel="linear")]
)
def test_a_linear_base_learner_is_stored_by_name(learner, tmp_path):
    model = tagsift.BinaryRelevance(estimator=learner).fit(X, CANDIDATES)
    loaded = reloaded(model, tmp_path)
    assert repr(loaded.estimator) == repr(learner)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))

    path = tmp_path / "m.tagsift"
    edit(path, lambda document, _: document["parameters"]["estimator"]["learner"][1].update(old=1))
    with pytest.warns(TagsiftWarning, match="has no parameter old"):
        assert_array_equal(load_model(path).decision_function(X), model.decision_function(X))


def test_what_cannot_be_stored_is_refused_before_and_after_fitting(tmp_path):
    class BinaryRelevance(tagsift.BinaryRelevance):
        pass

    for model, reason in [
        (tagsift.BinaryRelevance(estimator=DecisionTreeClassifier()), "Use a linear learner"),
        (tagsift.BinaryRelevance(estimator=SVC()), "Use a linear learner"),
        (make_pipeline(tagsift.BinaryRelevance()), "only tagsift's own methods"),
        (BinaryRelevance(), "only tagsift's own methods"),
    ]:
        with pytest.raises(InputError, match=reason):
            check_storable(model)
        with pytest.raises(InputError, match=reason):
            save_model(model.fit(X, CANDIDATES), tmp_path / "m")
    with pytest.raises(InputError, match="not fitted"):
        save_model(tagsift.BinaryRelevance(), tmp_path / "m")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_cut_file(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=r"m\.tagsift is cut short"):
        load_model(path)


@pytest.mark.parametrize(
    "content",
    [b"id,tags\n", pickle.dumps({}), zipped({"X.npy": npy(X)}), zipped({"model.json": "[1]"})],
    ids=["csv", "pickle", "npz", "other model"],
)
def test_a_foreign_file(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="other is not a tagsift model"):
        load_model(tmp_path / "other")


@pytest.mark.parametrize("change", [{"version": 4}, {"estimator": "Future"}])
def test_a_newer_file(path, change):
    edit(path, lambda document, _: document.update(change))
    with pytest.raises(InputError, match=r"newer tagsift.*Upgrade"):
        load_model(path)


def huge_header():
    buffer = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(buffer, header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (npy(np.array([print], dtype=object)), "does not hold numbers"),
        (huge_header(), "does not have the size that it declares"),
        (npy(np.empty((0, 10**12))), "impossible size"),
    ],
    ids=["pickle", "huge", "empty but huge"],
)
def test_a_bad_array(path, content, reason):
    edit(path, lambda _, files: files.update({"arrays/0.npy": content}))
    with pytest.raises(InputError, match=reason):
        load_model(path)


@pytest.mark.parametrize(("part", "values"), [(1, [0, 1, 99]), (1, [0, -1, 2]), (2, [0, 9, 9, 0])])
def test_sparse_indices_are_checked(path, part, values):
    def change(document, files):
        files[document["state"]["extra_"]["csr"][part]["array"]] = npy(np.array(values))

    edit(path, change)
    with pytest.raises(InputError, match=r"damaged.*indices"):
        load_model(path)


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"label_names_": ["one"]}, "tag names do not fit"),
        ({"n_features_in_": 5}, "featuriser does not fit"),
        ({"n_features_in_": 10**12}, "impossible size"),
        ({"n_features_in_": True}, "impossible size"),
        ({"predict": 1}, "more than fitted attributes"),
        ({"twice_": {"array": "arrays/0.npy"}}, "is missing"),
    ],
)
def test_parts_that_do_not_fit_together(path, state, reason):
    edit(path, lambda document, _: document["state"].update(state))
    with pytest.raises(InputError, match=reason):
        load_model(path)


@pytest.mark.parametrize("field", ["mean", "flagged", "factor"])
def test_a_featurisers_step_is_checked(path, field):
    def change(document, _):
        numbers = document["state"]["featuriser_"]["record"][1]["blocks"][2]
        numbers["record"][1][field] = {"dict": []}

    edit(path, change)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_a_tree_with_a_cycle_is_refused(tmp_path):
    def change(document, files):
        name = document["state"]["trees_"][0]["record"][1]["left"]["array"]
        left = np.load(io.BytesIO(files[name]))
        # Away from the root, so that a missing check fails this test and does not hang it.
        left[-1] = len(left) - 1
        files[name] = npy(left)

    save_model(tagsift.DRAMA(random_state=0).fit(X, CANDIDATES), tmp_path / "m")
    edit(tmp_path / "m", change)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m")


def test_a_zip_bomb_is_refused_but_a_model_full_of_zeros_is_not(path, tmp_path):
    zeros = np.zeros(24 * 2**20, np.int8)
    model = load_model(path)
    model.extra_ = zeros
    assert reloaded(model, tmp_path).extra_.shape == zeros.shape
    path.write_bytes(zipped(members(path), zipfile.ZIP_DEFLATED))
    with pytest.raises(InputError, match="unpacks to far more"):
        load_model(path)


@pytest.mark.filterwarnings("ignore")
def test_any_damage_gives_a_working_model_or_a_clear_error(path, tmp_path):
    random, refused = Random(0), 0
    for _ in range(150):
        (tmp_path / "damaged").write_bytes(damaged(path, random))
        try:
            model = load_model(tmp_path / "damaged")
            if getattr(model, "featuriser_", None) is not None:
                assert len(model.predict_tags(model.featuriser_.transform(RECORDS[:3]))) == 3
        except InputError:
            refused += 1
    assert 75 < refused < 150
