"""PML-LENFN. The numbers in the comments are those of the class's docstring, not of the paper."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state, gen_batches

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.methods.checks import check_row_pairs
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Seed, TuningGrid
from tagsift.solvers.history import has_stopped_falling
from tagsift.solvers.label_sets import credible_candidates, near_the_best, relative_to_best
from tagsift.solvers.least_squares import RidgeSystem, ridge
from tagsift.solvers.matrices import divide, squared_norm, with_ones
from tagsift.solvers.neighbours import nearest_neighbours

_NEAR, _FAR = 0.8, 0.2
_U_PENALTY, _V_PENALTY, _STEP = 0.01, 10.0, 0.001
_BATCH_ENTRIES = 2**21


@dataclass(kw_only=True, eq=False, repr=False)
class LENFN(LinearDisambiguator):
    """Weighs candidates by near and far rows, and fits them under a small network's guidance.

    Similarity is ``exp(-distance / 2s²)``, with s the mean distance to the nearest row, stretched
    to [0, 1] in each row. Near rows have 0.8 or more, and far ones 0.2 or less. With
    ``A = [X, 1]``, ``H = sigmoid(AV)``, and U and V starting at random::

        J = Y * (0.7 + 0.2 near mean of Y + 0.1 far mean of (1 - Y))             (1)
        L = the symmetric part of diag(P1) - P,  P = J'J over its diagonal       (2)
        |AW - J|² + |AW - HU|² + g |W|² + c tr(WLW') + 0.01 |U|² + 10 |V|²       (3)

        2 A'AW + W (g I + cL) = A'(J + HU)                                       (4)
        U = (H'H + 0.01 I)^-1 H'AW                                               (5)
        V = V - 0.001 (A'(H * (1 - H) * ((HU - AW) U')) + 10 V)                  (6)

    The scores are AW, and the predicted tags are those in the top tenth of their row's range.

    Built from a written reading of the authors' code, not from the paper, and never run against
    that code. That code leaves the first row out of (1), and this does not. Eigenvalues of cL are
    raised to -g/2, so that (3) has a minimum. (1) costs rows² x (features + tags), and a round
    rows x (features + tags) x tags.

    Parameters
    ----------
    ridge_penalty : float, default=10.0
        g.
    correlation_weight : float, default=1.0
        c.
    max_iter : int, default=200
        The most rounds.
    tol : float, default=1e-3
        From round 6, stop when (3) falls by less than this share, or rises.
    scale : bool, default=True
        Scale the features to [-1, 1], as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Draws the first U and V.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        AW on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The candidates that score more like a candidate than like a non-candidate. This is our rule.

    References
    ----------
    Chen et al., "Partial Multi-label Learning Based On Near-Far Neighborhood Label Enhancement And
    Nonlinear Guidance", ACM Multimedia 2024.
    """

    ridge_penalty: Positive = 10.0
    correlation_weight: NonNegative = 1.0
    max_iter: PositiveCount = 200
    tol: NonNegative = 1e-3
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {
        "ridge_penalty": (10.0, 100.0, 1000.0),
        "correlation_weight": (1.0, 10.0),
    }
    _scaling_kind = "symmetric"

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        super()._check_size(X, candidates)
        check_row_pairs("LENFN", X.shape[0])

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        A, J, g = with_ones(X), enhance(X, candidates.astype(float)), self.ridge_penalty
        values, basis = np.linalg.eigh(self.correlation_weight * _laplacian(J))
        # Along each eigenvector of L, (4) is a ridge regression with this penalty.
        penalties = g + np.maximum(values, -g / 2)
        system, rng = RidgeSystem(A), check_random_state(self.random_state)
        U = rng.standard_normal((J.shape[1], J.shape[1]))
        V = rng.standard_normal((A.shape[1], J.shape[1]))
        H, rotated = expit(A @ V), np.zeros_like(V)
        objective: list[float] = []
        for _ in track(range(self.max_iter), "Fitting under guidance"):
            rotated = system.solve(A.T @ (J + H @ U) @ basis / 2, penalties / 2, rotated)  # (4)
            W = rotated @ basis.T
            AW = A @ W
            U = ridge(H, AW, _U_PENALTY)  # (5)
            V = V - _STEP * (A.T @ (H * (1 - H) * ((H @ U - AW) @ U.T)) + _V_PENALTY * V)  # (6)
            H = expit(A @ V)

            fit = squared_norm(AW - J) + squared_norm(AW - H @ U)
            guide = _U_PENALTY * squared_norm(U) + _V_PENALTY * squared_norm(V)
            objective.append(fit + float((penalties * rotated**2).sum()) + guide)  # (3)
            if has_stopped_falling(objective, self.tol):
                break
        self._record_rounds(objective)
        scores = self._keep_weights(W, 1, X)
        return scores, credible_candidates(scores, scores, candidates)

    def _label_sets(self, X: Matrix) -> Array:
        return near_the_best(self._scores(X))


def enhance(X: Matrix, Y: Array) -> Array:
    """J of (1), a few rows at a time."""
    nearest = nearest_neighbours(X, 1)[0]
    s = nearest.mean() if nearest.any() else 1.0
    J = np.empty_like(Y)
    batches = list(gen_batches(len(Y), max(_BATCH_ENTRIES // len(Y), 1)))
    for rows in track(batches, "Comparing near and far rows"):
        similarity = np.exp(-euclidean_distances(X[rows], X) / (2 * s**2))
        similarity = relative_to_best(similarity - similarity.min(axis=1, keepdims=True))
        near, far = _mean_over(similarity >= _NEAR, Y), _mean_over(similarity <= _FAR, 1 - Y)
        J[rows] = Y[rows] * (0.7 + 0.2 * near + 0.1 * far)
    return J


def _mean_over(chosen: Array, Y: Array) -> Array:
    return divide(chosen @ Y, chosen.sum(axis=1, keepdims=True))


def _laplacian(J: Array) -> Array:
    """L of (2)."""
    together = J.T @ J
    P = divide(together, together.diagonal()[:, None])
    return np.diag(P.sum(axis=1)) - (P + P.T) / 2
