"""Compressed files, opened within the limits and written again in the same way."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.messages import naming_damage


class _Codec(NamedTuple):
    magic: bytes
    open: Callable[[io.BufferedReader], io.BufferedIOBase | IO[bytes]]
    compress: Callable[[bytes], bytes]


_CODECS = {
    ".gz": _Codec(rb"\x1f\x8b\x08", gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)),
    ".bz2": _Codec(rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open, bz2.compress),
    ".xz": _Codec(rb"\xfd7zXZ\x00", lzma.open, partial(lzma.compress, preset=2)),
}


def compression_suffix(path: PurePath) -> str:
    """``".gz"`` for ``a.csv.gz``, and likewise .bz2 and .xz; otherwise ``""``."""
    return path.suffix.lower() if path.suffix.lower() in _CODECS else ""


def format_suffix(path: PurePath) -> str:
    """``".csv"`` for both ``a.CSV`` and ``a.csv.gz``; ``".zip"`` for any zip."""
    return (PurePath(path.stem) if compression_suffix(path) else path).suffix.lower()


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """The content of a file, unpacked if it is gzip, bzip2 or xz; at most `limit` bytes of it.

    The content decides, not the name: browsers unpack downloads and leave the suffix on.
    """
    with path.open("rb") as stream:
        start, packed_bytes = stream.peek(16), path.stat().st_size
        codec = next((codec for codec in _CODECS.values() if re.match(codec.magic, start)), None)
        if codec is None:
            return stream.read(limit)
        most = limits.unpacked_allowance(packed_bytes) + 1 if limit < 0 else limit
        with naming_damage(str(path), "a compressed file"), codec.open(stream) as unpacked:
            content = unpacked.read(most)
    limits.check_unpacked(len(content), packed_bytes, str(path))
    return content


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file, compressed as its suffix says."""
    suffix = compression_suffix(path)
    path.write_bytes(_CODECS[suffix].compress(content) if suffix else content)


@contextmanager
def open_zip(source: Path | bytes, where: str | None = None) -> Iterator[zipfile.ZipFile]:
    """Open a zip, or a format built on one, once its size is known to be within the limit.

    `zipfile` never returns more of a member than the size that the archive declares for it.
    """
    where = where or str(source)
    packed_bytes = len(source) if isinstance(source, bytes) else source.stat().st_size
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
        with naming_damage(where, "a zip"):
            archive = zipfile.ZipFile(stream)
        with archive:
            members = archive.infolist()
            limits.check_unpacked(sum(member.file_size for member in members), packed_bytes, where)
            if any(member.flag_bits & 1 for member in members):
                raise InputError(f"{where} has a password. Save it without one.")
            yield archive


def zip_names(path: Path) -> list[str]:
    """The names of the files in a zip, without the hidden ones that macOS adds."""
    with open_zip(path) as archive:
        return [member.filename for member in _visible(archive)]


def read_zip(source: Path | bytes, where: str | None = None) -> dict[str, bytes]:
    """The files in a zip by name, without the hidden ones. Nothing is put on disk."""
    where = where or str(source)
    with open_zip(source, where) as archive, naming_damage(where, "a zip"):
        # Without a size, `read` unpacks all that a member holds before it cuts it short.
        return {m.filename: archive.open(m).read(m.file_size) for m in _visible(archive)}


def pack_zip(files: Mapping[str, bytes]) -> bytes:
    """A zip whose bytes depend on `files` alone, not on the time."""
    # Compressed, a larger one might be past the limit when it is read again.
    is_small = sum(map(len, files.values())) <= limits.ALWAYS_UNPACKED_BYTES
    method = zipfile.ZIP_DEFLATED if is_small else zipfile.ZIP_STORED
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, method)
    return packed.getvalue()


def _visible(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        member
        for member in archive.infolist()
        if member.filename
        and not member.is_dir()
        and not member.filename.startswith("__MACOSX/")
        and not PurePosixPath(member.filename).name.startswith(".")
    ]
