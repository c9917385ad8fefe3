"""A data set from named matrices, whichever way round they are stored."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix, dense
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.building import Tagging
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns
from tagsift.data.formats.files import InputFile, label_file
from tagsift.data.formats.numbers import binary_tags, first_cell, number_text, stored_values
from tagsift.data.formats.source import BenchmarkSource, refuse_options
from tagsift.data.formats.stored import Stored
from tagsift.data.formats.variable_roles import Part, find_parts, inventory, leaf
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions

# Files that tagsift writes carry this variable, and their features have a row for each example.
VERSION_NAME, VERSION = "tagsift_version", 1
_NAMES = re.compile(r"(label|tag|class|target|category)_?names?|labels|tags|classes|names")
_IDS = re.compile(r"(row_?)?ids?")
_LABELS_FIRST = re.compile(r".*(target|partial|candidate_label).*")


class Container(Protocol):
    def read(self) -> Stored: ...

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        """The file, with these variables holding other values of the same shape."""


class _Layout(NamedTuple):
    """How one part's candidates are stored."""

    name: str
    n_rows: int
    is_transposed: bool
    is_sparse: bool
    absent: int
    dtype: np.dtype


def read_variables(
    file: InputFile,
    container: Container,
    stored: Stored,
    description: str,
    options: ReadOptions,
    rows_first: bool = False,
) -> Dataset:
    """`rows_first` is the habit of NumPy's users; in MATLAB labels are often the rows."""
    where, notes = str(file), list[str]()
    refuse_options(options, where, "a file of matrices", "text")
    version = stored.pop(VERSION_NAME, None)
    if version is not None and not np.array_equal(version, [[VERSION]]):
        raise InputError(f"{where} was written by a newer tagsift. Upgrade to read it.")
    parts = find_parts(stored, options, where, notes)
    if parts[0].candidates is None and options.trained is None:
        raise InputError(
            f"{where} has features but no matrix of 0/1 tags. Name its variable with --tags."
        )

    features, layouts = [], []
    candidates, truth = list[Matrix](), list[Matrix]()
    for part in parts:
        n_rows = _count_rows(part, stored, options, rows_first or version is not None, where)
        features.append(_features(part, stored, n_rows, where))
        for name, found in ((part.candidates, candidates), (part.truth, truth)):
            if name is None:
                continue
            values = stored[name]
            turn = _is_transposed(name, values, n_rows, rows_first, notes)
            found.append(binary_tags(_by_row(values, turn), f"{where}, variable {name!r}"))
            if found is candidates:
                absent = -1 if values.min() < 0 else 0
                is_sparse = sparse.issparse(values)
                layouts.append(_Layout(name, n_rows, turn, is_sparse, absent, values.dtype))

    X, names_file = _join(features, "features", where), label_file(options)
    tagging = Tagging(np.empty((X.shape[0], 0)), names=[])
    if candidates:
        tagging = Tagging(tags := _join(candidates, "tags", where))
        tagging.truth = _like(_join(truth, "true tags", where), tags, where) if truth else None
        tagging.names = _tag_names(stored, names_file, tags.shape[1], where)
    ids = _ids(stored, options.id, X.shape[0], where)
    paths = [file.path, *([names_file.path] if names_file else [])]
    source = BenchmarkSource(paths, description, partial(_write_copy, file, container, layouts))
    return source.to_dataset(
        Columns(X), tagging, options, _describe(parts, features) + notes, ids=ids
    )


def _count_rows(
    part: Part, stored: Stored, options: ReadOptions, rows_first: bool, where: str
) -> int:
    """The one length that the features and the tags share."""
    names = [*part.features, *filter(None, [part.candidates, part.truth])]
    shapes = [stored[name].shape for name in names]
    lengths = set(shapes[0]).intersection(*shapes)
    sizes = "it has " + inventory({name: stored[name] for name in names})
    if not lengths:
        raise InputError(
            f"{where}: {sizes}, which cannot describe the same rows. Choose others with --tags."
        )
    if part.candidates and (count := options.label_count) is not None:
        lengths = {n for n in lengths if n * count.size == np.prod(stored[part.candidates].shape)}
        if not lengths:
            raise InputError(
                f"{where}: {sizes}, which is not {count.size} labels. Correct --labels."
            )
    if len(lengths) > 1 and options.trained is not None:
        n_cells = sum(a * b for a, b in shapes[: len(part.features)])
        fitting = [n for n in lengths if n * options.trained.n_features == n_cells]
        return fitting[0] if fitting else shapes[0][0]
    if len(lengths) == 1:
        return lengths.pop()
    if shapes[0][0] == max(lengths) or rows_first:
        return shapes[0][0]
    few, many = sorted(lengths)
    raise InputError(
        f"{where}: {sizes}, which is either {many} rows with {few} labels or {few} rows with "
        f"{many}. Say which with --labels {few} or --labels {many}."
    )


def _is_transposed(
    name: str, values: Matrix, n_rows: int, rows_first: bool, notes: list[str]
) -> bool:
    if values.shape != (n_rows, n_rows):
        return values.shape[0] != n_rows
    turn = not rows_first and _LABELS_FIRST.fullmatch(leaf(name)) is not None
    if not rows_first:
        notes.append(
            f"{name!r} is square. By its name, each of its {'rows' if turn else 'columns'} is "
            "read as one label."
        )
    return turn


def _by_row(values: Matrix, turn: bool) -> Matrix:
    values = values.T if turn else values
    return sparse.csr_array(values) if sparse.issparse(values) else np.ascontiguousarray(values)


def _features(part: Part, stored: Stored, n_rows: int, where: str) -> Matrix:
    views = []
    for name in part.features:
        view = _by_row(stored[name], stored[name].shape[0] != n_rows)
        cells = stored_values(view)
        if cells.dtype.kind == "f" and not (finite := np.isfinite(cells)).all():
            value, row, column = first_cell(view, ~finite)
            raise InputError(
                f"{where}, variable {name!r}: feature {column + 1} of row {row + 1} is {value}. "
                "Fill in or remove the values that are NaN or infinite."
            )
        # MATLAB stores whole doubles as small integers, in which arithmetic would overflow.
        float_type = np.float32 if cells.dtype == np.float32 else np.float64
        limits.check_memory(
            cells.size * np.dtype(float_type).itemsize, f"{where}, variable {name!r}"
        )
        views.append(view.astype(float_type))
    return _stack(views, axis=1)


def _join(parts: list[Matrix], what: str, where: str) -> Matrix:
    if len(widths := {part.shape[1] for part in parts}) > 1:
        raise InputError(
            f"{where}: the parts of its split have {' and '.join(map(str, sorted(widths)))} "
            f"{what}. Leave one part's variables out with --ignore."
        )
    return _stack(parts, axis=0)


def _stack(parts: list[Matrix], axis: int) -> Matrix:
    if any(map(sparse.issparse, parts)):
        return (sparse.hstack if axis else sparse.vstack)(list(map(sparse.csr_array, parts)), "csr")
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


def _like(truth: Matrix, candidates: Matrix, where: str) -> Matrix:
    if truth.shape != candidates.shape:
        raise InputError(
            f"{where} has {candidates.shape[1]} candidate labels and {truth.shape[1]} true ones. "
            "Choose matrices of the same labels with --tags and --truth."
        )
    return sparse.csr_array(truth) if sparse.issparse(candidates) else dense(truth)


def _tag_names(stored: Stored, file: InputFile | None, n_tags: int, where: str) -> list[str] | None:
    if file is None:
        return _texts(stored, _NAMES, n_tags)
    if len(names := file.names()) != n_tags:
        raise InputError(
            f"{file} has {len(names):,} names, and {where} has {n_tags:,} tags. "
            "Give one name on each line."
        )
    return names


def _ids(stored: Stored, given: str | None, n_rows: int, where: str) -> list[str]:
    vectors = {
        name: [number_text(number) for number in values.ravel()]
        for name, values in stored.items()
        if isinstance(values, np.ndarray) and sorted(values.shape) == [1, n_rows]
    }
    pattern = re.compile(re.escape(leaf(given))) if given else _IDS
    ids = _texts(stored | vectors, pattern, n_rows)
    if given and ids is None:
        raise InputError(
            f"{where} has no variable {given!r} with an id for each row. Correct --id."
        )
    return ids or []


def _texts(stored: Stored, pattern: re.Pattern[str], length: int) -> list[str] | None:
    for name, values in stored.items():
        if isinstance(values, list) and len(values) == length and pattern.fullmatch(leaf(name)):
            return values
    return None


def _describe(parts: list[Part], features: list[Matrix]) -> list[str]:
    roles = {
        "Features": [" beside ".join(map(repr, part.features)) for part in parts],
        "Tags": [repr(part.candidates) for part in parts if part.candidates],
        "Truth": [repr(part.truth) for part in parts if part.truth],
    }
    chosen = " ".join(f"{role}: {', '.join(names)}." for role, names in roles.items() if names)
    notes = [f"{chosen} Change with --tags, --truth and --ignore."]
    if len(parts) > 1:
        sizes = (
            f"{X.shape[0]:,} {part.name} rows" for part, X in zip(parts, features, strict=True)
        )
        notes.append(f"The stored split is joined: {', then '.join(sizes)}.")
    return notes


def _write_copy(
    file: InputFile,
    container: Container,
    layouts: list[_Layout],
    _: Matrix,
    kept: Matrix,
    folder: Path,
) -> list[Path]:
    rows, changes = sparse.csr_array(kept != 0), {}
    for part in layouts:
        values, rows = rows[: part.n_rows], rows[part.n_rows :]
        if part.absent or not part.is_sparse:
            values = np.where(values.toarray(), np.int8(1), np.int8(part.absent))
        values = (sparse.csr_array(values) if part.is_sparse else values).astype(part.dtype)
        changes[part.name] = values.T if part.is_transposed else values
    with naming_damage(str(file), "a file of matrices"):
        content = container.replace(changes)
    return file.write_copy(folder, content)
