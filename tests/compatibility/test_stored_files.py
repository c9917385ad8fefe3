"""A file that any release wrote opens, and reads as it did then."""

import json
import re
import shutil
import zipfile
from importlib import import_module

import pytest

from tagsift import load_model, save_model
from tagsift._state import STORABLE
from tagsift.methods.registry import METHODS
from tests.compatibility.stored_files import EXPECTED, MODEL, STORED, WRITERS, read
from tests.pretrained import skip_without_picture_encoder

CASES = sorted(path.parent for path in STORED.glob(f"*/*/{EXPECTED}"))


def assert_holds(found, expected, place):
    """Every expected value is found. A later version may find more keys."""
    if isinstance(expected, dict):
        assert expected.keys() <= found.keys(), place
        for key, value in expected.items():
            assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-4, nan_ok=True), place
    else:
        assert found == expected, place


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_stored_file_reads_as_it_did(case, tmp_path, monkeypatch):
    monkeypatch.setenv("TAGSIFT_CACHE", str(tmp_path))
    if case.name == "table-pictures":
        skip_without_picture_encoder()
    if case.name == "table-encoder":
        pytest.importorskip("onnxruntime", reason="needs the extra tagsift[encoder]")
    assert_holds(read(case), json.loads((case / EXPECTED).read_bytes()), case.name)


@pytest.mark.parametrize("name", ["model-sift", "table-encoder"])
def test_a_model_of_the_first_release_can_be_saved_again(name, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime", reason="needs the extra tagsift[encoder]")
    monkeypatch.setenv("TAGSIFT_CACHE", str(tmp_path))
    case = shutil.copytree(STORED / "0.1.0" / name, tmp_path / name)
    save_model(load_model(case / MODEL), case / MODEL)
    assert_holds(read(case), json.loads((case / EXPECTED).read_bytes()), name)


def test_every_method_and_format_has_a_stored_file():
    assert WRITERS.keys() <= {case.name for case in CASES}, "Run: make record"


def test_every_storable_part_is_in_a_stored_model():
    for method in METHODS.values():
        method.load()
    import_module("tagsift.data.features")
    stored = set()
    for path in STORED.glob(f"*/*/{MODEL}"):
        with zipfile.ZipFile(path) as archive:
            stored |= set(
                re.findall(r'"record":\s*\[\s*"(.*?)"', archive.read("model.json").decode())
            )
    own = {name for name, part in STORABLE.items() if part.cls.__module__.startswith("tagsift.")}
    own -= {name for name in own if ".migrations." in STORABLE[name].cls.__module__}
    assert own <= stored, "Add a case to stored_files.WRITERS, and run: make record"
