"""What a row's other tags say about a tag, beyond what its features say."""

import numpy as np

from tagsift._arrays import Array
from tagsift.solvers.sift.folds import N_FOLDS

_PENALTY = 64.0  # times the residuals' total variance
_FAIRLY_EXPLAINED, WELL_EXPLAINED = 0.35, (0.65, 0.8)
NEARLY_ALWAYS = 0.85


def fit_context(
    residuals: Array, tags: Array, keys: Array, explained: float, is_noisy: bool
) -> Array:
    """For each fold, weights (n_labels, n_labels) that predict a tag's residual from the others'.

    The weights ignore how many tags a row has. Otherwise, where every row has the same number of
    candidates, the others would give the tag away, true or not.

    `explained` is the share of the true tags' variance that the features explain. The higher it
    is, the more of the residuals is noise, and wrong tags that come together would vouch for each
    other. So where the tags are plainly noisy, the context first loses those that bring each other.
    Then it fades out.
    """
    variance = residuals.var(axis=0, dtype=float) + 1e-9
    parts = (residuals[keys % N_FOLDS == fold] for fold in range(N_FOLDS))
    grams = [(part.T @ part).astype(float) for part in parts]
    total, penalty = sum(grams), _PENALTY * variance.sum()
    weights = np.array(
        [_regress_each_on_the_rest(total - gram, penalty, variance) for gram in grams]
    )
    if is_noisy and explained > _FAIRLY_EXPLAINED:
        allowed = ~_bring_each_other(tags)
        weights *= allowed
        weights -= allowed * (variance @ weights / np.maximum(variance @ allowed, 1e-9))[:, None]
    return (np.interp(explained, WELL_EXPLAINED, [1, 0]) * weights).astype(np.float32)


def _bring_each_other(tags: Array) -> Array:
    """(n_labels, n_labels): whether either nearly always has the other, as a leaf its parent."""
    together = tags.T @ tags
    uses = np.diag(together)[:, None]
    by_chance = uses * uses.T / len(tags)
    brings = together - by_chance >= NEARLY_ALWAYS * (uses - by_chance)
    return brings | brings.T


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
