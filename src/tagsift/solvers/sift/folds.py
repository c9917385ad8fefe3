"""Cross-fitting by row number, which any chunk can repeat without knowing the others."""

import numpy as np

from tagsift._arrays import Array, Matrix

N_FOLDS = 5


def out_of_fold(
    inputs: Matrix, index: Array, weights: Array, intercepts: Array | None = None
) -> Array:
    """Apply to each row the weights that were fitted without its fold."""
    outputs = np.empty((len(index), weights.shape[2]), np.float32)
    for fold in range(N_FOLDS):
        rows = np.flatnonzero(index % N_FOLDS == fold)
        outputs[rows] = inputs[rows] @ weights[fold]
    return outputs if intercepts is None else outputs + intercepts[index % N_FOLDS]
