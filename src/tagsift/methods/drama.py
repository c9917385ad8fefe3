"""DRAMA: confidences from the feature manifold, then gradient boosting."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift.methods.iterative import IterativeDisambiguator
from tagsift.methods.parameters import (
    Count,
    NonNegative,
    Positive,
    PositiveCount,
    PositiveShare,
    Seed,
    TuningGrid,
)
from tagsift.solvers.boosting import Boosting, boost, fit_boosting
from tagsift.solvers.history import History
from tagsift.solvers.label_sets import relative_to_best
from tagsift.solvers.matrices import squared_row_lengths
from tagsift.solvers.neighbours import nearest_neighbours, reconstruction_weights
from tagsift.solvers.signed_confidences import signed_confidences
from tagsift.solvers.support_vectors import fit_support_vectors

# The least confidence of a candidate, and the most of any other label.
_FLOOR, _CEILING = -0.01, -0.5


@dataclass(kw_only=True, eq=False, repr=False)
class DRAMA(IterativeDisambiguator):
    """Finds signed confidences F that neighbours agree on, and learns them by boosting.

    Rows are scaled to unit length, and S holds the weights that rebuild each from its neighbours.
    F minimises ``|F - SF|²``, with a row's candidates at least -0.01 and summing to at least 1,
    and its other labels at most -0.5. The scores H start as one RBF support-vector regressor a
    label; each tree then fits ``F - H`` from ``[X, H]``. The predicted set is ``H > 0``.

    The description comes from a third party's port: this is not known to reproduce the paper.
    Our choices: `gamma`, `learning_rate`, and that each split looks at a sample of the inputs.
    Memory grows with the square of the rows, and time with the cube.

    Parameters
    ----------
    n_neighbors : int, default=10
        Neighbours that rebuild each row.
    C : float, default=10.0
        The regressors' cost of an error.
    epsilon : float, default=0.1
        Errors up to this size cost nothing.
    gamma : float, default=1.0
        The kernel is ``exp(-gamma |x - z|²)``, on rows of unit length.
    n_estimators : int, default=10
        Boosting rounds, one multi-output tree each.
    learning_rate : float, default=0.1
        The share of each tree's correction that is applied.
    max_depth : int, default=5
        Depth of the trees.
    max_features : int or None, default=32
        Inputs drawn for each split. None searches them all.
    max_iter : int, default=1000
        The most rounds for the confidences, and for the regressors.
    tol : float, default=1e-3
        The relative change at which each of those two solvers stops.
    scale : bool, default=True
        Standardise the features, as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Draws the inputs of each split.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        The positive part of F, over the row's largest.
    credible_labels_ : array of shape (n_rows, n_labels)
        The candidates with positive F.

    References
    ----------
    Wang, Liu, Zhao, Zhang, Hu and Chen, "Discriminative and Correlative Partial Multi-Label
    Learning", IJCAI 2019.
    """

    n_neighbors: PositiveCount = 10
    C: Positive = 10.0
    epsilon: NonNegative = 0.1
    gamma: Positive = 1.0
    n_estimators: Count = 10
    learning_rate: PositiveShare = 0.1
    max_depth: PositiveCount = 5
    max_features: PositiveCount | None = 32
    max_iter: PositiveCount = 1000
    tol: NonNegative = 1e-3
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {"gamma": (1.0, 0.3, 3.0), "C": (10.0, 1.0)}

    def _memory(self, X: Matrix, candidates: Matrix) -> tuple[float, str]:
        n_rows, n_labels = candidates.shape
        return (
            n_rows * (12 * n_rows + 100 * n_labels),
            f"a kernel between all {n_rows:,} rows, and their confidences in {n_labels:,} tags",
        )

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        X = normalize(X)
        S = _neighbour_weights(X, self.n_neighbors)
        F, history = signed_confidences(
            S, candidates, floor=_FLOOR, ceiling=_CEILING, stopping=self._stopping
        )
        self.support_vectors_, converged = fit_support_vectors(
            X, F, gamma=self.gamma, C=self.C, epsilon=self.epsilon, stopping=self._stopping
        )
        self._record(History(history.objective, history.converged and converged))
        boosting = Boosting(
            self.n_estimators, self.learning_rate, self.max_depth, self.max_features
        )
        rng = check_random_state(self.random_state)
        self.trees_ = fit_boosting(X, self.support_vectors_(X), F, boosting, rng)
        return relative_to_best(np.maximum(F, 0)), F > 0

    def _scores(self, X: Matrix) -> Array:
        X = normalize(X)
        return boost(self.trees_, X, self.support_vectors_(X))


def _neighbour_weights(X: Matrix, k: int) -> Matrix:
    """S, whose rows sum to 1. A row that no neighbour helps to rebuild stands for itself."""
    everyone = sparse.eye_array(X.shape[0], format="csr")
    # An all-zero row is nearer to a unit row than most others are, and rebuilds nothing.
    filled = np.flatnonzero(squared_row_lengths(X))
    if len(filled) < 2:
        return everyone
    weights = reconstruction_weights(X[filled], nearest_neighbours(X[filled], k)[1])
    S = everyone[filled].T @ normalize(weights, norm="l1") @ everyone[filled]
    return sparse.csr_array(S + sparse.diags_array(1.0 * (S.sum(axis=1) == 0)))
