"""An input file without its packing, the files beside it, and a copy that is packed alike."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.decoding import Text, decode_leniently
from tagsift.data.options import ReadOptions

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

    def names(self) -> list[str]:
        """Of a file that has one on each line."""
        return [name for line in self.text().lines if (name := line.strip())]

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
        paths = sorted(filter(Path.is_file, self.path.parent.glob("*.[xX][mM][lL]")))
        # Whatever is large or cannot be read is about something else.
        paths = [p for p in paths if os.access(p, os.R_OK) and p.stat().st_size < _MOST_XML_BYTES]
        return [InputFile(path, path.read_bytes()) for path in paths]

    def write_copy(
        self, folder: Path, content: bytes, beside: Mapping[str, bytes] = {}
    ) -> list[Path]:
        """Write `content` packed as this file is, with the files `beside` it."""
        name = "cleaned" + self.name.suffix
        if self.member is not None:
            archives.write_zip(folder / "cleaned.zip", {name: content, **beside})
            return [folder / "cleaned.zip"]
        files = {name + archives.compression_suffix(self.path): content, **beside}
        for name, file_content in files.items():
            archives.write_bytes(folder / name, file_content)
        return [folder / name for name in files]


def label_file(options: ReadOptions) -> InputFile | None:
    """``--labels``, if it is a file."""
    return None if options.label_path is None else InputFile.read(options.label_path)
