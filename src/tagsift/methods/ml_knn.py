"""Multi-label k nearest neighbours."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagsift._arrays import Array, Matrix, MatrixLike, dense
from tagsift.methods.base import ScaledTagger
from tagsift.methods.checks import check_fits_machine
from tagsift.methods.parameters import Positive, PositiveCount, TuningGrid
from tagsift.solvers.count_posterior import fit_log_odds, look_up
from tagsift.solvers.neighbours import nearest_neighbours, neighbour_graph


@dataclass(kw_only=True, eq=False, repr=False)
class MLKNN(ScaledTagger):
    """ML-KNN (Zhang and Zhou, 2007), taking every candidate as true.

    A tag's score is its posterior log odds, given how many of the row's neighbours carry it.

    The description that this follows was confirmed against released code.

    Parameters
    ----------
    n_neighbors : int, default=10
        A training row is never its own neighbour.
    smoothing : float, default=1.0
        Added to every count.
    scale : bool, default=True
        Scale the features to [0, 1]. Mostly-zero ones are only divided by their largest size.

    Examples
    --------
    >>> from tagsift import MLKNN
    >>> X = [[0.0], [0.1], [0.9], [1.0]]
    >>> model = MLKNN(n_neighbors=1).fit(X, [[1, 0], [1, 0], [0, 1], [0, 1]])
    >>> model.predict_proba([[0.95]]).round(2)
    array([[0.25, 0.75]])
    """

    n_neighbors: PositiveCount = 10
    smoothing: Positive = 1.0
    scale: bool | str = True

    tuning_grid: ClassVar[TuningGrid] = {"n_neighbors": (10, 5, 20, 40)}
    _scaling_kind = "range"

    def predict_proba(self, X: MatrixLike) -> Array:
        """The posterior probability of each label, shape (n_rows, n_labels)."""
        return expit(self.decision_function(X))

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        n_rows, n_labels = candidates.shape
        n_counts = min(self.n_neighbors * int(candidates.sum()), n_rows * n_labels)
        why = f"the counts of {n_labels:,} tags on {n_rows:,} rows"
        check_fits_machine("ML-KNN", 48 * n_counts, why)

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        self.rows_, self.labels_ = X, sparse.csr_array(candidates, dtype=np.int8)
        _, neighbours = nearest_neighbours(X, self.n_neighbors)
        self.log_odds_ = fit_log_odds(
            self._counts(neighbours), self.labels_, neighbours.shape[1] + 1, self.smoothing
        )

    def _scores(self, X: Matrix) -> Array:
        _, neighbours = nearest_neighbours(self.rows_, self.log_odds_.shape[1] - 1, X)
        return look_up(self.log_odds_, dense(self._counts(neighbours)))

    def _counts(self, neighbours: Array) -> Matrix:
        graph = neighbour_graph(neighbours, np.ones_like(neighbours), self.rows_.shape[0])
        return graph @ self.labels_
