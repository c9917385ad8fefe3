"""The zip: one JSON document, and the arrays that it refers to by name."""

import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path

from numpy.lib import format as npy

from tagsift._arrays import Array

DOCUMENT = "model.json"
NUMBER_KINDS = "biuf"

# A file may unpack to this much, plus this many times its own size.
_FREE_BYTES = 16 * 2**20
_MOST_PACKING = 100


def write_container(path: Path, document: object, arrays: Mapping[str, Array]) -> None:
    """The same content gives the same bytes: no time or platform is recorded."""
    # Arrays of almost nothing but zeros would pack so well as to be refused as a zip bomb.
    for compression in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
        # Weights hardly pack at any level, so the quickest will do.
        with zipfile.ZipFile(path, "w", compression, compresslevel=1) as archive:
            with archive.open(DOCUMENT, "w", force_zip64=True) as stream:
                stream.write(json.dumps(document, allow_nan=False).encode("ascii"))
            for name, array in arrays.items():
                with archive.open(name, "w", force_zip64=True) as stream:
                    npy.write_array(stream, array, version=(1, 0), allow_pickle=False)
            for member in archive.infolist():
                member.create_system = 3
        if _unpacked_size(archive) <= _allowance(path):
            return


class Container:
    """Reads a zip without trusting any size that it declares. Faults raise whatever they may."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive = archive
        self._unread = {member.filename: member for member in archive.infolist()}
        self._allowance = _allowance(path)
        if _unpacked_size(archive) > self._allowance:
            raise ValueError("it unpacks to far more than a model file of its size can")

    def read_document(self) -> object:
        member = self._take(DOCUMENT)
        with self._archive.open(member) as stream:
            return json.loads(stream.read(member.file_size))

    def read_array(self, name: str) -> Array:
        member = self._take(name)
        with self._archive.open(member) as stream:
            if npy.read_magic(stream) != (1, 0):
                raise ValueError(f"{name} is not in version 1 of the .npy format")
            shape, _, dtype = npy.read_array_header_1_0(stream)
            self.check_lengths(*shape)
            if dtype.kind not in NUMBER_KINDS:
                raise ValueError(f"{name} does not hold numbers")
            if math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
                raise ValueError(f"{name} does not have the size that it declares")
            stream.seek(0)
            return npy.read_array(stream, allow_pickle=False)

    def check_lengths(self, *lengths: int) -> None:
        """An empty or sparse array could declare any shape, to be allocated when it is used."""
        if not all(type(n) is int and 0 <= n <= self._allowance for n in lengths):
            raise ValueError("it declares an impossible size")

    def _take(self, name: str) -> zipfile.ZipInfo:
        """Each member is read once, so that repeated references cannot multiply its size."""
        member = self._unread.pop(name, None)
        if member is None:
            raise ValueError(f"{name} is missing")
        # zipfile does not bound what the other methods unpack in one step.
        if member.compress_type not in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
            raise ValueError(f"{name} is not compressed with Deflate")
        return member


def _unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def _allowance(path: Path) -> int:
    return _FREE_BYTES + _MOST_PACKING * path.stat().st_size
