"""Cross-fitting by a key for each row, which any chunk can repeat without knowing the others."""

import numpy as np

from tagsift._arrays import Array, Matrix

N_FOLDS = 5


def fold_keys(points: Matrix) -> Array:
    """Arbitrary keys that are equal for equal rows, so that no copy vouches from another fold."""
    direction = np.random.default_rng(0).normal(size=points.shape[1])
    return np.floor(100 * (points @ direction)).astype(int)


def out_of_fold(
    inputs: Matrix, keys: Array, weights: Array, intercepts: Array | None = None
) -> Array:
    """Apply to each row the weights that were fitted without its fold."""
    outputs = np.empty((len(keys), weights.shape[2]), np.float32)
    for fold in range(N_FOLDS):
        rows = np.flatnonzero(keys % N_FOLDS == fold)
        outputs[rows] = inputs[rows] @ weights[fold]
    return outputs if intercepts is None else outputs + intercepts[keys % N_FOLDS]
