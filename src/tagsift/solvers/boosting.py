"""Boosted multi-output trees that see the features and the scores so far."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from tagsift._arrays import Array, Matrix, dense
from tagsift._progress import track
from tagsift._state import storable
from tagsift.solvers.matrices import with_short_indices


@storable("regression_tree")
@dataclass(frozen=True)
class Tree:
    """A regression tree as arrays with one entry a node. A leaf's children are negative."""

    left: Array
    right: Array
    feature: Array
    threshold: Array
    value: Array

    def __post_init__(self) -> None:
        """A damaged model file could otherwise send a row round a cycle for ever."""
        numbers = self.left, self.right, self.feature
        shapes = {part.shape for part in (*numbers, self.threshold)} | {self.value.shape[:1]}
        if len(shapes) > 1 or any(part.dtype.kind != "i" for part in numbers):
            raise ValueError("A tree's arrays do not describe the same nodes.")
        inner = np.flatnonzero(self.left >= 0)
        children = np.stack([self.left[inner], self.right[inner]])
        if ((children <= inner) | (children >= len(self.left))).any():
            raise ValueError("A tree's nodes must come before their children.")

    def __call__(self, inputs: Matrix) -> Array:
        used, column = np.unique(np.maximum(self.feature, 0), return_inverse=True)
        values = dense(inputs[:, used])
        nodes = np.zeros(len(values), dtype=int)
        while len(rows := np.flatnonzero(self.left[nodes] >= 0)):
            at = nodes[rows]
            goes_left = values[rows, column[at]] <= self.threshold[at]
            nodes[rows] = np.where(goes_left, self.left[at], self.right[at])
        return self.value[nodes]


class Boosting(NamedTuple):
    """How many trees are grown, how far each counts, and how large it gets."""

    n_trees: int
    learning_rate: float
    max_depth: int
    max_features: int | None


def fit_boosting(
    X: Matrix, scores: Array, targets: Array, settings: Boosting, rng: np.random.RandomState
) -> list[Tree]:
    """Fit each tree from ``[X, scores]`` to what is left of `targets`."""
    trees = []
    for _ in track(range(settings.n_trees), "Boosting"):
        inputs = _side_by_side(X, scores)
        learner = DecisionTreeRegressor(
            max_depth=settings.max_depth, max_features=settings.max_features, random_state=rng
        )
        nodes = learner.fit(inputs, targets - scores).tree_
        trees.append(
            Tree(
                left=nodes.children_left.copy(),
                right=nodes.children_right.copy(),
                feature=nodes.feature.copy(),
                threshold=nodes.threshold.copy(),
                value=settings.learning_rate * nodes.value[:, :, 0],
            )
        )
        scores = scores + trees[-1](inputs)
    return trees


def boost(trees: list[Tree], X: Matrix, scores: Array) -> Array:
    """Add each tree's correction to `scores` in turn."""
    for tree in trees:
        scores = scores + tree(_side_by_side(X, scores))
    return scores


def _side_by_side(X: Matrix, scores: Array) -> Matrix:
    """In the precision and with the index type that scikit-learn's trees split on."""
    if isinstance(X, np.ndarray):
        return np.hstack([X, scores], dtype=np.float32)
    both = sparse.hstack([X.tocsc(), sparse.csc_array(scores)], format="csc", dtype=np.float32)
    return with_short_indices(both)
