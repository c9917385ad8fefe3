"""The formats in which researchers share multi-label data."""

import re
from pathlib import Path, PurePosixPath

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.decoding import decode_leniently
from tagsift.data.formats.arff import read_arff
from tagsift.data.formats.files import InputFile
from tagsift.data.formats.matlab import read_matlab
from tagsift.data.formats.npz import read_npz
from tagsift.data.formats.svmlight import looks_like_svmlight, read_svmlight
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions

_READERS = {
    ".arff": read_arff,
    ".mat": read_matlab,
    ".npz": read_npz,
    ".libsvm": read_svmlight,
    ".svm": read_svmlight,
    ".svmlight": read_svmlight,
}
_SNIFFED_BYTES = 2**16


def read_benchmark(path: Path, options: ReadOptions) -> Dataset | None:
    """Read `path` if it is in a benchmark format; None means that it is a table."""
    suffix = archives.format_suffix(path)
    if suffix == ".zip":
        return _read_zipped(path, options)
    # A table's row that ends in a time of day can look like svmlight.
    if suffix not in (*_READERS, ".csv", ".tsv"):
        suffix = _sniff(archives.read_bytes(path, _SNIFFED_BYTES)) or suffix
    if suffix in _READERS:
        return _READERS[suffix](InputFile.read(path), options)
    return None


def _sniff(start: bytes) -> str | None:
    if start.startswith(b"MATLAB"):
        return ".mat" if start[126:128] in (b"IM", b"MI") else None
    text = decode_leniently(start).content
    if re.match(r"(\s*+%[^\r\n]*+)*\s*+@relation\s", text, re.IGNORECASE):
        return ".arff"
    return ".svm" if looks_like_svmlight(text) else None


def _read_zipped(path: Path, options: ReadOptions) -> Dataset | None:
    suffixes = {name: PurePosixPath(name).suffix.lower() for name in archives.zip_names(path)}
    if list(suffixes.values()) == [".txt"]:
        file = InputFile.read(path, *suffixes)
        suffix = _sniff(file.content[:_SNIFFED_BYTES])
        return _READERS[suffix](file, options) if suffix else None
    found = [name for name, suffix in suffixes.items() if suffix in _READERS]
    if len(found) > 1:
        raise InputError(f"{path} holds {quoted(found)}. Unpack it, and give one of them.")
    return _READERS[suffixes[found[0]]](InputFile.read(path, *found), options) if found else None
