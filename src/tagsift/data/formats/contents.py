"""What any benchmark file holds, checked and turned into a `Dataset`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data.building import Features, Tagging, build_dataset
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns, make_features
from tagsift.data.formats.files import BenchmarkSource
from tagsift.data.options import ReadOptions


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
    n_file_rows: int | None = None


def to_dataset(contents: Contents, source: BenchmarkSource, options: ReadOptions) -> Dataset:
    where, notes = str(source.paths[0]), contents.notes
    refuse_options(
        options, where, "this format", "image", "separator", "no_tag", "split", "labeller"
    )
    nothing = np.empty((contents.columns.values.shape[0], 0))
    tagging = Tagging(nothing, names=[])
    if contents.candidates is not None:
        tagging = Tagging(contents.candidates, contents.truth, contents.names)
    features = Features(nothing)
    if len(nothing) and options.features is None:
        features = make_features(contents.columns, options, where, notes)
    if options.trained is not None:
        source = replace(source, rewrite=None)
    return build_dataset(
        where,
        tagging,
        features,
        source,
        options,
        notes=notes,
        ids=contents.ids,
        row_numbers=contents.row_numbers,
        n_file_rows=contents.n_file_rows,
    )


def refuse_options(options: ReadOptions, where: str, kind: str, *names: str) -> None:
    """An option that a format has no use for would otherwise be ignored in silence."""
    for name in names:
        if getattr(options, name):
            raise InputError(
                f"{where}: --{name.replace('_', '-')} has no meaning for {kind}. Leave it out."
            )


def binary_tags(values: Matrix, where: str, lines: Sequence[int] | None = None) -> Matrix:
    """Booleans from 0/1 or -1/+1. A mix of the two is refused: there one means "unknown"."""
    stored = stored_values(values)
    has_zero = (stored == 0).any() or stored.size < values.shape[0] * values.shape[1]
    wrong = (stored != 1) & (stored != (0 if has_zero else -1))
    if wrong.any():
        value, row, column = first_cell(values, wrong)
        found = "missing" if np.isnan(value) else f"{value:g}"
        at = f"row {row + 1}" if lines is None else f"line {lines[row]}"
        raise InputError(
            f"{where}, {at}: tag {column + 1} is {found}. "
            "Make the tags all 0 and 1, or all -1 and +1, with one column for each tag."
        )
    return values > 0


def stored_values(matrix: Matrix) -> Array:
    return matrix.data if sparse.issparse(matrix) else matrix


def first_cell(values: Matrix, chosen: Array) -> tuple[float, int, int]:
    """The value, row and column of the first chosen cell; for CSR `chosen` is over its data."""
    if sparse.issparse(values):
        at = chosen.argmax()
        row = np.searchsorted(values.indptr, at, side="right") - 1
        return values.data[at], int(row), values.indices[at]
    row, column = np.unravel_index(chosen.argmax(), chosen.shape)
    return values[row, column], int(row), int(column)
