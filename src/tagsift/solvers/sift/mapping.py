"""What each pass does to a chunk: map its rows, sum them up, and score their candidates."""

from dataclasses import dataclass

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._sums import AddsUp
from tagsift.judge import Pairs
from tagsift.solvers.sift.chunks import Chunk
from tagsift.solvers.sift.copies import NearCopies
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere
from tagsift.solvers.sift.memory import Memory
from tagsift.solvers.sift.noise import Noise, TailScores, columns
from tagsift.solvers.sift.pairing import RowScores, to_pairs
from tagsift.solvers.sift.regression import (
    Mapped,
    Regression,
    Weights,
)
from tagsift.solvers.sift.ridge import Spectrum, Sums
from tagsift.solvers.sift.scorer import Scorer, nearness
from tagsift.solvers.sift.shares import Shares
from tagsift.solvers.sift.tail.regression import TailSums, TrainingViews
from tagsift.solvers.sift.tail.scorer import (
    Tail,
    TailScorer,
)


@dataclass(frozen=True)
class TargetSums(AddsUp):
    """All that the regressions need to know of some rows and their targets."""

    common: Sums
    tail: TailSums | None = None
    uses: Array | None = None  # of every tag


@dataclass(frozen=True)
class Mapping:
    """Turns a chunk into what the regressions need of it."""

    sphere: Sphere
    kernel: KernelMap
    spectrum: Spectrum
    wide: bool
    tail: Tail | None
    copies: NearCopies

    def __call__(self, chunk: Chunk, with_leverage: bool = True) -> Mapped:
        points = self.sphere(chunk.X)
        return self.of(
            points, self.kernel(points), self.copies.groups_of(chunk.index), with_leverage
        )

    def of(
        self, points: Matrix, features: Array, groups: Groups, with_leverage: bool = True
    ) -> Mapped:
        """The leverage costs most, and only left-out scores need it."""
        components = self.tail.components(features) if self.tail else None
        leverage = self.spectrum.leverage(features) if with_leverage else np.empty(0)
        return Mapped(points if self.wide else None, features, leverage, groups, components)


@dataclass(frozen=True)
class Scoring:
    """Scores any chunk of the training rows, each row without itself."""

    mapping: Mapping
    regression: Regression
    shares: Shares
    noise: Noise
    tail: TailScorer | None
    memory: Memory

    @property
    def positions(self) -> Weights:
        axes = self.mapping.spectrum.axes()
        return Weights(axes, -self.mapping.spectrum.mean @ axes)

    def __call__(self, chunk: Chunk) -> Pairs:
        mapped, tags = self.mapping(chunk), columns(chunk.candidates, self.noise.common)
        return self.pairs(chunk, mapped, self.regression.left_out(mapped, tags))

    def pairs(self, chunk: Chunk, mapped: Mapped, scores: Array) -> Pairs:
        shares = self.shares(chunk.index, mapped, columns(chunk.candidates, self.noise.common))
        positions = self.positions.in_single_precision(mapped.features)
        tail = self._tail_scores(chunk, mapped)
        found = RowScores(mapped.groups.keys, scores, shares, positions, tail)
        return to_pairs(self.noise, chunk.index, chunk.candidates, found)

    def _tail_scores(self, chunk: Chunk, mapped: Mapped) -> TailScores | None:
        if self.tail is None or mapped.components is None:
            return None
        copies = self.mapping.copies
        return self.tail(
            candidate_views(self.tail.tail, copies, chunk, mapped.points, mapped.components)
        )

    def for_new_rows(self, features: Array) -> Scorer:
        values = features[:: len(features) // 2000 + 1] + self.mapping.kernel.mean
        percentiles = np.percentile(nearness(values), np.arange(0.5, 100))
        weights = self.regression.for_new_rows(), self.shares.weights, self.positions
        return Scorer(*weights, self.noise, percentiles, self.tail, self.memory)


def candidate_views(
    tail: Tail, copies: NearCopies, chunk: Chunk, points: Matrix | None, components: Array
) -> TrainingViews:
    groups, group_tags = copies.groups_of(chunk.index), copies.tags_of(chunk)
    views = tail.training_views(points, components, groups, chunk.candidates, group_tags)
    return views.beside(chunk.candidates)
