"""Checks of Dask arrays, and predictions for them. Dask is imported only once one is given."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar

import numpy as np

from tagsift._arrays import Array, Matrix, MatrixLike
from tagsift._errors import InputError
from tagsift._labels import Labels, read_labels
from tagsift._parts import Parts
from tagsift.metrics import average_precision

if TYPE_CHECKING:
    import dask.array as da

Given = TypeVar("Given")


def is_dask(array: object) -> TypeGuard["da.Array"]:
    """Other Dask collections are refused, since NumPy would quietly bring all their rows here."""
    if not hasattr(array, "__dask_graph__"):
        return False
    if not hasattr(array, "numblocks"):
        raise InputError(
            f"A Dask {type(array).__name__} is not an array. Pass its .to_dask_array()."
        )
    return True


def brought_here(array: Given) -> Given | Matrix:
    """The labels of features that are in memory fit there too."""
    if not is_dask(array):
        return array
    from tagsift._blocks import in_memory

    return in_memory(array)


def aligned(
    X: "da.Array", y: Any, *evidence: MatrixLike | None, names: list[str] | None = None
) -> tuple[Any, ...]:
    """The tags' names if `y` has them, then the same arrays with known and equal lengths."""
    from tagsift._blocks import with_known_shape

    if not is_dask(y):
        y, names = read_labels(y, "The labels", names)
    if X.ndim != 2 or y.ndim != 2 or 0 in (X.shape[1], y.shape[1]):
        raise InputError(f"X and its labels must be matrices, not {X.shape} and {y.shape}.")
    arrays = [with_known_shape(a) if is_dask(a) else a for a in (X, y, *evidence)]
    lengths = [(*np.shape(array), 0)[0] for array in arrays if array is not None]
    if len(set(lengths)) > 1 or not lengths[0]:
        raise InputError(f"X and its labels must have the same rows, but have {lengths}.")
    return names, *arrays


def in_parts(
    X: Matrix, y: Matrix, *others: MatrixLike | None
) -> tuple[list[int], list[Parts[Any]]]:
    """The lengths of the blocks of `X`, and each array cut likewise. The `others` may be None."""
    if not is_dask(X):
        return [X.shape[0]], [Parts([brought_here(array)]) for array in (X, y, *others)]
    from tagsift._blocks import DaskParts, row_blocks

    arrays = aligned(X, y, *others)[1:]
    lengths = list(filter(None, arrays[0].chunks[0]))
    blocks = (
        [None] * len(lengths) if each is None else row_blocks(each, lengths) for each in arrays
    )
    return lengths, list(map(DaskParts, blocks))


def map_rows(
    work: Callable[[Matrix], Array], X: "da.Array", n_features: int, like: Matrix
) -> "da.Array":
    """A Dask array of `work` on each block of rows, with the columns and the type of `like`."""
    from tagsift._blocks import whole_rows, with_known_shape

    if X.ndim == 2 and np.isnan(X.shape[1]):
        X = with_known_shape(X)
    if X.ndim != 2 or X.shape[1] != n_features:
        raise InputError(f"X has shape {X.shape}, but the model expects {n_features} features.")
    chunks = (X.chunks[0], like.shape[1:])
    return whole_rows(X).map_blocks(partial(_on_block, work), chunks=chunks, meta=like[:0, :0])


def blockwise_precision(
    predict: Callable[["da.Array"], Matrix], X: "da.Array", y: Labels, names: list[str]
) -> float:
    """The average precision of `predict` on Dask's rows, of which only sums come here."""
    from tagsift._blocks import results, row_blocks, tasks

    _, X, y = aligned(X, y, names=names)
    lengths = list(filter(None, X.chunks[0]))
    sums = tasks(_precision_sum, row_blocks(y, lengths), row_blocks(predict(X), lengths))
    total, n_rows = np.sum(list(results(sums, "Scoring")), axis=0)
    return float(total / n_rows) if n_rows else float("nan")


def _on_block(work: Callable[[Matrix], Array], block: Matrix, block_id: tuple[int, ...]) -> Array:
    try:
        return work(block)
    except InputError as error:
        raise InputError(f"In block {block_id[0]} of the rows (from 0): {error}") from None


def _precision_sum(truth: Matrix, scores: Array) -> Array:
    """The measure leaves out rows with no true tag, or with every tag."""
    truth, _ = read_labels(truth, "The true labels")
    n_true = truth.sum(axis=1)
    n_rows = ((n_true > 0) & (n_true < truth.shape[1])).sum()
    return np.array([np.nan_to_num(average_precision(truth, scores)) * n_rows, n_rows])
