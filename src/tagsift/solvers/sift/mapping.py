"""What each pass does to a chunk: map its rows, sum them up, and score their candidates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift.solvers.judge import Scored
from tagsift.solvers.sift.chunks import Chunk
from tagsift.solvers.sift.copies import NearCopies
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere
from tagsift.solvers.sift.memory import Memory
from tagsift.solvers.sift.noise import Noise, TailScores, columns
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


class Summands(tuple[Any, ...]):
    """Adds up item by item."""

    def __add__(self, other: tuple[Any, ...]) -> "Summands":
        pairs = zip(self, other, strict=True)
        return Summands(None if mine is None else mine + theirs for mine, theirs in pairs)


@dataclass(frozen=True)
class Lesson:
    """Some rows and their targets: dense ones for the common tags, and the tail's."""

    mapped: Mapped
    targets: Array
    tail: TrainingViews | None

    def sums(self) -> Summands:
        dense_sums = Sums.of(self.mapped.features, self.targets, self.mapped.groups)
        return Summands([dense_sums, self.tail and TailSums.of(self.tail)])


@dataclass(frozen=True)
class Mapping:
    """Turns a chunk into what the regressions need of it."""

    sphere: Sphere
    kernel: KernelMap
    spectrum: Spectrum
    wide: bool
    tail: Tail | None
    copies: NearCopies

    def __call__(self, chunk: Chunk) -> Mapped:
        points = self.sphere(chunk.X)
        return self.of(points, self.kernel(points), self.copies.groups_of(chunk.index))

    def of(self, points: Matrix, features: Array, groups: Groups) -> Mapped:
        components = self.tail.components(features) if self.tail else None
        leverage = self.spectrum.leverage(features)
        return Mapped(points if self.wide else None, features, leverage, groups, components)

    def lesson(self, chunk: Chunk, mapped: Mapped, targets: Matrix) -> Lesson:
        tags = np.arange(targets.shape[1])
        if self.tail is None or mapped.components is None:
            return Lesson(mapped, columns(targets, tags), None)
        views = self.tail.training_views(
            mapped.points, mapped.components, mapped.groups, targets, targets
        )
        return Lesson(mapped, columns(targets, np.delete(tags, self.tail.tags)), views)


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

    def __call__(self, chunk: Chunk, mapped: Mapped) -> tuple[Scored, Matrix]:
        tags = columns(chunk.candidates, self.noise.common)
        return self.finish(chunk, mapped, self.regression.left_out(mapped, tags))

    def finish(self, chunk: Chunk, mapped: Mapped, scores: Array) -> tuple[Scored, Matrix]:
        tags = columns(chunk.candidates, self.noise.common)
        shares = self.shares(chunk.index, mapped, tags)
        positions = self.positions.in_single_precision(mapped.features)
        tail = self._tail_scores(chunk, mapped)
        keys = mapped.groups.keys
        return self.noise.scored(chunk.candidates, keys, scores, shares, positions, tail)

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
