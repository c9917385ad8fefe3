import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tagsift import InputError, TagsiftWarning
from tagsift._errors import MissingExtraError
from tagsift.data.features import fit_featuriser
from tagsift.data.features.encoder import Encoder
from tagsift.data.features.encoder_files import find_encoder
from tests.tiny_encoder import write_encoder

pytest.importorskip("onnxruntime", reason="needs the extra tagsift[encoder]")
hub = pytest.importorskip("huggingface_hub", reason="needs the extra tagsift[encoder]")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGSIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch):
    """The token ids of every text that reaches the network."""
    rows, run = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda e, ids: rows.extend(ids.tolist()) or run(e, ids))
    return rows


def encode(folder, *texts):
    return Encoder(find_encoder(str(folder))).encode(texts)


def featurise(encoder, *texts):
    return fit_featuriser(pd.DataFrame({"text": texts}), {"text": "text"}, str(encoder))


def test_a_vector_is_the_mean_of_its_words_at_length_one(folder):
    vectors = encode(folder, "red red blue", "green", "", "blue red", "\ud800")
    expected = np.array([[0, 2, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1], [1, 0, 0, 0]])
    assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), 1e-6)


def test_the_models_own_length_and_pooling_are_obeyed(folder):
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 2}', encoding="utf-8")
    assert_allclose(encode(folder, "red blue green")[0] ** 2, [0, 0.5, 0, 0.5], 1e-6)
    (folder / "1_Pooling").mkdir()
    pooling = '{"pooling_mode_cls_token": true}'
    (folder / "1_Pooling/config.json").write_text(pooling, encoding="utf-8")
    assert encode(folder, "red blue green").tolist() == [[0, 1, 0, 0]]


def test_a_title_is_read_before_its_body(folder, encoded):
    records = pd.DataFrame({"body": ["red red red"], "title": ["blue"]})
    fit_featuriser(records, {"body": "text", "title": "text"}, str(folder))
    assert encoded[-1] == [3, 1, 1, 1]


def test_no_text_is_encoded_twice(folder, encoded):
    first = encode(folder, "red", "green", "red")
    second = encode(folder, "blue", "green", "red")
    assert encoded == [[1], [2], [3]]
    assert_array_equal(first[1:], second[1:])


def test_an_interrupted_run_keeps_its_finished_batches(folder, encoded, monkeypatch):
    def first_only(batches, _):
        yield batches[0]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("tagsift.data.features.encoder.track", first_only)
        with pytest.raises(KeyboardInterrupt):
            encode(folder, "red", "green blue")
    encode(folder, "red", "green blue")
    assert encoded == [[1], [2, 3]]


@pytest.mark.filterwarnings("error::tagsift.TagsiftWarning")
def test_runs_can_share_the_cache_at_once(folder):
    texts = ["red " * n + "blue" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: encode(folder, *texts), range(4)))
    for vectors in [*results, encode(folder, *texts)]:
        assert_allclose(vectors[:, 1] / vectors[:, 3], range(8), 1e-6)


def test_a_damaged_cache_costs_a_warning(folder, cache):
    expected = encode(folder, "red")
    next(cache.glob("*.sqlite")).write_bytes(b"damaged" * 100)
    with pytest.warns(TagsiftWarning, match="TAGSIFT_CACHE"):
        assert_array_equal(encode(folder, "red"), expected)


def test_changed_weights_get_their_own_cache_and_do_not_pass_for_the_old(folder):
    featuriser, _ = featurise(folder, "red")
    write_encoder(folder, np.eye(4)[::-1])
    assert encode(folder, "red").tolist() == [[0, 0, 1, 0]]
    with pytest.raises(InputError, match="not the one that the model was trained with"):
        featuriser.transform(pd.DataFrame({"text": ["red"]}))


def test_a_moved_encoder_can_be_pointed_at(folder, tmp_path, run):
    table, model, out = tmp_path / "t.csv", tmp_path / "m.tagsift", tmp_path / "p.csv"
    table.write_text("text,tags\n" + "red red,warm\nblue green,cool\n" * 10, encoding="utf-8")
    assert run("train", table, "--out", model, "--method", "br", "--encoder", folder).status == 0
    moved = shutil.move(folder, tmp_path / "moved")
    assert "There is no encoder folder" in run("predict", model, table, "--out", out).err
    assert run("predict", model, table, "--out", out, "--encoder", moved).status == 0
    assert pd.read_csv(out)["tags"].tolist() == ["warm", "cool"] * 10


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json", "sentence_bert_config.json"])
def test_a_damaged_encoder_is_named(folder, file):
    (folder / file).write_bytes(b"damaged")
    with pytest.raises(InputError, match="cannot be run"):
        featurise(folder, "red")


def test_a_folder_without_a_network_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs tokenizer\.json, and onnx/model\.onnx"):
        find_encoder(str(tmp_path))


def test_a_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"tagsift\[encoder\]"):
        featurise(folder, "red")


def test_a_name_is_downloaded_once_from_whoever_has_an_onnx_build(folder, tmp_path, monkeypatch):
    snapshot, requests = tmp_path / "snapshots" / "abc123", []
    snapshot.mkdir(parents=True)

    def download(repository, file, revision, local_files_only):
        if not local_files_only:
            requests.append(repository)
        if repository != "Xenova/tiny":
            raise FileNotFoundError
        if local_files_only:
            return (snapshot / file).resolve(strict=True)
        return shutil.copy(folder / file, snapshot / file)

    monkeypatch.setattr(hub, "hf_hub_download", download)
    files = find_encoder("tiny")
    assert (files.name, files.revision) == ("Xenova/tiny", "abc123")
    assert requests[0] == "sentence-transformers/tiny"
    requests.clear()
    assert find_encoder("sentence-transformers/tiny") == find_encoder("Xenova/tiny") == files
    assert requests == []
    with pytest.raises(InputError, match="could be downloaded from someone/else"):
        find_encoder("someone/else")


def test_a_real_model_knows_paraphrases():
    name = "Xenova/all-MiniLM-L6-v2"
    if not isinstance(hub.try_to_load_from_cache(name, "onnx/model.onnx"), str):
        pytest.skip(f"needs {name} in the Hugging Face cache")
    _, X = featurise(
        name,
        "My parcel never arrived.",
        "I forgot the password.",
        "The package has not been delivered yet.",
        "Cannot log in to account!",
        "long " * 5000,
    )
    assert X.shape == (5, 384)
    assert (X[:2] @ X[2:].T).argmax(axis=1).tolist() == [0, 1]
    assert X[0] @ X[2] > 0.5 > X[0] @ X[1]
