"""What each pass does to a chunk: map its rows, sum them up, and score their candidates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift.solvers.judge import Scored
from tagsift.solvers.sift.chunks import Chunk
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere
from tagsift.solvers.sift.noise import Noise, columns
from tagsift.solvers.sift.regression import (
    Mapped,
    Regression,
    Weights,
)
from tagsift.solvers.sift.ridge import Spectrum, Sums
from tagsift.solvers.sift.scorer import Scorer, nearness
from tagsift.solvers.sift.shares import Shares
from tagsift.solvers.sift.tail.regression import TailSums, Views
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
    tail: Views | None

    def sums(self) -> Summands:
        dense_sums = Sums.of(self.mapped.features, self.targets)
        return Summands([dense_sums, self.tail and TailSums.of(self.tail)])


@dataclass(frozen=True)
class Mapping:
    """Turns a chunk into what the regressions need of it."""

    sphere: Sphere
    kernel: KernelMap
    spectrum: Spectrum
    wide: bool
    tail: Tail | None

    def __call__(self, chunk: Chunk) -> Mapped:
        points = self.sphere(chunk.X)
        return self.of(points, self.kernel(points))

    def of(self, points: Matrix, features: Array) -> Mapped:
        components = self.tail.components(features) if self.tail else None
        leverage = self.spectrum.leverage(features)
        return Mapped(points if self.wide else None, features, leverage, components)

    def lesson(self, chunk: Chunk, mapped: Mapped, targets: Matrix) -> Lesson:
        tags = np.arange(targets.shape[1])
        if self.tail is None:
            return Lesson(mapped, columns(targets, tags), None)
        views = self.tail.taught(mapped.points, mapped.components, chunk.index, targets)
        return Lesson(mapped, columns(targets, np.delete(tags, self.tail.tags)), views)


@dataclass(frozen=True)
class Scoring:
    """Scores any chunk of the training rows, each row without itself."""

    mapping: Mapping
    regression: Regression
    shares: Shares
    noise: Noise
    tail: TailScorer | None

    @property
    def positions(self) -> Weights:
        axes = self.mapping.spectrum.axes()
        return Weights(axes, -self.mapping.spectrum.mean @ axes)

    def __call__(self, chunk: Chunk, mapped: Mapped) -> tuple[Scored, Matrix]:
        tags = columns(chunk.candidates, self.noise.common)
        return self.finish(chunk, mapped, self.regression.left_out(mapped, tags))

    def finish(self, chunk: Chunk, mapped: Mapped, scores: Array) -> tuple[Scored, Matrix]:
        tags = columns(chunk.candidates, self.noise.common)
        shares = self.shares(chunk.index, mapped.features, tags)
        positions = self.positions.in_single_precision(mapped.features)
        tail = None
        if self.tail is not None:
            tail = self.tail(
                candidate_views(self.tail.tail, chunk, mapped.points, mapped.components)
            )
        return self.noise.scored(chunk.candidates, chunk.index, scores, shares, positions, tail)

    def for_new_rows(self, features: Array) -> Scorer:
        values = features[:: len(features) // 2000 + 1] + self.mapping.kernel.mean
        percentiles = np.percentile(nearness(values), np.arange(0.5, 100))
        weights = self.regression.for_new_rows(), self.shares.weights, self.positions
        return Scorer(*weights, self.noise, percentiles, self.tail)


def candidate_views(tail: Tail, chunk: Chunk, points: Matrix, components: Matrix) -> Views:
    return tail.taught(points, components, chunk.index, chunk.candidates).beside(chunk.candidates)
