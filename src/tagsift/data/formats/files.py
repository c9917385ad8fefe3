"""A benchmark file without its packing, the data set made from it, and a copy packed alike."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.building import Features, Tagging, build_dataset
from tagsift.data.dataset import Dataset
from tagsift.data.decoding import Text, decode
from tagsift.data.formats.columns import Columns, make_features
from tagsift.data.messages import no_such_file, quoted
from tagsift.data.options import ReadOptions

_MOST_XML_BYTES = 2**24
_BYTES_PER_LINE = 400  # What reading one costs, however short it is.


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or the file `member` of the zip at `path`."""

    path: Path
    content: bytes
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path} ({self.member})"

    @property
    def name(self) -> PurePath:
        """The file's own name, without the suffix of its compression."""
        own = self.path.stem if archives.compression_suffix(self.path) else self.path.name
        return PurePath(self.member or own)

    def text(self) -> Text:
        n_lines = max(self.content.count(b"\n"), self.content.count(b"\r"))
        limits.check_memory(_BYTES_PER_LINE * n_lines, str(self))
        return decode(self.content)

    def xml_neighbours(self) -> list["InputFile"]:
        """The XML files in the same folder, or the same zip."""
        if self.member is not None:
            files = archives.read_zip(self.path).items()
            return [InputFile(self.path, c, n) for n, c in files if n.lower().endswith(".xml")]
        paths = sorted(filter(Path.is_file, self.path.parent.glob("*.[xX][mM][lL]")))
        # Whatever is large or cannot be read is about something else.
        paths = [p for p in paths if os.access(p, os.R_OK) and p.stat().st_size < _MOST_XML_BYTES]
        return [InputFile(path, path.read_bytes()) for path in paths]


def label_file(options: ReadOptions) -> InputFile | None:
    """``--labels``, if it is a file."""
    if (path := options.label_path) and not path.is_file():
        raise no_such_file(path)
    return InputFile(path, archives.read_bytes(path)) if path else None


def listed_names(options: ReadOptions) -> list[str] | None:
    """``--labels``, if it is a list of names, or a file with one on each line."""
    if (file := label_file(options)) is None:
        return list(options.labels) if isinstance(options.labels, tuple) else None
    if not (names := [name for line in file.text().lines if (name := line.strip())]):
        raise InputError(f"{file} is empty. Give --labels a file with one name on each line.")
    return names


@dataclass
class BenchmarkSource:
    """`render` takes the candidates and the kept tags, and returns the file with those kept."""

    file: InputFile
    description: str
    render: Callable[[Matrix, Matrix], bytes] | None
    label_path: Path | None
    # What the copy needs beside it to be read alike.
    beside: dict[str, bytes] = field(default_factory=dict)
    n_tags: int = 0

    @property
    def paths(self) -> list[Path]:
        return [self.file.path, *filter(None, [self.label_path])]

    def to_dataset(
        self, columns: Columns, tags: Tagging, options: ReadOptions, notes: list[str], **rows: Any
    ) -> Dataset:
        """`rows` are further keywords of `build_dataset`."""
        where, n_rows = str(self.file), columns.values.shape[0]
        features = Features(np.empty((n_rows, 0)))
        if n_rows and options.features is None:
            features = make_features(columns, options, where, notes)
        if options.trained is not None:
            self.render = None
        self.n_tags = tags.candidates.shape[1]
        return build_dataset(where, tags, features, self, options, notes=notes, **rows)

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        if self.render is None:
            raise InputError(f"{self.file} was read for a model. Load it without one to clean it.")
        if kept.shape != (shape := (len(data.ids), len(data.label_names))):
            raise InputError(f"The kept tags are {kept.shape}, not {shape}.")
        if len(new := np.flatnonzero(kept[:, self.n_tags :].sum(axis=0))):
            raise InputError(
                f"{self.file} has a fixed list of tags, so its cleaned copy cannot take the new "
                f"tag {quoted(data.label_names[self.n_tags + tag] for tag in new)}. Use only the "
                "file's own tags, or give the data as a table."
            )
        own = slice(self.n_tags)
        name = "cleaned" + self.file.name.suffix + archives.compression_suffix(self.file.path)
        files = {name: self.render(data.candidates_in_file[:, own], kept[:, own]), **self.beside}
        if self.file.member is not None:
            files = {"cleaned.zip": archives.pack_zip(files)}
        for name, content in files.items():
            archives.write_bytes(folder / name, content)
        return [folder / name for name in files]
