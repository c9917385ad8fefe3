"""What any benchmark file holds, checked and turned into a `Dataset`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns, make_features
from tagsift.data.formats.files import BenchmarkSource
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tags import places_in_model, warn_of_truth_outside


@dataclass
class Contents:
    """`candidates` may be None only when reading for a model. `names` is None if unnamed."""

    columns: Columns
    candidates: Matrix | None
    truth: Matrix | None = None
    names: list[str] | None = None
    ids: list[str] = field(default_factory=list)
    row_numbers: Array = field(default_factory=lambda: np.empty(0, int))
    notes: list[str] = field(default_factory=list)


def to_dataset(contents: Contents, source: BenchmarkSource, options: ReadOptions) -> Dataset:
    """Featurise, and with a model put the tags in the model's order."""
    where, notes = str(source.paths[0]), contents.notes
    n_rows = contents.columns.values.shape[0]
    if n_rows == 0:
        raise InputError(f"{where} has no rows of data. It may be cut short: download it again.")
    candidates, truth, names = contents.candidates, contents.truth, contents.names
    if candidates is None:
        candidates, names = np.zeros((n_rows, 0), bool), []
    limits.check_tag_count(candidates.shape[1], where)
    if names is not None and len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"{where}: two tags are named {quoted(repeated)}. Rename one.")
    if truth is not None:
        warn_of_truth_outside(candidates, truth, where)
    features = make_features(contents.columns, options, where, notes)

    if options.trained is not None:
        wanted = options.trained.label_names
        matching = _match_tags(names, candidates.shape[1], wanted, notes)
        candidates, truth = _reorder(candidates, matching), _reorder(truth, matching)
        names, source = wanted, replace(source, rewrite=None)
    return Dataset(
        features.X,
        candidates.astype(np.int8),
        None if truth is None else truth.astype(np.int8),
        names or [],
        contents.ids,
        notes=notes,
        row_numbers=contents.row_numbers,
        records=features.records,
        featuriser=features.featuriser,
        feature_layout=features.layout,
        source=source,
    )


def refuse_options(options: ReadOptions, where: str, kind: str, *names: str) -> None:
    """An option that a format has no use for would otherwise be ignored in silence."""
    for name in names:
        if getattr(options, name):
            raise InputError(f"{where}: --{name} has no meaning for {kind}. Leave it out.")


def binary_tags(values: Matrix, where: str, lines: Sequence[int] | None = None) -> Matrix:
    """Booleans from 0/1 or -1/+1. A mix of the two is refused: there one means "unknown"."""
    stored = values.data if sparse.issparse(values) else values
    has_zero = (stored == 0).any() or stored.size < values.shape[0] * values.shape[1]
    wrong = (stored != 1) & (stored != (0 if has_zero else -1))
    if wrong.any():
        value, row, column = first_cell(values, wrong)
        found = "missing" if np.isnan(value) else f"{value:g}"
        place = f"row {row + 1}" if lines is None else f"line {lines[row]}"
        raise InputError(
            f"{where}, {place}: tag {column + 1} is {found}. "
            "Make the tags all 0 and 1, or all -1 and +1, with one column for each tag."
        )
    return values > 0


def first_cell(values: Matrix, chosen: Array) -> tuple[float, int, int]:
    """The value, row and column of the first chosen cell; for CSR `chosen` is over its data."""
    if sparse.issparse(values):
        at = chosen.argmax()
        row = np.searchsorted(values.indptr, at, side="right") - 1
        return values.data[at], int(row), values.indices[at]
    row, column = np.unravel_index(chosen.argmax(), chosen.shape)
    return values[row, column], int(row), int(column)


def _match_tags(
    names: list[str] | None, n_tags: int, wanted: list[str], notes: list[str]
) -> Matrix:
    """A 0/1 matrix from the file's tags to the model's."""
    numbers = [str(number) for number in range(len(wanted))]
    if n_tags == len(wanted) and (
        names is None or (wanted == numbers and not set(names) & set(wanted))
    ):
        names = wanted
    elif names is None:
        notes.append(
            f"The file's {n_tags:,} unnamed tags are left out: the model has {len(wanted):,}."
        )
        names = []
    places = np.array(places_in_model(names, wanted, notes), dtype=int)
    rows = np.flatnonzero(places >= 0)
    cells = np.ones(len(rows), np.int8), (rows, places[rows])
    return sparse.csr_array(cells, shape=(n_tags, len(wanted)))


def _reorder(tags: Matrix | None, matching: Matrix) -> Matrix:
    return None if tags is None else tags.astype(np.int8) @ matching != 0
