import hashlib
import json
import re
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tagsift import InputError, TagsiftWarning, load, load_model
from tagsift._errors import MissingExtraError
from tagsift.data.features import fit_featuriser
from tagsift.data.features.encoder import Encoder
from tagsift.data.features.encoder_files import find_encoder
from tagsift.migrations.encoder import FirstEncodedText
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
    """The featuriser, and the texts' unit vectors."""
    featuriser, _ = fit_featuriser(pd.DataFrame({"text": texts}), {"text": "text"}, str(encoder))
    return featuriser, featuriser.encode(texts)


def test_vectors_stand_beside_the_ngrams(folder):
    records = pd.DataFrame({"text": ["red blue", "red", "blue"], "size": [1.0, 2.0, 4.0]})
    kinds = {"size": "number", "text": "text"}
    _, ngrams = fit_featuriser(records, kinds)
    featuriser, X = fit_featuriser(records, kinds, str(folder))
    columns = slice(ngrams.shape[1] - 1, -1)
    assert_allclose(X[:, : columns.start].toarray() * 2**0.5, ngrams[:, :-1].toarray(), 1e-6)
    assert_allclose(X[:, columns].toarray() * 2**0.5, encode(folder, *records["text"]), 1e-6)
    assert featuriser.encode(["green"]).tolist() == [[0, 0, 1, 0]]


def test_a_vector_is_the_mean_of_its_words_at_length_one(folder):
    vectors = encode(folder, "red red blue", "green", "", "blue red", "\ud800")
    expected = np.array([[0, 2, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1], [1, 0, 0, 0]])
    assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), 1e-6)


POOLING, OWN = "1_Pooling/config.json", "sentence_bert_config.json"
WHOLE, TOKENIZER = "config_sentence_transformers.json", "tokenizer_config.json"
PROMPT = {WHOLE: {"prompts": {"query": "blue "}, "default_prompt_name": "query"}}
DENSE = {"modules.json": [{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]}
# What release 0.1.0 computed for the tiny encoder.
FIRST_CHECKSUM = "5fe894793803734c65bad568c8f98cc6"


COMMIT = "a" * 40


def configure(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({POOLING: {"pooling_mode": "cls"}}, [0, 1, 0, 0]),
        ({POOLING: {"pooling_mode_cls_token": True}}, [0, 1, 0, 0]),
        ({POOLING: {"pooling_mode": "max", "pooling_mode_cls_token": True}}, [1, 1, 1, 0]),
        ({POOLING: {"pooling_mode_max_tokens": True}}, [1, 1, 1, 0]),
        ({POOLING: {"pooling_mode_lasttoken": True}}, [0, 0, 1, 0]),
        ({POOLING: {"pooling_mode_weightedmean_tokens": True}}, [3, 3, 4, 0]),
        ({POOLING: {"pooling_mode": ["mean", "cls"]}}, [1, 2, 1, 0, 0, 4, 0, 0]),
        (
            {POOLING: {"pooling_mode_mean_sqrt_len_tokens": 1, "pooling_mode_cls_token": 1}},
            [0, 2, 0, 0, 1, 2, 1, 0],
        ),
        ({OWN: {"max_seq_length": 3}, TOKENIZER: {"model_max_length": 1}}, [1, 2, 0, 0]),
        ({TOKENIZER: {"model_max_length": 2, "truncation_side": "left"}}, [1, 0, 1, 0]),
        (
            {TOKENIZER: {"model_max_length": 1e30}, "config.json": {"max_position_embeddings": 3}},
            [1, 2, 0, 0],
        ),
        ({OWN: {"max_seq_length": 1, "tokenizer_args": {"model_max_length": 3}}}, [1, 2, 0, 0]),
        ({"sentence_roberta_config.json": {"max_seq_length": 3}}, [1, 2, 0, 0]),
        ({"config.json": {"architectures": ["QwenForCausalLM"]}}, [0, 0, 1, 0]),
        ({OWN: {"do_lower_case": True}}, [0, 2, 1, 1]),
        (PROMPT, [1, 2, 1, 1]),
        ({WHOLE: {"truncate_dim": 2}}, [1, 2]),
        (
            {
                "modules.json": [{"path": "p", "type": "x.Pooling"}],
                "p/config.json": {"pooling_mode": "cls"},
            },
            [0, 1, 0, 0],
        ),
    ],
)
def test_the_models_own_settings_are_obeyed(folder, files, expected):
    text = "red red BLUE green"
    assert_allclose(encode(folder, text)[0] * 6**0.5, [1, 2, 1, 0], 1e-6)
    vector = encode(configure(folder, files), text)[0]
    assert_allclose(vector, expected / np.linalg.norm(expected), 1e-6)


def test_a_long_limit_is_not_shortened(folder):
    configure(folder, {OWN: {"max_seq_length": 8192}, POOLING: {"pooling_mode": "lasttoken"}})
    assert encode(folder, "red " * 3000 + "blue").tolist() == [[0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (DENSE, "the module Dense"),
        ({POOLING: {"pooling_mode": "attention"}}, "the pooling 'attention'"),
        (PROMPT | {POOLING: {"include_prompt": False}}, "a prompt that is left out"),
        ({"modules.json": [{"path": "1_Pooling", "type": "x.Pooling"}]}, "Pooling module"),
    ],
)
def test_what_cannot_be_applied_is_refused_by_name(folder, files, named):
    featurise(folder, "red")
    with pytest.raises(InputError, match=named):
        featurise(configure(folder, files), "red")


def test_a_network_may_hold_the_further_modules_itself(folder):
    write_encoder(configure(folder, DENSE), output="sentence_embedding")
    assert encode(folder, "red").tolist() == [[0, 1, 0, 0]]


def test_a_model_of_the_first_release_keeps_the_settings_that_it_was_trained_on(folder):
    configure(folder, {POOLING: {"pooling_mode": "cls"}} | DENSE)
    usual = {"max_tokens": 256, "pooling": ("mean",)}
    block = FirstEncodedText(["text"], str(folder), None, FIRST_CHECKSUM, 4, usual)
    vectors = block.transform(pd.DataFrame({"text": ["red blue"]}))
    assert_allclose(vectors**2, [[0, 0.5, 0, 0.5]], 1e-6)


def test_the_first_releases_cache_serves_only_where_its_settings_were_right(folder, cache):
    encode(folder, "red")
    first = next(cache.iterdir()).rename(cache / f"vectors-v1-{FIRST_CHECKSUM}.sqlite")
    with closing(sqlite3.connect(first)) as database, database:
        database.execute("UPDATE vectors SET vector = ?", [np.full(4, 0.5, "<f4").tobytes()])
    assert encode(folder, "red").tolist() == [[0.5] * 4]
    configure(folder, {POOLING: {"pooling_mode": "max"}})
    assert encode(folder, "red").tolist() == [[0, 1, 0, 0]]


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


@pytest.mark.parametrize("external", [None, "model.onnx_data", "w" * 200])
def test_changed_weights_get_their_own_cache_and_do_not_pass_for_the_old(folder, external):
    featuriser, _ = featurise(write_encoder(folder, external=external), "red")
    write_encoder(folder, np.eye(4)[::-1], external)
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


@pytest.fixture
def faults():
    """The status and the error code with which the stand-in Hub answers for some files."""
    return {}


@pytest.fixture
def requests(tmp_path, monkeypatch, faults):
    """What is asked of a Hub on loopback, whose repositories are the folders under ``hub``."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, file = re.split("/resolve/[^/]+/", self.path[1:])
            requests.append(repository)
            path = tmp_path / "hub" / repository / file
            content = path.read_bytes() if path.is_file() else b""
            status, code = (200, "") if content else (404, "EntryNotFound")
            if not (tmp_path / "hub" / repository).is_dir():
                status, code = 401, "RepoNotFound"
            status, code = faults.get(file, (status, code))
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        download = partial(hub.hf_hub_download, endpoint=address, token=False)
        monkeypatch.setattr(hub, "hf_hub_download", download)
        monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "downloads"))
        monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(time, "sleep", lambda _: None)  # The client waits before it retries.
        yield requests
        server.shutdown()


def test_a_failed_request_is_not_taken_for_a_missing_setting(tmp_path, requests, faults):
    own = {POOLING: {"pooling_mode": "mean"}, OWN: {"max_seq_length": 1}, "modules.json": []}
    configure(write_encoder(tmp_path / "hub/some/tiny"), own)
    faults[OWN] = 503, ""
    with pytest.raises(InputError, match=f"{OWN} of some/tiny could not be downloaded.*503"):
        featurise("some/tiny", "blue red")
    faults.clear()
    assert featurise("some/tiny", "blue red")[1].tolist() == [[0, 0, 0, 1]]


def test_a_gated_model_is_named_as_gated(requests, faults):
    faults["tokenizer.json"] = 401, "GatedRepo"
    with pytest.raises(InputError, match="some/tiny is gated"):
        find_encoder("some/tiny")


def test_nothing_is_downloaded_on_a_model_files_word(tmp_path, requests, run):
    configure(write_encoder(tmp_path / "hub/some/tiny"), {POOLING: {"pooling_mode": "mean"}})
    table, model, out = tmp_path / "t.csv", tmp_path / "m.tagsift", tmp_path / "p.csv"
    table.write_text("text,tags\n" + "red red,warm\nblue green,cool\n" * 10, encoding="utf-8")
    run("train", table, "--out", model, "--method", "br", "--encoder", "some/tiny")
    shutil.rmtree(tmp_path / "downloads")
    requests.clear()
    assert "give --encoder some/tiny" in run("predict", model, table, "--out", out).err
    assert requests == []
    assert load(table, model=load_model(model), encoder="some/tiny").X.shape[0] == 20
    assert run("predict", model, table, "--out", out).status == 0


def test_weights_may_be_links_to_other_folders(folder, tmp_path):
    write_encoder(folder, external="model.onnx_data")
    for name in ("model.onnx", "model.onnx_data"):
        (tmp_path / name).mkdir()
        (folder / name).symlink_to((folder / name).rename(tmp_path / name / "blob"))
    assert encode(folder, "red").tolist() == [[0, 1, 0, 0]]


def test_an_onnx_build_is_downloaded_once_with_its_originals_settings(tmp_path, requests):
    write_encoder(tmp_path / "hub/Xenova/tiny", external="model.onnx_data")
    original = {POOLING: {"pooling_mode": "cls"}, "modules.json": []}
    configure(tmp_path / "hub/sentence-transformers/tiny", original)
    files = find_encoder("tiny")
    assert (files.name, files.revision) == ("Xenova/tiny", COMMIT)
    assert requests[0] == "sentence-transformers/tiny"
    # As if the download had been interrupted.
    (files.folder / "model.onnx_data").unlink()
    assert featurise("tiny", "blue red")[1].tolist() == [[0, 0, 0, 1]]
    requests.clear()
    assert find_encoder("sentence-transformers/tiny") == find_encoder("Xenova/tiny") == files
    assert featurise("tiny", "red blue")[1].tolist() == [[0, 1, 0, 0]]
    assert requests == []
    with pytest.raises(InputError, match="no ONNX model at someone/else"):
        find_encoder("someone/else")


def test_an_onnx_build_without_an_original_says_what_is_assumed(tmp_path, requests):
    configure(write_encoder(tmp_path / "hub/Xenova/tiny"), {TOKENIZER: {"model_max_length": 1}})
    with pytest.warns(TagsiftWarning, match="the mean of the first 256 tokens is assumed"):
        assert featurise("tiny", "blue red")[1][0, 1] > 0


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
