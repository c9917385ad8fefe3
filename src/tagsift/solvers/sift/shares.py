"""Each candidate's share of its row: how likely it is to be the row's main tag.

A wrong tag that is given on every row of a kind looks like a rule, but it seldom comes alone. When
a row's candidates compete for one unit of weight, the tag that explains them all takes it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift.solvers.sift.regression import Mapped, Weights
from tagsift.solvers.sift.ridge import PENALTIES, Ridge, Spectrum, Sums, fit_ridge

_ROUNDS = 5
LEAST_SCORE = 0.01  # so that a row whose candidates all score nothing is shared evenly


@dataclass(frozen=True)
class Shares:
    """The last round's regression, and the scores that its own rows got without their groups."""

    ridge: Ridge
    index: Array
    left_out: sparse.csr_array  # at the candidates

    @property
    def weights(self) -> Weights:
        ridge = self.ridge
        return Weights(ridge.weights, ridge.mean - ridge.feature_mean @ ridge.weights)

    def __call__(self, index: Array, rows: Mapped, tags: Array) -> Array:
        at = self.index.searchsorted(index).clip(max=len(self.index) - 1)
        scores, unseen = self.left_out[at].toarray(), self.index[at] != index
        features, groups = rows.features[unseen], rows.groups[unseen]
        departures = self.ridge.without_copies(self.ridge.scores(features), features, groups)
        scores[unseen] = self.ridge.mean + departures
        return in_proportion(scores, tags)


def fit_shares(
    index: Array, rows: Mapped, spectrum: Spectrum, scores: Array, tags: Array, penalty: int
) -> Shares:
    """Regress on the last round's shares again and again, from the out-of-sample `scores`.

    The `spectrum` is that of all the rows. If these are a sample, each stands for several.
    """
    scale = float(spectrum.n_rows / rows.groups.weights.sum(dtype=float))
    penalty = min(penalty + round(np.log2(scale)), len(PENALTIES) - 1)
    leverage = scale * rows.leverage
    for _ in range(_ROUNDS):
        shares = in_proportion(scores, tags)
        ridge = fit_ridge(Sums.of(rows.features, shares, rows.groups) * scale, spectrum, penalty)
        scores = ridge.mean + ridge.left_out(rows.features, leverage, shares, rows.groups)
    return Shares(ridge, index, sparse.csr_array(scores * tags))


def in_proportion(scores: Array, tags: Array) -> Array:
    """Scores that sum to one over each row's candidates."""
    weights = (scores.clip(0) + LEAST_SCORE) * tags
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), LEAST_SCORE)
