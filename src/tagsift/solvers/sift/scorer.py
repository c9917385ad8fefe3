"""Sift's scorer as the model file holds it, to score rows without fitting again."""

from dataclasses import dataclass

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.judge import Pairs
from tagsift.solvers.sift.chunks import Chunk
from tagsift.solvers.sift.memory import Memory
from tagsift.solvers.sift.noise import Noise, columns
from tagsift.solvers.sift.pairing import RowScores, to_pairs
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
    tail: TailScorer | None
    memory: Memory | None  # None in the models of tagsift 0.2.0

    def __call__(self, chunk: Chunk, points: Matrix, features: Array) -> Pairs:
        candidates = chunk.candidates
        scores, shares = self.scores(points, features), self.shares(points, features)
        views = self.tail and self.tail.tail.views(points, features).beside(candidates)
        keys = np.full(len(features), -1)
        if self.memory is not None:
            recalled = self.memory.recall(points)
            keys += recalled @ (self.memory.keys + 1)
            scores += recalled @ self.memory.score_corrections
            shares += recalled @ self.memory.share_corrections
            if self.tail and views and self.memory.group_tags is not None:
                views = self.tail.tail.remembered(views, keys, recalled @ self.memory.group_tags)
        shares = in_proportion(shares, columns(candidates, self.noise.common))
        positions = self.positions(points, features)
        tail = self.tail(views) if self.tail and views else None
        # Every fold's context is as good for a new row, so the first is used.
        found = RowScores(keys.clip(0), scores, shares, positions, tail)
        return to_pairs(self.noise, chunk.index, candidates, found)

    def strangeness(self, kernel_values: Array) -> Array:
        """For each row, the share of training rows that lie nearer to the centres."""
        return 1 - self.nearness.searchsorted(nearness(kernel_values)) / len(self.nearness)


def nearness(kernel_values: Array) -> Array:
    rank = min(_NEAR_CENTRES, kernel_values.shape[1])
    return np.partition(kernel_values, -rank, axis=1)[:, -rank]
