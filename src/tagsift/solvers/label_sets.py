"""From scores to sets of labels. Nothing here sees the truth."""

from dataclasses import dataclass

import numpy as np

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.solvers.least_squares import ridge
from tagsift.solvers.matrices import divide, squared_norm


def relative_to_best(confidence: Array) -> Array:
    """Divide each row of non-negative confidences by its largest."""
    return divide(confidence, confidence.max(axis=1, keepdims=True))


def near_the_best(scores: Array) -> Array:
    """The labels in the top tenth of the range of their row's scores."""
    above_least = scores - scores.min(axis=1, keepdims=True)
    return relative_to_best(above_least) > 0.9


def credible_candidates(confidence: Array, scores: Array, candidates: Array) -> Array:
    """Drop the least confident candidates: as many as score like non-candidates.

    A score below the midpoint of the two kinds' mean scores is like a non-candidate's. The count
    comes from the scores because a confidence that is fitted to the tags flatters them all.
    A row's most confident candidate always stays.
    """
    if candidates.all() or not candidates.any():
        return candidates
    midpoint = (scores[candidates].mean() + scores[~candidates].mean()) / 2
    share = (scores[candidates] < midpoint).mean()
    ranked = np.sort(confidence[candidates])
    cut = ranked[min(round(share * len(ranked)), len(ranked) - 1)]
    best = np.where(candidates, confidence, -np.inf).max(axis=1, keepdims=True)
    return candidates & (confidence >= np.minimum(cut, best))


@storable("set_threshold")
@dataclass(frozen=True)
class SetThreshold:
    """Predicts the labels that score above a linear function of the row's scores.

    If every training row had a label, a new row gets at least its best one.
    """

    weights: Array
    intercept: float
    never_empty: bool

    def __call__(self, scores: Array) -> Array:
        chosen = scores > (scores @ self.weights + self.intercept)[:, None]
        chosen[np.arange(len(scores)), scores.argmax(axis=1)] |= self.never_empty
        return chosen


def fit_set_threshold(scores: Array, labels: Array) -> SetThreshold:
    """Regress each row's best cut against its boolean `labels` on the row's scores."""
    cuts = best_cuts(scores, labels)
    centre = scores.mean(axis=0)
    centred = scores - centre
    # Low-rank scores make the regression singular; a slight ridge keeps it steady.
    penalty = 1e-3 * squared_norm(centred) / scores.shape[1] + 1e-12
    weights = ridge(centred, cuts - cuts.mean(), penalty)
    return SetThreshold(
        weights, float(cuts.mean() - centre @ weights), bool(labels.any(axis=1).all())
    )


def best_cuts(scores: Array, labels: Array) -> Array:
    """For each row, the score above which the labels differ least from `labels`.

    The set above the cut is empty only for a row that has no label.
    """
    order = np.argsort(-scores, axis=1, kind="stable")
    ranked = np.take_along_axis(scores, order, axis=1)
    gains = np.where(np.take_along_axis(labels, order, axis=1), 1, -1).cumsum(axis=1)
    size = (gains.argmax(axis=1) + 1) * labels.any(axis=1)
    # A cut that keeps every label, or none, lies a typical gap beyond the scores.
    gap = max(np.ptp(scores) / scores.shape[1], 1e-3)
    ranked = np.column_stack([ranked[:, 0] + gap, ranked, ranked[:, -1] - gap])
    rows = np.arange(len(scores))
    return (ranked[rows, size] + ranked[rows, size + 1]) / 2
