"""An input file without its packing, the files beside it, and a copy that is packed alike."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.dataset import Dataset
from tagsift.data.decoding import Text, decode_leniently

_MOST_XML_BYTES = 2**24
_BYTES_PER_LINE = 400  # What reading one costs, however short it is.


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or the file `member` of the zip at `path`."""

    path: Path
    content: bytes
    member: str | None = None

    @classmethod
    def read(cls, path: Path, member: str | None = None) -> "InputFile":
        if member is not None:
            return cls(path, archives.read_zip(path)[member], member)
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. Check its name and folder.")
        if not (content := archives.read_bytes(path)):
            raise InputError(f"{path} is empty. Download or save it again.")
        return cls(path, content)

    def text(self) -> Text:
        n_lines = max(self.content.count(b"\n"), self.content.count(b"\r"))
        limits.check_memory(_BYTES_PER_LINE * n_lines, str(self))
        return decode_leniently(self.content)

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path} ({self.member})"

    @property
    def name(self) -> PurePath:
        """The file's own name, without the suffix of its compression."""
        if self.member is not None:
            return PurePath(PurePosixPath(self.member).name)
        return PurePath(
            self.path.stem if archives.compression_suffix(self.path) else self.path.name
        )

    def xml_neighbours(self) -> list["InputFile"]:
        """The XML files in the same folder, or the same zip."""
        if self.member is not None:
            files = archives.read_zip(self.path).items()
            return [InputFile(self.path, c, n) for n, c in files if n.lower().endswith(".xml")]
        paths = [p for p in files_beside(self.path) if p.suffix.lower() == ".xml"]
        # Whatever is large or cannot be read is about something else.
        paths = [p for p in paths if os.access(p, os.R_OK) and p.stat().st_size < _MOST_XML_BYTES]
        return [InputFile(path, path.read_bytes()) for path in paths]

    def write_copy(
        self, folder: Path, content: bytes, beside: Mapping[str, bytes] = {}, stem: str = "cleaned"
    ) -> list[Path]:
        """Write `content` packed as this file is, with the files `beside` it."""
        name = stem + self.name.suffix
        if self.member is not None:
            archives.write_zip(folder / f"{stem}.zip", {name: content, **beside})
            return [folder / f"{stem}.zip"]
        files = {name + archives.compression_suffix(self.path): content, **beside}
        for name, file_content in files.items():
            archives.write_bytes(folder / name, file_content)
        return [folder / name for name in files]


@dataclass(frozen=True)
class BenchmarkSource:
    """The `Source` of every benchmark format. `rewrite` takes (candidates, kept, folder)."""

    paths: list[Path]
    description: str
    rewrite: Callable[[Matrix, Matrix, Path], list[Path]] | None

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        if self.rewrite is None:
            raise InputError(
                f"{self.paths[0]} was read for a model. Load it without one to clean it."
            )
        if kept.shape != data.candidates.shape:
            raise InputError(f"The kept tags are {kept.shape}, not {data.candidates.shape}.")
        return self.rewrite(data.candidates, kept, folder)


def files_beside(path: Path) -> list[Path]:
    """The files in the folder of `path`; none if it may not be listed."""
    return sorted(filter(Path.is_file, path.parent.glob("*")))
