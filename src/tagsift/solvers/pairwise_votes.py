"""Ranking labels by a vote of pairwise classifiers, as PARTICLE and CLR do."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.solvers.learners import Classifiers, Learner

_CHUNK_ENTRIES = 2**20


@storable("pairwise_votes")
@dataclass(frozen=True)
class PairwiseVotes:
    """Classifier p gives ``weight[p]`` to ``first[p]`` if it says yes, else to ``second[p]``.

    Pairs are sorted by their first label. `fixed` holds each label's votes from pairs that need
    no classifier. The virtual label, if there is one, comes last.
    """

    classifiers: Classifiers
    first: Array
    second: Array
    weight: Array
    fixed: Array

    def __call__(self, X: Matrix) -> Array:
        """The votes that each label gets on each row, shape (n_rows, n_labels)."""
        votes = np.repeat(self.fixed[:, None], X.shape[0], axis=1)
        starts = np.searchsorted(self.first, np.arange(len(votes) + 1))
        for rows in gen_batches(X.shape[0], _CHUNK_ENTRIES // len(votes)):
            chunk = X[rows]
            for label in np.unique(self.first):
                pairs = slice(starts[label], starts[label + 1])
                wins = (self.classifiers.margins(chunk, pairs) > 0).T
                votes[label, rows] += self.weight[pairs] @ wins
                votes[self.second[pairs], rows] += self.weight[pairs, None] * ~wins
        # Equal votes must tie, in whatever order they were added up.
        return np.ascontiguousarray(votes.T).round(9)


def with_virtual_label(labels: Array) -> Array:
    """Add a label that every row has.

    Added to both `high` and `low`, it ranks under the high labels and over the low ones.
    """
    return np.column_stack([labels, np.ones(len(labels), dtype=bool)])


def fit_pairs(
    learner: Learner, X: Matrix, high: Array, low: Array, *, weighted: bool
) -> PairwiseVotes:
    """Learn, for each pair of labels, from the rows in which one is `high` and the other `low`.

    A `weighted` vote counts as much as its classifier's accuracy on those rows. A pair that all
    its rows order alike always votes that way, and one without rows does not vote.
    """
    beats = high.T.astype(np.float32) @ low.astype(np.float32) > 0
    first, second = np.nonzero(np.triu(beats & beats.T, k=1))
    fixed = (beats & ~beats.T).sum(axis=1, dtype=float)
    high, low = (np.ascontiguousarray(side.T, dtype=np.int8) for side in (high, low))

    def signs_of(pairs: slice) -> Array:
        u, z = first[pairs], second[pairs]
        return (high[u] & low[z]) - (low[u] & high[z])  # PARTICLE's Eqs. 8 and 9

    classifiers, accuracy = learner.fit(X, signs_of, len(first), "Fitting pairs of tags")
    weight = accuracy if weighted else np.ones(len(first))
    return PairwiseVotes(classifiers, first, second, weight, fixed)
