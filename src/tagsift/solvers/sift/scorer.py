"""Sift's scorer as the model file holds it, to judge rows that it has not seen."""

from dataclasses import dataclass

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.solvers.judge import Scored
from tagsift.solvers.sift.noise import Noise, columns
from tagsift.solvers.sift.regression import Weights
from tagsift.solvers.sift.shares import in_proportion
from tagsift.solvers.sift.tail.scorer import TailScorer

# A training row may be a centre itself, so its nearest centres say little about it.
_NEAR_CENTRES = 10


@storable("sift_scorer")
@dataclass(frozen=True)
class Scorer:
    """Regressions on the features of the `Predictor` that was fitted with it."""

    scores: Weights
    shares: Weights
    positions: Weights
    noise: Noise
    nearness: Array  # the percentiles, over the training rows, of `nearness`
    tail: TailScorer | None = None

    def __call__(
        self, points: Matrix, features: Array, candidates: Matrix
    ) -> tuple[Scored, Matrix]:
        shares = in_proportion(
            self.shares(points, features), columns(candidates, self.noise.common)
        )
        # Every fold's context is as good for a new row. One is used, whatever the row's number.
        index = np.zeros(len(features), int)
        scores, positions = self.scores(points, features), self.positions(points, features)
        tail = None
        if self.tail is not None:
            tail = self.tail(self.tail.tail.views(points, features).beside(candidates))
        return self.noise.scored(candidates, index, scores, shares, positions, tail)

    def strangeness(self, kernel_values: Array) -> Array:
        """For each row, the share of training rows that lie nearer to the centres."""
        return 1 - self.nearness.searchsorted(nearness(kernel_values)) / len(self.nearness)


def nearness(kernel_values: Array) -> Array:
    rank = min(_NEAR_CENTRES, kernel_values.shape[1])
    return np.partition(kernel_values, -rank, axis=1)[:, -rank]
