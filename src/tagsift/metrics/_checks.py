"""Checks of the metrics' arguments, whose tags are matched by name wherever both have names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift._labels import are_named, in_order, names_in, read_labels


def read_truth(truth: Any, beside: Any) -> tuple[Matrix, list[str] | None]:
    """The true labels, with a column too for each tag that only the predictions `beside` name."""
    truth = as_collection(truth)
    own, others = _given_names(truth), _given_names(beside)
    names = None if own is None or others is None else list(dict.fromkeys(own + others))
    return read_labels(truth, "The true labels", names)


def as_collection(labels: Any) -> Any:
    """Lists of tags are read twice, which a generator does not allow."""
    return list(labels) if isinstance(labels, Iterator) else labels


def read_scores(scores: Any, truth: Matrix, names: list[str] | None) -> Matrix:
    """Scores as a float array or CSR array of the shape of `truth`."""
    scores, is_sparse = in_order(scores, names, "The scores"), sparse.issparse(scores)
    scores = sparse.csr_array(scores, dtype=float) if is_sparse else np.asarray(scores, dtype=float)
    _check_shape(scores, truth, "The scores")
    if np.isnan(scores.data if is_sparse else scores).any():
        row, column = (index[0] for index in (scores != scores).nonzero())
        raise InputError(f"The scores hold NaN at row {row}, column {column} (from 0).")
    return scores


def read_labels_like(labels: Any, truth: Matrix, names: list[str] | None, what: str) -> Matrix:
    """Labels of the shape of `truth`."""
    matrix, _ = read_labels(labels, what, names)
    _check_shape(matrix, truth, what)
    return matrix


def _given_names(labels: Any) -> list[str] | None:
    names = names_in(labels)
    return None if hasattr(labels, "columns") and not are_named(names) else names


def _check_shape(matrix: Matrix, truth: Matrix, what: str) -> None:
    if matrix.shape != truth.shape:
        raise InputError(f"{what} have shape {matrix.shape}, but the truth has {truth.shape}.")
