"""The formats in which researchers share multi-label data."""

import re
from pathlib import Path, PurePosixPath

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.decoding import decode
from tagsift.data.formats.arff import read_arff
from tagsift.data.formats.files import InputFile
from tagsift.data.formats.svmlight import looks_like_svmlight, read_svmlight
from tagsift.data.formats.variables import read_variables
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions

_SVMLIGHT = dict.fromkeys([".libsvm", ".svm", ".svmlight"], read_svmlight)
_READERS = {".arff": read_arff, ".mat": read_variables, ".npz": read_variables, **_SVMLIGHT}
# The options that a reader has no use for, and would otherwise ignore in silence.
_FOR_TABLES = ["image", "separator", "no_tag", "split", "labeller"]
_UNUSED = {
    read_arff: ["truth"],
    read_variables: ["text"],
    read_svmlight: ["tags", "truth", "id", "text", "ignore"],
}
_SNIFFED_BYTES = 2**16


def read_benchmark(path: Path, options: ReadOptions) -> Dataset | None:
    """Read `path` if it is in a benchmark format; None means that it is a table."""
    suffix, member = archives.format_suffix(path), None
    if suffix == ".zip":
        suffix, member = _find_member(path)
    # A table's row that ends in a time of day can look like svmlight.
    elif suffix not in (*_READERS, ".csv", ".tsv"):
        suffix = _sniff(archives.read_bytes(path, _SNIFFED_BYTES))
    if (read := _READERS.get(suffix)) is None:
        return None
    if unused := [name for name in _UNUSED[read] + _FOR_TABLES if getattr(options, name)]:
        flag = unused[0].replace("_", "-")
        raise InputError(f"{path}: --{flag} has no meaning for a {suffix} file. Leave it out.")
    content = archives.read_zip(path)[member] if member else archives.read_bytes(path)
    return read(InputFile(path, content, member), options)


def _sniff(start: bytes) -> str:
    if start.startswith(b"MATLAB"):
        return ".mat" if start[126:128] in (b"IM", b"MI") else ""
    text = decode(start).content
    if re.match(r"(\s*+%[^\r\n]*+)*\s*+@relation\s", text, re.IGNORECASE):
        return ".arff"
    return ".svm" if looks_like_svmlight(text) else ""


def _find_member(path: Path) -> tuple[str, str | None]:
    """The format and the name of the benchmark file in a zip."""
    suffixes = {name: PurePosixPath(name).suffix.lower() for name in archives.zip_names(path)}
    if list(suffixes.values()) == [".txt"]:
        ((name, content),) = archives.read_zip(path).items()
        return _sniff(content[:_SNIFFED_BYTES]), name
    found = [name for name, suffix in suffixes.items() if suffix in _READERS]
    if len(found) > 1:
        raise InputError(f"{path} holds {quoted(found)}. Unpack it, and give one of them.")
    return (suffixes[found[0]], found[0]) if found else ("", None)
