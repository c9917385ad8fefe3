"""The multi-label metrics (Zhang and Zhou, 2014)."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score
from sklearn.utils import gen_batches

from tagsift._arrays import Array, MatrixLike, dense
from tagsift._labels import Labels
from tagsift.metrics._checks import as_collection, read_labels_like, read_scores, read_truth

_ENTRIES_AT_ONCE = 1_000_000


def hamming_loss(truth: Labels, predicted: Labels) -> float:
    """The share of (row, label) pairs that are predicted wrongly. Lower is better."""
    hits, misses, n_rows = _hits_and_misses(truth, predicted)
    return float(misses.sum() / (n_rows * len(hits)))


def micro_f1(truth: Labels, predicted: Labels) -> float:
    """The F1 of all predicted tags, pooled over the labels. Higher is better.

    Examples
    --------
    >>> micro_f1([[1, 0], [1, 1]], [[1, 0], [1, 0]])
    0.8
    """
    hits, misses, _ = _hits_and_misses(truth, predicted)
    return float(_f1(hits.sum(), misses.sum()))


def macro_f1(truth: Labels, predicted: Labels) -> float:
    """The mean of each label's F1. Higher is better.

    As in scikit-learn, a label that is neither true nor predicted in any row scores 0.
    """
    hits, misses, _ = _hits_and_misses(truth, predicted)
    return float(_f1(hits, misses).mean())


def mean_average_precision(truth: Labels, scores: MatrixLike) -> float:
    """The average precision with which a label ranks the rows, averaged. Higher is better.

    Labels that are true in no row are left out. Tied scores share one threshold, as in
    scikit-learn. `average_precision` is the other way round: it ranks the labels of each row.
    """
    is_true, names = read_truth(truth, scores)
    values, by_label = read_scores(scores, is_true, names), sparse.csc_array(is_true)
    # scikit-learn refuses infinite scores, such as the logarithm of a probability of 0.
    precisions = [
        average_precision_score(
            dense(by_label[:, [label]]).ravel(), rankdata(dense(values[:, [label]]))
        )
        for label in np.flatnonzero(by_label.sum(axis=0))
    ]
    return float(np.mean(precisions)) if precisions else float("nan")


def one_error(truth: Labels, scores: MatrixLike) -> float:
    """The share of rows whose top-ranked label is false. Lower is better."""
    return _mean_over_rows(truth, scores, lambda rank: 1 - rank.chance_true[:, 0])


def coverage(truth: Labels, scores: MatrixLike) -> float:
    """The rank of the last true label, less one, as a share of the labels. Lower is better."""

    def of_rows(rank: _Ranking) -> Array:
        # The last of t true labels among g tied ones falls at t (g + 1) / (t + 1) on average.
        last = rank.above + rank.true_tied * (rank.tied + 1) / (rank.true_tied + 1)
        return (np.where(rank.true_tied > 0, last, 0).max(axis=1) - 1) / rank.n_labels

    return _mean_over_rows(truth, scores, of_rows)


def ranking_loss(truth: Labels, scores: MatrixLike) -> float:
    """The share of (true, false) label pairs that are in the wrong order. Lower is better."""

    def of_rows(rank: _Ranking) -> Array:
        false_ahead = rank.above - rank.true_above + (rank.tied - rank.true_tied) / 2
        pairs = rank.n_true * (rank.n_labels - rank.n_true)
        return (rank.chance_true * false_ahead).sum(axis=1) / pairs

    return _mean_over_rows(truth, scores, of_rows)


def average_precision(truth: Labels, scores: MatrixLike) -> float:
    """The precision at each true label's rank, averaged in each row. Higher is better.

    Examples
    --------
    >>> average_precision([[1, 0, 1, 0]], [[0.9, 0.8, 0.1, 0.7]])
    0.75
    """

    def of_rows(rank: _Ranking) -> Array:
        position = np.arange(rank.n_labels)
        others_true = (rank.true_tied - 1) / np.maximum(rank.tied - 1, 1)
        true_so_far = rank.true_above + 1 + (position - rank.above) * others_true
        return (rank.chance_true * true_so_far / (position + 1)).sum(axis=1) / rank.n_true

    return _mean_over_rows(truth, scores, of_rows)


def _hits_and_misses(truth: Labels, predicted: Labels) -> tuple[Array, Array, int]:
    """For each label, its true positives and its errors of both kinds; and the number of rows."""
    predicted = as_collection(predicted)
    is_true, names = read_truth(truth, predicted)
    is_predicted = read_labels_like(predicted, is_true, names, "The predicted labels")
    true, found = sparse.csr_array(is_true), sparse.csr_array(is_predicted)
    return (true * found).sum(axis=0), (true != found).sum(axis=0), true.shape[0]


def _f1(hits: Array, misses: Array) -> Array:
    return 2 * hits / np.maximum(2 * hits + misses, 1)


class _Ranking:
    """For each position in each row's ranking: how many labels are above its tie, and in it."""

    def __init__(self, truth: Array, scores: Array) -> None:
        self.n_labels = truth.shape[1]
        self.n_true = truth.sum(axis=1)
        order = np.argsort(-scores, axis=1)
        ranked = np.take_along_axis(scores, order, axis=1)
        true_before = np.pad(np.take_along_axis(truth, order, axis=1).cumsum(1), [(0, 0), (1, 0)])

        self.above = rankdata(-ranked, "min", axis=1).astype(int) - 1
        end = rankdata(-ranked, "max", axis=1).astype(int)
        self.tied = end - self.above
        self.true_above = np.take_along_axis(true_before, self.above, axis=1)
        self.true_tied = np.take_along_axis(true_before, end, axis=1) - self.true_above
        self.chance_true = self.true_tied / self.tied


def _mean_over_rows(
    truth: Labels, scores: MatrixLike, of_rows: Callable[[_Ranking], Array]
) -> float:
    is_true, names = read_truth(truth, scores)
    values = read_scores(scores, is_true, names)
    n_labels = is_true.shape[1]
    n_true = is_true.sum(axis=1)
    rows = np.flatnonzero((n_true > 0) & (n_true < n_labels))
    if not rows.size:
        return float("nan")
    batches = (rows[batch] for batch in gen_batches(rows.size, _ENTRIES_AT_ONCE // n_labels + 1))
    parts = [of_rows(_Ranking(dense(is_true[batch]), dense(values[batch]))) for batch in batches]
    return float(np.concatenate(parts).mean())
