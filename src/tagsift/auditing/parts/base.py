"""What the steps of an audit may ask of the data, and the answers for data in memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pandas.util import hash_array
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.formats.writing import writer_for
from tagsift.data.merging import Merges, MergeSource, merge_paths, read_merges
from tagsift.methods.fitting import fit_dataset, in_standard_form


class Part:
    """A run of rows that one process can hold."""

    start = 0  # the number of rows before it
    data: Dataset  # ids, tags, truth and votes; only `read` is sure to give features

    def read(self, rows: Array | None = None) -> Dataset:
        """Some `rows`, or all, with their features."""
        return self.data if rows is None else self.data._take(rows)

    def write_cleaned(self, kept: Matrix, folder: Path) -> list[Path]:
        """Write this part's piece of the cleaned copy."""
        if self.data.source is not None:
            return self.data.source.write_cleaned(self.data, kept, folder)
        path = folder / "cleaned.npz"
        kept = kept if sparse.issparse(self.data.candidates) else kept.toarray()
        path.write_bytes(writer_for(path)(replace(self.data, candidates=kept)))
        return [path]


class Parts:
    """All the parts. The methods here serve a single one, and `OnCluster` has its own."""

    heading: Dataset  # the names of the tags and the featuriser; on a cluster, without the rows
    merges: Merges
    lengths: list[int]
    input_paths: list[Path]
    name: str | None
    on_cluster = False

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.lengths), len(self.heading.label_names)

    @property
    def targets(self) -> Array:
        """The tag that each tag was merged into, or -1."""
        return self.heading.merges.targets(self.heading.label_names)

    @property
    def part_names(self) -> list[str]:
        """Names that sort in the order of the rows."""
        digits = max(len(str(len(self.lengths))), 5)
        return [f"part-{number:0{digits}}" for number in range(len(self.lengths))]

    def map(self, work: Callable[..., Any], *arguments: Iterable[Any], doing: str) -> Iterable[Any]:
        """``work(part, ...)`` for each part in turn, with one of each of the `arguments`."""
        return self.keep(work, *arguments)

    def keep(self, work: Callable[..., Any], *arguments: Iterable[Any]) -> Sequence[Any]:
        """Like `map`, but on a cluster the results stay there, to be arguments of later work."""
        return list(map(work, [self], *arguments))

    def fit(self, model: Any, verified: Matrix | None) -> Any:
        """Fit `model` on every row."""
        return fit_dataset(model, self.heading, verified)

    def split(self, matrix: Matrix) -> Sequence[Any]:
        """Each part's rows of a matrix that `fit` gave the model, as an argument for `map`."""
        return [matrix]

    def check_cleanable(self) -> None:
        """Raise now if no cleaned copy could be written."""
        if not self.heading.candidates.sum():
            name = self.input_paths[0] if self.input_paths else "The data"
            raise InputError(f"{name} has no tags to audit. To tag new rows, use tagsift predict.")

    def join_cleaned(self, pieces: list[list[Path]], scratch: Path, folder: Path) -> list[str]:
        """Make the cleaned copy in `folder` from the parts' pieces, and name what was made."""
        return [path.replace(folder / path.name).name for path in pieces[0]]


class InMemory(Parts, Part):
    """A data set as its own only part. One made by hand may hold anything, so it is checked."""

    def __init__(self, data: Dataset, merge: "MergeSource | None" = None) -> None:
        data = in_standard_form(data)
        names = {"ids": list(map(str, data.ids)), "label_names": list(map(str, data.label_names))}
        for size, unit, name in zip(data.candidates.shape, ("rows", "tags"), names, strict=True):
            if size != len(names[name]):
                raise InputError(f"The data has {size:,} {unit} but {len(names[name]):,} {name}.")
        data = replace(data, ids=names["ids"], label_names=names["label_names"])
        self.merges = read_merges(merge, data.label_names)
        self.data = self.heading = self.merges.apply(data)
        self.lengths = [len(data.ids)]
        self.input_paths = [*data.input_paths, *merge_paths(merge)]
        self.name = data.input_paths[0].name if data.input_paths else None


def drawn(rows: Array, share: float) -> Array:
    """Which `rows` are in a random `share` of all, however the rows are split into parts."""
    return hash_array(rows.astype("int64") + 1) <= share * 2.0**64


def own_folder(scratch: Path) -> Path:
    """Where a task writes before it moves its files into place, since it may be run twice."""
    # Making `scratch` too would hide a worker that has a disk of its own.
    if not scratch.is_dir():
        raise InputError(
            f"A worker cannot see {scratch}. Choose an --out that every worker has, "
            "under the same path."
        )
    return Path(mkdtemp(dir=scratch))
