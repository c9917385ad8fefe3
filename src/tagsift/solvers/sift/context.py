"""What a row's other tags say about a tag, beyond what its features say."""

import numpy as np

from tagsift._arrays import Array
from tagsift.solvers.sift.folds import N_FOLDS

_PENALTY = 64.0  # times the residuals' total variance


def fit_context(residuals: Array, index: Array) -> Array:
    """For each fold, weights (n_labels, n_labels) that predict a tag's residual from the others'.

    The weights ignore how many tags a row has. Otherwise, where every row has the same number of
    candidates, the others would give the tag away, true or not.
    """
    variance = residuals.var(axis=0, dtype=float) + 1e-9
    parts = (residuals[index % N_FOLDS == fold] for fold in range(N_FOLDS))
    grams = [(part.T @ part).astype(float) for part in parts]
    total, penalty = sum(grams), _PENALTY * variance.sum()
    weights = [_regress_each_on_the_rest(total - gram, penalty, variance) for gram in grams]
    return np.array(weights, np.float32)


def _regress_each_on_the_rest(gram: Array, penalty: float, blind_to: Array) -> Array:
    """Column j is ridge of j on the rest, under ``blind_to @ column == 0``, from one inverse."""
    if len(gram) < 3:
        return np.zeros_like(gram)
    inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
    scaled = inverse / np.diag(inverse)
    free = np.eye(len(gram)) - scaled
    # Column j is the inverse of the matrix without j, applied to `blind_to`.
    pull = inverse @ blind_to
    correction = pull[:, None] - scaled * pull
    return free - correction * (blind_to @ free) / np.maximum(blind_to @ correction, 1e-300)
