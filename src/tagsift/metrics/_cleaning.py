"""How well true candidates were told from false ones. Only candidates count."""

from numbers import Integral

import numpy as np
from sklearn.metrics import roc_auc_score

from tagsift._arrays import Array, Matrix, MatrixLike, dense
from tagsift._errors import InputError
from tagsift._labels import Labels, read_labels
from tagsift.metrics._checks import read_labels_like, read_scores


def cleaning_scores(truth: Labels, candidates: Labels, kept: Labels) -> dict[str, float]:
    """Precision, recall and F1 of the kept tags and of the dropped tags.

    Returns
    -------
    dict
        ``kept_precision``, ``kept_recall``, ``kept_f1``, the same three for ``dropped``, and
        ``verdict_f1``, the mean of the two F1. A ratio with nothing to count is 0.

    Examples
    --------
    >>> cleaning_scores([[1, 0, 0]], [[1, 1, 1]], [[1, 1, 0]])["dropped_recall"]
    0.5
    """
    given, names = read_labels(candidates, "The candidates")
    is_true = _labels_at(given, names, truth, "The true labels")
    is_kept = _labels_at(given, names, kept, "The kept labels")
    scores = {}
    for side, wanted, chosen in [("kept", is_true, is_kept), ("dropped", ~is_true, ~is_kept)]:
        hits, n_wanted, n_chosen = (int(mask.sum()) for mask in (wanted & chosen, wanted, chosen))
        scores[f"{side}_precision"] = hits / max(n_chosen, 1)
        scores[f"{side}_recall"] = hits / max(n_wanted, 1)
        scores[f"{side}_f1"] = 2 * hits / max(n_wanted + n_chosen, 1)
    scores["verdict_f1"] = (scores["kept_f1"] + scores["dropped_f1"]) / 2
    return scores


def confidence_auc(truth: Labels, candidates: Labels, confidence: MatrixLike) -> float:
    """The chance that a true candidate has a higher confidence than a false one."""
    is_true, values = _confidences(truth, candidates, confidence)
    if is_true.all() or not is_true.any():
        return float("nan")
    return float(roc_auc_score(is_true, values))


def calibration_error(
    truth: Labels, candidates: Labels, confidence: MatrixLike, *, bins: int = 10
) -> float:
    """The gap between confidence and the share of true tags, over bins weighted by their size.

    Parameters
    ----------
    bins : int, default=10
        Bins of equal width between 0 and 1.
    """
    if not isinstance(bins, Integral) or bins < 1:
        raise InputError(f"bins must be a whole number of at least 1, not {bins!r}.")
    is_true, values = _confidences(truth, candidates, confidence)
    if not is_true.size:
        return float("nan")
    bin_of = np.clip(values * bins, 0, bins - 1).astype(int)
    return float(np.abs(np.bincount(bin_of, weights=values - is_true)).sum() / is_true.size)


def _confidences(truth: Labels, candidates: Labels, confidence: MatrixLike) -> tuple[Array, Array]:
    given, names = read_labels(candidates, "The candidates")
    is_true = _labels_at(given, names, truth, "The true labels")
    return is_true, dense(read_scores(confidence, given, names)[given.nonzero()])


def _labels_at(candidates: Matrix, names: list[str] | None, labels: Labels, what: str) -> Array:
    return dense(read_labels_like(labels, candidates, names, what)[candidates.nonzero()])
