"""Checks of the metrics' arguments, whose tags are matched by name wherever both have names."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix, MatrixLike
from tagsift._errors import InputError
from tagsift._labels import Frame, Labels, are_named, in_order, names_in, read_labels


def read_truth(truth: Labels, beside: Labels) -> tuple[Matrix, list[str] | None]:
    """The true labels, with a column too for each tag that only the predictions `beside` name."""
    truth = as_collection(truth)
    own, others = _given_names(truth), _given_names(beside)
    names = None if own is None or others is None else list(dict.fromkeys(own + others))
    return read_labels(truth, "The true labels", names)


def as_collection(labels: Labels) -> Labels:
    """Lists of tags are read twice, which a generator does not allow."""
    return list(labels) if isinstance(labels, Iterator) else labels


def read_scores(scores: MatrixLike, truth: Matrix, names: list[str] | None) -> Matrix:
    """Scores as a float array or CSR array of the shape of `truth`."""
    as_matrix = sparse.csr_array if sparse.issparse(scores) else np.asarray
    values = as_matrix(in_order(scores, names, "The scores"), dtype=float)
    _check_shape(values, truth, "The scores")
    if np.isnan(values if isinstance(values, np.ndarray) else values.data).any():
        row, column = (index[0] for index in (values != values).nonzero())
        raise InputError(f"The scores hold NaN at row {row}, column {column} (from 0).")
    return values


def read_labels_like(labels: Labels, truth: Matrix, names: list[str] | None, what: str) -> Matrix:
    """Labels of the shape of `truth`."""
    matrix, _ = read_labels(labels, what, names)
    _check_shape(matrix, truth, what)
    return matrix


def _given_names(labels: Labels) -> list[str] | None:
    names = names_in(labels)
    return None if isinstance(labels, Frame) and not are_named(names) else names


def _check_shape(matrix: Matrix, truth: Matrix, what: str) -> None:
    if matrix.shape != truth.shape:
        raise InputError(f"{what} have shape {matrix.shape}, but the truth has {truth.shape}.")
