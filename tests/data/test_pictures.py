import io
import socket

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.datasets import load_sample_images

import tagsift
from tagsift import InputError, TagsiftWarning
from tagsift._arrays import dense
from tagsift.data.features import dinov2, fit_featuriser, pictures
from tests.pretrained import skip_without_picture_encoder

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGSIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def seen(monkeypatch):
    """What reaches a stand-in network, whose vector repeats a picture's mean colour."""
    seen = []

    class MeanColour:
        def encode(self, pixels):
            seen.append(pixels)
            return np.resize(pixels.mean(axis=(0, 1)) / 255, dinov2.WIDTH).astype(np.float32)

    monkeypatch.setattr(dinov2, "Dinov2", MeanColour)
    return seen


def paint(name, colour, size=(30, 20), mode="RGB"):
    Image.new(mode, size, colour).save(name)
    return name


def featurise(*paths):
    return fit_featuriser(pd.DataFrame({"photo": paths}), {"photo": "image"})


def test_a_picture_is_encoded_once_wherever_it_lies_and_again_when_edited(seen):
    _, X = featurise(paint("a.png", "red"), paint("b.png", "blue"), paint("copy.png", "red"))
    assert X[:, :3].tolist() == [[1, 0, 0], [0, 0, 1], [1, 0, 0]]
    _, X = featurise(paint("a.png", "lime"), "b.png")
    assert X[:, :3].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert len(seen) == 3


def test_unreadable_pictures_are_named_and_take_the_mean(seen, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 1000)
    whole = tmp_path / paint("cut.jpg", "red")
    whole.write_bytes(whole.read_bytes()[:-8])
    bad = ["gone.png", "cut.jpg", paint("huge.png", "red", (40, 40)), "."]
    paths = [paint("a.png", "red"), paint("b.png", "blue"), *bad, ""]
    named = (
        r"4 of .*'gone.png' \(no such.*'cut.jpg' \(damaged.*'huge.png' \(over the limit of 1,000"
    )
    with pytest.warns(TagsiftWarning, match=named) as caught:
        featuriser, X = featurise(*paths)
    assert len(caught) == 1
    assert X[2:, :3].tolist() == [[0.5, 0, 0.5]] * 5
    rows = featuriser.unreadable_rows(pd.DataFrame({"photo": paths}))
    assert rows.tolist() == [False] * 2 + [True] * 5
    assert [pictures.thumbnail(path) for path in [*bad, ""]] == [None] * 5


def test_a_url_is_not_fetched(seen, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        cells = pictures.locate([url, "", " a.png"], tmp_path)
        assert cells == [url, "", str(tmp_path / "a.png")]
        with pytest.raises(InputError, match=r"No picture in 'photo'.*never fetched"):
            featurise(url, "")
        assert pictures.thumbnail(url) is None
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "mode", "colour", "expected"),
    [
        ("grey.png", "L", 51, [0.2, 0.2, 0.2]),
        ("clear.png", "RGBA", (0, 0, 0, 0), [1, 1, 1]),
        ("palette.gif", "P", (0, 0, 255), [0, 0, 1]),
        ("print.jpg", "CMYK", (0, 255, 255, 0), [1, 0, 0]),
    ],
)
def test_every_colour_mode_is_seen_as_a_viewer_shows_it(seen, name, mode, colour, expected):
    assert_allclose(featurise(paint(name, colour, mode=mode))[1][0, :3], expected, atol=0.01)


def test_sixteen_bit_greys_are_not_clipped(seen):
    Image.fromarray(np.linspace(1000, 4000, 400).reshape(20, 20).astype(np.uint16)).save("a.png")
    assert featurise("a.png")[1][0, 0] == pytest.approx(0.5, abs=0.01)


def test_a_thumbnail_is_small_upright_and_bare():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "a camera"
    Image.new("RGB", (1600, 800), "red").save("a.jpg", exif=exif, comment="a remark")
    jpeg = pictures.thumbnail("a.jpg")
    assert Image.open(io.BytesIO(jpeg)).size == (80, 160)
    assert b"a camera" not in jpeg
    assert b"a remark" not in jpeg


def test_text_and_pictures_combine_and_a_stored_model_takes_new_pictures(seen):
    photos = [paint("red.png", "red"), paint("blue.png", "blue")] * 10
    records = pd.DataFrame({"photo": photos, "text": ["big", "big", "small", "small"] * 5})
    tags = np.c_[records["photo"] == "red.png", records["text"] == "big"]
    featuriser, X = fit_featuriser(records, {"photo": "image", "text": "text"})
    model = tagsift.BinaryRelevance().fit(X, tags)
    model.featuriser_, model.label_names_ = featuriser, ["red", "big"]
    tagsift.save_model(model, "model.tagsift")
    model = tagsift.load_model("model.tagsift")
    photos = [paint("darker.png", "#e00010"), paint("navy.png", "#1000e0")]
    new = model.featuriser_.transform(pd.DataFrame({"photo": photos, "text": ["small", "big"]}))
    assert_array_equal(dense(model.predict(new)), np.eye(2))
    assert not featuriser.unreadable_rows(pd.DataFrame({"photo": [""], "text": ["big"]})).any()
    rows = {"photo": ["gone.png", "gone.png", paint("new.png", "red")], "text": ["", "big", ""]}
    assert featuriser.is_empty(pd.DataFrame(rows)).tolist() == [True, False, False]


def test_an_audit_shows_pictures_and_keeps_the_tags_of_an_unreadable_one(seen, run, tmp_path):
    lines = [f"{paint('red.png', 'red')},warm", f"{paint('blue.png', 'blue')},cool"] * 30
    lines[:2] = ['red.png,"warm,cool"', 'gone.png,"warm,cool"']
    (tmp_path / "photos.csv").write_text("\n".join(["file,tags", *lines]), encoding="utf-8")
    outcome = run("audit", "photos.csv", "--image", "file", "--drop-below", "0.9", "--out", "out")
    assert "gone.png' (no such file)" in outcome.err
    assert pd.read_csv("out/cleaned.csv")["tags"][:2].tolist() == ["warm", "warm,cool"]
    assert "data:image/jpeg;base64," in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_the_real_network_tells_a_flower_from_a_temple():
    skip_without_picture_encoder()
    temple, flower = load_sample_images().filenames
    Image.open(flower).convert("L").rotate(180).save("grey.png")
    _, X = featurise(temple, flower, "grey.png")
    assert X[1] @ X[2] > 0.7 > 0.3 > X[0] @ X[2]
