"""Each candidate's share of its row: how likely it is to be the row's main tag.

A wrong tag that is given on every row of a kind looks like a rule, but it seldom comes alone. When
a row's candidates compete for one unit of weight, the tag that explains them all takes it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.solvers.sift.regression import Mapped, Weights
from tagsift.solvers.sift.ridge import Spectrum, Sums, fit_ridge

_ROUNDS = 5
LEAST_SCORE = 0.01  # so that a row whose candidates all score nothing is shared evenly


@dataclass(frozen=True)
class Shares:
    """The last round's regression, and the shares that its own rows got without themselves."""

    weights: Weights
    index: Array
    left_out: Matrix

    def __call__(self, index: Array, features: Array, tags: Array) -> Array:
        at = self.index.searchsorted(index).clip(max=len(self.index) - 1)
        was_seen = self.index[at] == index
        shares = self.left_out[at].toarray()
        shares[~was_seen] = in_proportion(
            self.weights.in_single_precision(features[~was_seen]), tags[~was_seen]
        )
        return shares


def fit_shares(
    index: Array, rows: Mapped, spectrum: Spectrum, scores: Array, tags: Array, penalty: int
) -> Shares:
    """Regress on the last round's shares again and again, from the out-of-sample `scores`."""
    shares = in_proportion(scores, tags)
    for _ in range(_ROUNDS):
        ridge = fit_ridge(Sums.of(rows.features, shares), spectrum, penalty)
        scores = ridge.mean + ridge.left_out(rows.features, rows.leverage, shares)
        shares = in_proportion(scores, tags)
    weights = Weights(ridge.weights, ridge.mean - ridge.feature_mean @ ridge.weights)
    return Shares(weights, index, sparse.csr_array(shares))


def in_proportion(scores: Array, tags: Array) -> Array:
    """Scores that sum to one over each row's candidates."""
    weights = (scores.clip(0) + LEAST_SCORE) * tags
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), LEAST_SCORE)
