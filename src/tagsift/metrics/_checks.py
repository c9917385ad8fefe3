"""Checks of the metrics' arguments."""

from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift._labels import read_labels


def read_scores(scores: Any, truth: Matrix) -> Matrix:
    """Scores as a float array or CSR array of the shape of `truth`."""
    is_sparse = sparse.issparse(scores)
    scores = sparse.csr_array(scores, dtype=float) if is_sparse else np.asarray(scores, dtype=float)
    _check_shape(scores, truth, "The scores")
    if np.isnan(scores.data if is_sparse else scores).any():
        row, column = (index[0] for index in (scores != scores).nonzero())
        raise InputError(f"The scores hold NaN at row {row}, column {column} (from 0).")
    return scores


def read_labels_like(labels: Any, truth: Matrix, names: list[str] | None, what: str) -> Matrix:
    """Labels of the shape of `truth`, matched to its columns by name where both have names."""
    matrix, _ = read_labels(labels, what, names)
    _check_shape(matrix, truth, what)
    return matrix


def _check_shape(matrix: Matrix, truth: Matrix, what: str) -> None:
    if matrix.shape != truth.shape:
        raise InputError(f"{what} have shape {matrix.shape}, but the truth has {truth.shape}.")
