"""What the steps of an audit may ask of the data, wherever it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np
from pandas.util import hash_array

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.auditing.parts.merging import Merging
from tagsift.data.dataset import Dataset


class Part(ABC):
    """A run of rows that one process can hold. `start` counts the rows before it."""

    start: int

    def opened(self) -> Self:
        """The same part, read once for all that follows."""
        return self

    @abstractmethod
    def read_tags(self) -> Dataset:
        """Ids, tags, truth and votes. There may be no features."""

    @abstractmethod
    def read(self, rows: Array | None = None) -> Dataset:
        """Some `rows`, or all, with their features."""

    @abstractmethod
    def write_cleaned(self, kept: Matrix, folder: Path) -> list[Path]:
        """Write this part's piece of the cleaned copy."""


class Parts(ABC):
    """All the parts. `heading` has the names of the tags and the featuriser, but maybe no rows."""

    heading: Dataset
    merging: Merging
    lengths: list[int]
    input_paths: list[Path]
    name: str | None
    on_cluster: bool

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.heading.label_names)

    @property
    def part_names(self) -> list[str]:
        """Names that sort in the order of the rows."""
        digits = max(len(str(len(self.lengths))), 5)
        return [f"part-{number:0{digits}}" for number in range(len(self.lengths))]

    @abstractmethod
    def map(self, work: Callable[..., Any], *arguments: Iterable[Any], doing: str) -> Iterator[Any]:
        """``work(part, ...)`` for each part in turn, with one of each of the `arguments`."""

    @abstractmethod
    def keep(self, work: Callable[..., Any], *arguments: Iterable[Any]) -> Sequence[Any]:
        """Like `map`, but on a cluster the results stay there, to be arguments of later work."""

    @abstractmethod
    def map_files(self, work: Callable[[Path], Any], paths: Sequence[Path]) -> Iterable[Any]:
        """``work(path)`` for files that together are as long as the data."""

    @abstractmethod
    def fit(self, model: Any, verified: Matrix | None) -> Any:
        """Fit `model` on every row."""

    @abstractmethod
    def split(self, matrix: Matrix) -> Sequence[Any]:
        """Each part's rows of a matrix that `fit` gave the model, as an argument for `map`."""

    @abstractmethod
    def check_cleanable(self) -> None:
        """Raise now if no cleaned copy could be written."""

    @abstractmethod
    def join_cleaned(self, pieces: list[list[Path]], scratch: Path, folder: Path) -> list[str]:
        """Make the cleaned copy in `folder` from the parts' pieces, and name what was made."""


def drawn(start: int, n_rows: int, share: float) -> Array:
    """Which of a part's rows are in a random `share` of all, however the rows are split."""
    return hash_array(np.arange(start + 1, start + n_rows + 1)) <= share * 2.0**64


def own_folder(scratch: Path) -> Path:
    """Where a task writes before it moves its files into place, since it may be run twice."""
    # Making `scratch` too would hide a worker that has a disk of its own.
    if not scratch.is_dir():
        raise InputError(
            f"A worker cannot see {scratch}. Choose an --out that every worker has, "
            "under the same path."
        )
    (folder := scratch / uuid4().hex).mkdir()
    return folder
