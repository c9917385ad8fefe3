"""Sift's predictions for a block of rows, a batch at a time."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.utils import check_array

from tagsift._arrays import (
    Array,
    Matrix,
    MatrixLike,
    dense,
    entries_where,
    has_no_entries,
    stack,
    stored_entries,
)
from tagsift._errors import InputError
from tagsift._memory import machine_memory
from tagsift.judge import Tree
from tagsift.methods.base import check_finite
from tagsift.solvers.sift.chunks import in_threads, row_batches
from tagsift.solvers.sift.predictor import Predictor

_MOST_PREDICTED = 50  # of the tail's tags, on one row

Step = Callable[[Predictor, Matrix], Matrix]


def predict_block(
    predictor: Predictor, step: Step, like: Matrix, X: MatrixLike, n_jobs: int | None = None
) -> Matrix:
    """The results of `step` for all of `X`, in the container and the type of `like`."""
    X = checked_features(X)
    shape, is_sparse = (X.shape[0], like.shape[1]), sparse.issparse(like)
    batches = row_batches(X, 1 if is_sparse else shape[1]) if shape[0] else []
    parts = in_threads(lambda rows: step(predictor, X[rows]), batches, n_jobs)
    if is_sparse:
        return stack([like, *parts]).astype(like.dtype)
    if (needed := like.itemsize * shape[0] * shape[1]) > machine_memory():
        raise InputError(
            f"An array of {shape[0]:,} rows by {shape[1]:,} tags needs {needed / 1e9:,.0f} GB, "
            "more than this machine has. Use predict_top_k or predict_tags, or fewer rows."
        )
    result = np.empty(shape, like.dtype)
    for rows, part in zip(batches, parts, strict=True):
        result[rows] = dense(part)
    return result


def checked_features(X: MatrixLike) -> Matrix:
    try:
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=0)
    except ValueError as error:
        raise InputError(f"X must hold numbers: {error}") from None
    check_finite(X)
    return sparse.csr_array(X) if sparse.issparse(X) else X


def log_odds(predictor: Predictor, X: Matrix) -> Array:
    return predictor(X)


def probabilities(predictor: Predictor, X: Matrix) -> Array:
    return expit(predictor(X))


def marks(step: Step, predictor: Predictor, X: Matrix) -> Matrix:
    """True wherever one of the steps below gives a probability."""
    return stored_entries(sparse.csr_array(step(predictor, X)))


def settled(
    step: Step, tree: Tree | None, most: int | None, predictor: Predictor, X: Matrix
) -> Matrix:
    """The tags that `step` chooses, in line with their parents, and none on an empty row."""
    chosen = sparse.csr_array(step(predictor, X))
    chosen = entries_where(chosen, np.repeat(~has_no_entries(X), np.diff(chosen.indptr)))
    return chosen if tree is None else tree.respected(chosen, most)


def above(thresholds: Array, predictor: Predictor, X: Matrix) -> Matrix:
    """A threshold may be low, so every tag is scored."""
    parts = []
    for rows in row_batches(X, predictor.n_tags):
        scores = predictor(X[rows])
        tags = np.broadcast_to(np.arange(predictor.n_tags), scores.shape)
        parts.append(_chosen(tags, scores, scores >= thresholds, predictor.n_tags))
    return stack(parts)


def likely(threshold: float, always_tagged: bool, predictor: Predictor, X: Matrix) -> Matrix:
    tags, scores = predictor.shortlist(X, _MOST_PREDICTED)
    is_chosen = scores > logit(threshold)
    if always_tagged:
        is_chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
    return _chosen(tags, scores, is_chosen, predictor.n_tags)


def top_k(k: int, predictor: Predictor, X: Matrix) -> Matrix:
    tags, scores = predictor.shortlist(X, k)
    best = np.argpartition(-scores, min(k, tags.shape[1]) - 1, axis=1)[:, :k]
    tags, scores = (np.take_along_axis(part, best, axis=1) for part in (tags, scores))
    return _chosen(tags, scores, scores > -np.inf, predictor.n_tags)


def _chosen(tags: Array, scores: Array, is_chosen: Array, n_tags: int) -> Matrix:
    cells = np.nonzero(is_chosen)[0], tags[is_chosen]
    return sparse.csr_array((expit(scores[is_chosen]), cells), (len(tags), n_tags))
