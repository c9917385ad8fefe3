"""Cross-fitting by a key for each row, which any chunk can repeat without knowing the others."""

from dataclasses import dataclass

import numpy as np

from tagsift._arrays import Array, Matrix

N_FOLDS = 5


@dataclass(frozen=True)
class Groups:
    """For some rows, the group of near-copies that each belongs to. Most rows are alone in it."""

    keys: Array  # arbitrary numbers that a group's rows share; the fold is the key's remainder
    weights: Array  # one over the size of the group

    @classmethod
    def of(cls, firsts: Array, weights: Array) -> "Groups":
        """Scramble the numbers of the groups' first rows, lest folds follow the rows' order."""
        keys = firsts.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        return cls(((keys ^ keys >> 29) >> 1).astype(np.int64), weights)

    @classmethod
    def alone(cls, n_rows: int) -> "Groups":
        return cls.of(np.arange(n_rows), np.ones(n_rows, np.float32))

    def __getitem__(self, rows: slice | Array) -> "Groups":
        return Groups(self.keys[rows], self.weights[rows])

    def copies_by_fold(self) -> list[Array]:
        """The rows that have near-copies, for each fold."""
        rows = np.flatnonzero(self.weights < 1)
        return [rows[self.keys[rows] % N_FOLDS == fold] for fold in range(N_FOLDS)]


def out_of_fold(
    inputs: Matrix, keys: Array, weights: Array, intercepts: Array | None = None
) -> Array:
    """Apply to each row the weights that were fitted without its fold."""
    outputs = np.empty((len(keys), weights.shape[2]), np.float32)
    for fold in range(N_FOLDS):
        rows = np.flatnonzero(keys % N_FOLDS == fold)
        outputs[rows] = inputs[rows] @ weights[fold]
    return outputs if intercepts is None else outputs + intercepts[keys % N_FOLDS]
