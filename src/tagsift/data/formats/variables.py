"""A data set from named matrices, whichever way round they are stored."""

import re
from functools import partial

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix, dense, stack
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.building import Tagging
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns
from tagsift.data.formats.files import BenchmarkSource, InputFile, listed_names
from tagsift.data.formats.matlab import Mat4, Mat5
from tagsift.data.formats.npz import Npz
from tagsift.data.formats.numbers import binary_tags, find_cell, number_text
from tagsift.data.formats.stored import VERSION, VERSION_NAME, Container, Stored
from tagsift.data.formats.variable_roles import Split, find_parts, inventory, leaf
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions

_NAMES = r"(label|tag|class|target|category)_?names?|labels|tags|classes|names"
_IDS = r"(row_?)?ids?"
_LABELS_FIRST = re.compile(r"target|partial|candidate_label")


def read_variables(file: InputFile, options: ReadOptions) -> Dataset:
    where, notes, container = str(file), list[str](), _container(file)
    # Rows first is the habit of NumPy's users; in MATLAB the labels are often the rows.
    is_numpy = isinstance(container, Npz)
    with naming_damage(where, "a NumPy .npz file" if is_numpy else "a MATLAB file"):
        stored = container.read()
    is_own = VERSION_NAME in stored
    if is_own and not np.array_equal(stored.pop(VERSION_NAME), [[VERSION]]):
        raise InputError(f"{where} was written by a newer tagsift. Upgrade to read it.")
    parts = find_parts(stored, options, where, notes)

    by_row, is_turned = {}, {}
    for part in parts:
        n_rows = _count_rows(part, stored, options, is_numpy or is_own, where)
        for name in part.variables:
            turn = stored[name].shape[0] != n_rows
            is_square = stored[name].shape == (n_rows, n_rows)
            if is_square and name not in part.features and not is_numpy:
                turn = bool(_LABELS_FIRST.search(leaf(name)))
                each = f"each of its {'rows' if turn else 'columns'}"
                notes.append(f"{name!r} is square. By its name, {each} is read as one label.")
            check = _finite if name in part.features else binary_tags
            values = stored[name].T if turn else stored[name]
            by_row[name], is_turned[name] = check(values, f"{where}, variable {name!r}"), turn
    views = [stack([by_row[name].T for name in part.features]).T for part in parts]
    X = _as_floats(_join(views, "features", where), where)
    if len(parts) > 1:
        sizes = (f"{view.shape[0]:,} {p.name} rows" for p, view in zip(parts, views, strict=True))
        notes.append(f"The stored split is joined: {', then '.join(sizes)}.")

    tagging = _tagging(parts, by_row, X.shape[0], where)
    if parts[0].candidates:
        tagging.names = _tag_names(stored, options, tagging.candidates.shape[1], where)
    ids = _texts(stored, re.escape(leaf(options.id)) if options.id else _IDS, X.shape[0], True)
    if options.id and not ids:
        raise InputError(f"{where} has no variable {options.id!r} with an id a row. Correct --id.")
    old = {part.candidates: stored[part.candidates] for part in parts if part.candidates}
    render = partial(_render, container, old, is_turned, where)
    source = BenchmarkSource(file, container.description, render, options.label_path)
    return source.to_dataset(Columns(X), tagging, options, notes, ids=ids)


def _container(file: InputFile) -> Container:
    content, where = file.content, str(file)
    if file.name.suffix.lower() == ".npz":
        return Npz(content, where)
    if b"\x89HDF\r\n\x1a\n" in (content[:8], content[512:520]):
        from tagsift.data.formats.matlab_hdf5 import Mat73

        return Mat73(content, where)
    return (Mat4 if 0 in content[:4] else Mat5)(content, where)


def _count_rows(
    part: Split, stored: Stored, options: ReadOptions, rows_first: bool, where: str
) -> int:
    """The one length that the features and the tags share."""
    shapes = [stored[name].shape for name in part.variables]
    lengths = set(shapes[0]).intersection(*shapes)
    sizes = f"{where}: it has {inventory(stored, part.variables)}, which"
    if not lengths:
        raise InputError(f"{sizes} cannot describe the same rows. Choose others with --tags.")
    if part.candidates and (count := options.label_count) is not None:
        lengths = {n for n in lengths if n * count.size == np.prod(stored[part.candidates].shape)}
        if not lengths:
            raise InputError(f"{sizes} is not {count.size} labels. Correct --labels.")
    if len(lengths) == 1:
        return lengths.pop()
    if options.trained is not None:
        n_cells = sum(a * b for a, b in shapes[: len(part.features)])
        return next((n for n in lengths if n * options.trained.n_features == n_cells), shapes[0][0])
    few, many = sorted(lengths)
    if shapes[0][0] == many or rows_first:
        return shapes[0][0]
    raise InputError(
        f"{sizes} is either {many} rows with {few} labels or {few} rows with {many}. "
        f"Say which with --labels {few} or --labels {many}."
    )


def _finite(features: Matrix, where: str) -> Matrix:
    if cell := find_cell(features, lambda values: ~np.isfinite(values)):
        raise InputError(
            f"{where}: feature {cell[1] + 1} of row {cell[0] + 1} is {cell[2]}. "
            "Fill in or remove the values that are NaN or infinite."
        )
    return features


def _as_floats(X: Matrix, where: str) -> Matrix:
    """MATLAB stores whole doubles as small integers, in which arithmetic would overflow."""
    dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
    limits.check_memory(X.size * dtype.itemsize, where)
    return X.astype(dtype, copy=False)


def _join(parts: list[Matrix], what: str, where: str) -> Matrix:
    if len(widths := {part.shape[1] for part in parts}) > 1:
        raise InputError(
            f"{where}: the parts of its split have {' and '.join(map(str, sorted(widths)))} "
            f"{what}. Leave one part's variables out with --ignore."
        )
    joined = stack(parts)
    return joined if sparse.issparse(joined) else np.ascontiguousarray(joined)


def _tagging(parts: list[Split], by_row: Stored, n_rows: int, where: str) -> Tagging:
    if not parts[0].candidates:
        return Tagging(np.empty((n_rows, 0)), names=[])
    tags = _join([by_row[part.candidates] for part in parts], "tags", where)
    if not parts[0].truth:
        return Tagging(tags)
    truth = _join([by_row[part.truth] for part in parts], "true tags", where)
    if truth.shape != tags.shape:
        raise InputError(
            f"{where} has {tags.shape[1]} candidate labels and {truth.shape[1]} true ones. "
            "Choose matrices of the same labels with --tags and --truth."
        )
    return Tagging(tags, sparse.csr_array(truth) if sparse.issparse(tags) else dense(truth))


def _tag_names(stored: Stored, options: ReadOptions, n_tags: int, where: str) -> list[str] | None:
    names = listed_names(options) or _texts(stored, _NAMES, n_tags)
    if names and len(names) != n_tags:
        raise InputError(
            f"{options.label_path or '--labels'} has {len(names):,} names, and {where} has "
            f"{n_tags:,} tags. Give one name for each."
        )
    return names


def _texts(stored: Stored, pattern: str, length: int, or_numbers: bool = False) -> list[str] | None:
    """The list of this length whose name fits `pattern`."""
    for name, values in stored.items():
        if re.fullmatch(pattern, leaf(name)):
            if or_numbers and isinstance(values, np.ndarray) and 1 in values.shape:
                values = list(map(number_text, values.ravel()))
            if isinstance(values, list) and len(values) == length:
                return values
    return None


def _render(
    file: Container, old: Stored, is_turned: dict[str, bool], where: str, _: Matrix, kept: Matrix
) -> bytes:
    """Each part's kept tags, stored as its `old` candidates were."""
    rows, changes = sparse.csr_array(kept != 0), {}
    for name, like in old.items():
        n_rows, absent = like.shape[is_turned[name]], -1 if like.min() < 0 else 0
        values, rows = rows[:n_rows], rows[n_rows:]
        if absent or not sparse.issparse(like):
            values = np.where(values.toarray(), np.int8(1), np.int8(absent))
        values = (sparse.csr_array(values) if sparse.issparse(like) else values).astype(like.dtype)
        changes[name] = values.T if is_turned[name] else values
    with naming_damage(where, "a file of matrices"):
        return file.replace(changes)
