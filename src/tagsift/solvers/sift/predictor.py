"""The compact model that tags new rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere
from tagsift.solvers.sift.link import Link
from tagsift.solvers.sift.regression import Weights
from tagsift.solvers.sift.tail.scorer import TailPredictor


@storable("sift_predictor")
@dataclass(frozen=True)
class Predictor:
    """The weights and the link have a column for each tag that is not the `tail`'s."""

    sphere: Sphere
    kernel: KernelMap
    weights: Array
    intercept: Array
    linear_columns: Array | None
    linear_weights: Array | None
    link: Link
    tail: TailPredictor | None

    @property
    def n_tags(self) -> int:
        return len(self.intercept) + (len(self.tail.tail.tags) if self.tail else 0)

    def __call__(self, X: Matrix) -> Array:
        """The log odds of each tag."""
        mapped = self.map(X)
        if self.tail is None:
            return self._common(*mapped)
        log_odds = np.empty((X.shape[0], self.n_tags))
        log_odds[:, self._common_tags()] = self._common(*mapped)
        log_odds[:, self.tail.tail.tags] = self.tail(*mapped)
        return log_odds

    def shortlist(self, X: Matrix, k: int) -> tuple[Array, Array]:
        """Tags that should hold each row's `k` likeliest, and their log odds; -inf fills a row."""
        mapped = self.map(X)
        tags, log_odds = np.tile(self._common_tags(), (X.shape[0], 1)), self._common(*mapped)
        if self.tail is None:
            return tags, log_odds
        others, their_log_odds = self.tail.shortlist(*mapped, k)
        return np.hstack([tags, others]), np.hstack([log_odds, their_log_odds])

    def map(self, X: Matrix) -> tuple[Matrix, Array]:
        """The rows' points and their kernel features."""
        points = self.sphere(X)
        # BLAS rounds float32 by the size of the batch, and a row's scores must not depend on that.
        points = points if sparse.issparse(points) else points.astype(float)
        return points, self.kernel(points)

    def _common(self, points: Matrix, features: Array) -> Array:
        scores = Weights(self.weights, self.intercept, self.linear_columns, self.linear_weights)
        return self.link(scores(points, features))

    def _common_tags(self) -> Array:
        return np.delete(np.arange(self.n_tags), self.tail.tail.tags if self.tail else [])
