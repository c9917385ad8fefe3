import bz2
import gzip
import lzma

import pytest

from tagsift import InputError, load
from tagsift.data import archives, limits


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 2**20)


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compression_both_ways_and_past_the_limit(tmp_path, small_limit, suffix, module):
    path = tmp_path / f"a.csv{suffix}"
    archives.write_bytes(path, b"a,b\n" * 99)
    assert module.decompress(path.read_bytes()) == archives.read_bytes(path) == b"a,b\n" * 99
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short or damaged"):
        archives.read_bytes(path)
    path.write_bytes(module.compress(bytes(2**21)))
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        archives.read_bytes(path)


def test_the_content_decides_and_not_the_suffix(tmp_path):
    (tmp_path / "a.gz").write_bytes(b"BZh1,2")
    (tmp_path / "a.csv").write_bytes(gzip.compress(b"BZh1,2"))
    assert {archives.read_bytes(path) for path in tmp_path.iterdir()} == {b"BZh1,2"}


def test_a_zip_past_the_limit_is_refused_and_never_written(request):
    packed = archives.pack_zip({"a": bytes(2**21)})
    request.getfixturevalue("small_limit")
    with pytest.raises(InputError, match="unpacks to more than"):
        archives.read_zip(packed, "a.zip")
    stored = archives.pack_zip({"a": bytes(2**21)})
    assert archives.read_zip(stored, "a.zip") == {"a": bytes(2**21)}


def test_a_zip_of_several_data_sets_names_them(tmp_path):
    (tmp_path / "a.zip").write_bytes(archives.pack_zip({"train.arff": b"", "test.arff": b""}))
    with pytest.raises(InputError, match=r"'train\.arff', 'test\.arff'"):
        load(tmp_path / "a.zip")


def test_what_is_no_file_to_load(tmp_path):
    (tmp_path / "empty.mat").touch()
    for source, message in [
        (tmp_path / "gone.arff", "no such file"),
        (tmp_path / "empty.mat", "is empty"),
        ([[1, 2]], "not a list"),
    ]:
        with pytest.raises(InputError, match=message):
            load(source)
