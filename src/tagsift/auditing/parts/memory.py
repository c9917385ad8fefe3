"""A data set in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.auditing.parts.base import Part, Parts
from tagsift.auditing.parts.merging import MergeSource, Merging
from tagsift.data.dataset import Dataset
from tagsift.data.formats.writing import writer_for
from tagsift.methods.fitting import fit_dataset, in_standard_form


class InMemory(Parts, Part):
    """Its own only part. `data` has the tags as they are after any merging."""

    start, on_cluster = 0, False

    def __init__(self, data: Dataset, merge: MergeSource | None = None) -> None:
        self._as_read = _checked(data)
        self.merging = Merging.read(merge, self._as_read.label_names)
        self.data = self.heading = self.merging.apply(self._as_read)
        self.lengths = [self.data.candidates.shape[0]]
        self.input_paths = [*data.input_paths, *self.merging.paths]
        self.name = data.input_paths[0].name if data.input_paths else None

    def read_tags(self) -> Dataset:
        return self.data

    def read(self, rows: Array | None = None) -> Dataset:
        return self.data if rows is None else self.data._take(rows)

    def write_cleaned(self, kept: Matrix, folder: Path) -> list[Path]:
        if self._as_read.source is not None:
            return self._as_read.source.write_cleaned(self._as_read, kept, folder)
        path = folder / "cleaned.npz"
        kept = kept if sparse.issparse(self.data.candidates) else kept.toarray()
        path.write_bytes(writer_for(path)(replace(self.data, candidates=kept)))
        return [path]

    def map(self, work: Callable[..., Any], *arguments: Iterable[Any], doing: str) -> Iterator[Any]:
        return map(work, [self], *arguments)

    def keep(self, work: Callable[..., Any], *arguments: Iterable[Any]) -> Sequence[Any]:
        return list(map(work, [self], *arguments))

    def map_files(self, work: Callable[[Path], Any], paths: Sequence[Path]) -> Iterable[Any]:
        return map(work, paths)

    def fit(self, model: Any, verified: Matrix | None) -> Any:
        return fit_dataset(model, self.data, verified)

    def split(self, matrix: Matrix) -> Sequence[Any]:
        return [matrix]

    def check_cleanable(self) -> None:
        if not self.data.candidates.sum():
            name = self.input_paths[0] if self.input_paths else "The data"
            raise InputError(f"{name} has no tags to audit. To tag new rows, use tagsift predict.")

    def join_cleaned(self, pieces: list[list[Path]], scratch: Path, folder: Path) -> list[str]:
        return [path.replace(folder / path.name).name for path in pieces[0]]


def _checked(data: Dataset) -> Dataset:
    """A data set made by hand may hold its features, tags and names in any container."""
    data = in_standard_form(data)
    data = replace(data, ids=list(map(str, data.ids)), label_names=list(map(str, data.label_names)))
    sizes = zip(data.candidates.shape, ("rows", "tags"), ("ids", "label_names"), strict=True)
    for size, unit, attribute in sizes:
        if size != (n_names := len(getattr(data, attribute))):
            raise InputError(f"The data has {size:,} {unit} but {n_names:,} {attribute}.")
    return data
