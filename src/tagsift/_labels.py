"""Labels in any accepted spelling become one boolean matrix."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Protocol, TypeAlias, TypeGuard, runtime_checkable

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, MatrixLike, is_sparse
from tagsift._errors import InputError

_ACCEPTED = "an (n, q) matrix of 0/1, booleans or -1/+1, or one list of tag names a row"

TagLists: TypeAlias = Iterable[Iterable[str]]
Labels: TypeAlias = MatrixLike | TagLists


@runtime_checkable
class Frame(Protocol):
    """A DataFrame, of pandas or of Polars."""

    @property
    def columns(self) -> Sequence[Hashable]: ...

    def __getitem__(self, columns: list[Hashable], /) -> MatrixLike: ...


def read_labels(
    labels: Labels, what: str = "The labels", names: Sequence[str] | None = None
) -> tuple[Matrix, list[str] | None]:
    """Return a boolean (n, q) matrix, CSR if `labels` is sparse, and the tags' names if given.

    With `names`, labels that carry names are matched to those columns; other tags are left out.
    """
    if is_sparse(labels):
        return _from_sparse(labels, what), None
    if isinstance(labels, Iterator):
        labels = list(labels)
    if _holds_tag_lists(labels) and (names or names_in(labels)):
        return _from_tag_lists(labels, names, what)
    labels = in_order(labels, names, what)
    return _from_dense(labels, what), names_in(labels)


def names_in(labels: Labels) -> list[str] | None:
    """The columns of a DataFrame, or the sorted tags of lists of names."""
    if isinstance(labels, Frame):
        return [str(column) for column in labels.columns]
    if _holds_tag_lists(labels):
        return sorted({str(tag) for row in labels for tag in row})
    return None


def are_named(names: Sequence[str] | None) -> bool:
    """Columns that are merely numbered from 0 have places, not names."""
    return names is not None and list(names) != [str(place) for place in range(len(names))]


def in_order(values: Labels, names: Sequence[str] | None, what: str) -> Labels:
    """A DataFrame's columns for the tags `names`, in that order. Anything else is left as it is."""
    if not isinstance(values, Frame):
        return values
    columns = names_in(values) or []
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{what} have two columns named {repeated[0]!r}. Rename or merge them.")
    if names is None or columns == list(names):
        return values
    place = {name: index for index, name in enumerate(columns)}
    missing = [name for name in names if name not in place]
    if missing and are_named(names) and are_named(columns):
        raise InputError(f"{what} have no column for the tag {missing[0]!r}. Add one.")
    return values if missing else values[[values.columns[place[name]] for name in names]]


def to_tag_lists(matrix: Matrix, names: Sequence[str]) -> list[list[str]]:
    """The names of each row's tags."""
    rows = sparse.csr_array(matrix != 0)
    return [[names[tag] for tag in tags] for tags in np.split(rows.indices, rows.indptr[1:-1])]


def _holds_tag_lists(labels: object) -> TypeGuard[TagLists]:
    if isinstance(labels, Frame) or sparse.issparse(labels) or not isinstance(labels, Iterable):
        return False
    if isinstance(labels, np.ndarray) and labels.dtype != object:
        return False
    if not all(isinstance(row, list | tuple | set | frozenset | np.ndarray) for row in labels):
        return False
    return all(isinstance(tag, str) for row in labels for tag in row)


def _from_tag_lists(
    rows: Iterable[Iterable[str]], names: Sequence[str] | None, what: str
) -> tuple[Array, list[str]]:
    tag_sets = [{str(tag) for tag in row} for row in rows]
    used = set().union(*tag_sets)
    names = sorted(used) if names is None else list(names)
    if used and used.isdisjoint(names) and not are_named(names):
        raise InputError(
            f"{what} name their tags, such as {min(used)!r}, but the columns that they must match "
            "have no names. Give a 0/1 matrix."
        )
    column = {name: index for index, name in enumerate(names)}
    matrix = np.zeros((len(tag_sets), len(names)), dtype=bool)
    for row, tags in enumerate(tag_sets):
        matrix[row, [column[tag] for tag in tags if tag in column]] = True
    return matrix, names


def _from_dense(labels: Labels, what: str) -> Array:
    try:
        values = np.asarray(labels)
        if values.dtype.kind not in "biuf":
            values = values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Unknown label type: {what} must be {_ACCEPTED}.") from error
    if values.ndim != 2 or values.shape[1] == 0:
        raise InputError(f"Unknown label type: {what} must be {_ACCEPTED}, not {values.shape}.")
    wrong = _misfits(values)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise _bad_value(what, values[row, column], row, column)
    return values > 0


def _from_sparse(labels: sparse.csr_array, what: str) -> sparse.csr_array:
    if labels.ndim != 2:
        raise InputError(f"{what} must be {_ACCEPTED}, not of shape {labels.shape}.")
    entries = sparse.csr_array(labels, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    wrong = _misfits(entries.data)
    if entries.nnz < entries.shape[0] * entries.shape[1]:
        wrong |= entries.data == -1
    if wrong.any():
        first = wrong.argmax()
        raise _bad_value(
            what, entries.data[first], entries.tocoo().row[first], entries.indices[first]
        )
    return entries > 0


def _misfits(values: Array) -> Array:
    """A mix of -1, 0 and +1 is refused: there, one of -1 and 0 usually means "unknown"."""
    absent = 0 if (values == 0).any() else -1
    return (values != 1) & (values != absent)


def _bad_value(what: str, value: float, row: int, column: int) -> InputError:
    return InputError(
        f"Unknown label type: {what} hold {value:g} at row {row}, column {column} (from 0); "
        "they must be all 0/1, all booleans or all -1/+1."
    )
