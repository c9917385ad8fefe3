"""Out-of-sample scores for training rows, and weights for new ones."""

from dataclasses import dataclass

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.linear import Linear, fit_linear, fit_mix
from tagsift.solvers.sift.ridge import Ridge

FEW_STEPS = 2  # of the linear model's solver
_STACKING_ROWS = 600  # the penalty, in rows' worth of a typical tag's variance


@dataclass(frozen=True)
class Mapped:
    """Training rows as the regression sees them."""

    points: Matrix | None  # None where the linear model is not needed
    features: Array
    leverage: Array
    groups: Groups
    components: Array | None = None  # where there is a tail


@storable("sift_weights")
@dataclass(frozen=True)
class Weights:
    """A regression as new rows need it. Its scores are departures from the tags' means."""

    weights: Array
    intercept: Array
    linear_columns: Array | None = None
    linear_weights: Array | None = None

    def __call__(self, points: Matrix, features: Array) -> Array:
        scores = features @ self.weights.astype(float) + self.intercept
        if self.linear_weights is not None:
            scores += points[:, self.linear_columns] @ self.linear_weights
        return scores

    def in_single_precision(self, features: Array, points: Matrix | None = None) -> Array:
        """For training rows, whose rounding may depend on their chunk."""
        scores = features @ self.weights + self.intercept
        if self.linear_weights is not None and points is not None:
            scores += points[:, self.linear_columns] @ self.linear_weights
        return scores

    def stacked(self, stacking: Array) -> "Weights":
        linear = None if self.linear_weights is None else self.linear_weights @ stacking
        return Weights(
            self.weights @ stacking, self.intercept @ stacking, self.linear_columns, linear
        )


@dataclass(frozen=True)
class Regression:
    """Kernel ridge, mixed for wide data with a linear model."""

    ridge: Ridge
    linear: Linear | None
    mix: Array

    def left_out(self, rows: Mapped, targets: Array) -> Array:
        """Scores, as departures from the tags' means, that owe nothing to the rows' own groups."""
        scores = self.ridge.left_out(rows.features, rows.leverage, targets, rows.groups)
        if self.linear is None or rows.points is None:
            return scores
        return self.mix[0] * scores + self.mix[1] * self.linear.left_out(rows.points, rows.groups)

    def for_new_rows(self) -> Weights:
        weights = self.ridge.weights * self.mix[0]
        intercept = -self.ridge.feature_mean @ weights
        if self.linear is None:
            return Weights(weights, intercept)
        intercept += self.mix[1] * self.linear.intercepts.mean(axis=0)
        linear_weights = self.mix[1] * self.linear.weights.mean(axis=0)
        return Weights(weights, intercept, self.linear.columns, linear_weights)


def fit_stacking(scores: Array, targets: Array) -> Array:
    """Weights that predict each tag from the out-of-sample scores of all, so that tags share rows.

    They are drawn towards half of a tag's own score.
    """
    penalty = (_STACKING_ROWS * targets.var(axis=0).mean() + 1e-6) * np.eye(scores.shape[1])
    cross = scores.T @ (targets - targets.mean(axis=0))
    return np.linalg.solve(scores.T @ scores + penalty, cross + penalty / 2).astype(np.float32)


def fit_regression(
    ridge: Ridge, sample: Mapped, targets: Array, n_jobs: int | None, n_steps: int = FEW_STEPS
) -> tuple[Regression, Array]:
    """The regression, and its `left_out` scores of the sample."""
    scores = ridge.left_out(sample.features, sample.leverage, targets, sample.groups)
    if sample.points is None:
        return Regression(ridge, None, np.ones((1, 1), np.float32)), scores
    linear = fit_linear(sample.points, targets, sample.groups, n_jobs, n_steps)
    linear_scores = linear.left_out(sample.points, sample.groups)
    mix = fit_mix(scores, linear_scores, targets - ridge.mean)
    return Regression(ridge, linear, mix), mix[0] * scores + mix[1] * linear_scores
