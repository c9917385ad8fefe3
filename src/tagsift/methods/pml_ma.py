"""PML-MA. The numbers in the comments are those of the class's docstring, not of the paper."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.linalg import norm
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.methods.iterative import IterativeDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Seed, TuningGrid
from tagsift.solvers.anchors import AnchorKernel, affinities
from tagsift.solvers.history import has_stopped_falling
from tagsift.solvers.label_sets import credible_candidates
from tagsift.solvers.matrices import divide, squared_norm, squared_row_lengths
from tagsift.solvers.proximal import polar, singular_value_threshold

_N_NEIGHBOURS = 5
# From each of these numbers of rows, a smaller share of them are anchors.
_THINNING = (1000, 5000, 9000)
_CUT = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class PMLMA(IterativeDisambiguator):
    """Aligns a kernel regression F with low-rank pseudo-labels R, on each row and its neighbours.

    K is a centred RBF kernel on anchor rows, with a column of ones: all rows, or a half from 1,000
    rows, a third from 5,000 and a quarter from 9,000. S is a five-neighbour graph with degrees D,
    and ``N = diag(R1)``. With ``F = KW``, from ``R = Y``::

        |F - R|² + |Y - RQ'|² + lambda |R|_* + a tr(F'DF + R'DR - 2 F'SR)
            + b |NK - RV'|² + g |W|²                                             (1)

        W = (K'(I + aD) K + g I)^-1 K'(I + aS) R                                 (2)
        V = K'R over R's column sums;  Q = polar(R'Y)                            (3)
        t = 2 |2I + b V'V| + a max D                                             (4)
        Z = R - 2/t (2R - F - 2YQ + a (DR - SF) + b (RV' - NK) V)                (5)
        R = Y * (svt(Z, lambda/t) - max(R - 1, 0) / max(R, 1))                   (6)

    The scores are KW, and the predicted tags are those above 0.5.

    Built from a written reading of the authors' code, not from the paper, and never run against
    that code. Its two projections are one W here, which is the same if K has as many columns as
    there are tags. Its departures from (1) are kept: 2YQ for YQ, and a transposed Q. The defaults
    are its settings for emotions. Memory grows with the square of the rows, and time with the cube.

    Parameters
    ----------
    rank_penalty : float, default=10.0
        lambda.
    graph_weight : float, default=0.1
        a.
    prototype_weight : float, default=0.1
        b.
    ridge_penalty : float, default=1.0
        g.
    max_iter : int, default=50
        The most rounds.
    tol : float, default=1e-4
        Stop one round after (1) falls by less than this share, or rises.
    scale : bool, default=True
        Scale the features to [-1, 1], as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Draws the anchors.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        R, scaled into [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The most confident candidates, less as many as score like non-candidates. This is our rule.
    objective_history_ : ndarray of shape (n_iter_,)
        (1) as the authors' code stops on it, with the sum of R's column norms for ``|R|_*``.

    References
    ----------
    "Feature-Label Modal Alignment for Robust Partial Multi-Label Learning".
    """

    rank_penalty: NonNegative = 10.0
    graph_weight: NonNegative = 0.1
    prototype_weight: NonNegative = 0.1
    ridge_penalty: Positive = 1.0
    max_iter: PositiveCount = 50
    tol: NonNegative = 1e-4
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {
        "ridge_penalty": (1.0, 10.0, 100.0),
        "rank_penalty": (10.0, 1.0),
    }
    _scaling_kind = "symmetric"

    def _memory(self, X: Matrix, candidates: Matrix) -> tuple[float, str]:
        (n_rows, n_labels), n_anchors = candidates.shape, _n_anchors(X)
        return (
            32 * n_rows * n_anchors + 128 * (n_rows + n_labels) * n_labels,
            f"a kernel of {n_rows:,} by {n_anchors:,} rows, and dense arrays of {n_labels:,} tags",
        )

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        lam, a = self.rank_penalty, self.graph_weight
        b, g = self.prototype_weight, self.ridge_penalty
        kernel = AnchorKernel(X, _n_anchors(X), check_random_state(self.random_state))
        K, B = kernel.K, affinities(X, _N_NEIGHBOURS)
        S, D, lengths = (B + B.T) / 2, B.sum(axis=1)[:, None], squared_row_lengths(K)
        factor = cho_factor(K.T @ ((1 + a * D) * K) + g * np.eye(K.shape[1]))
        R = Y = candidates.astype(float)
        objective: list[float] = []
        for _ in track(range(self.max_iter), "Aligning features and tags"):
            W = cho_solve(factor, K.T @ (R + a * (S @ R)))  # (2)
            V, Q = divide(K.T @ R, R.sum(axis=0)), polar(R.T @ Y)  # (3)
            F, KV, VtV = K @ W, K @ V, V.T @ V
            t = 2 * (2 + b * float(norm(VtV, 2))) + a * D.max()  # (4)
            apart = R @ VtV - R.sum(axis=1, keepdims=True) * KV
            Z = R - 2 / t * (2 * R - F - 2 * Y @ Q + a * (D * R - S @ F) + b * apart)  # (5)
            excess = np.maximum(R - 1, 0) / np.maximum(R, 1)
            R = Y * (singular_value_threshold(Z, lam / t)[0] - excess)  # (6)

            N = R.sum(axis=1)
            fit = squared_norm(F - R) + squared_norm(Y - R @ Q.T)
            graph = (D * (F**2 + R**2) - 2 * F * (S @ R)).sum()
            prototypes = N**2 @ lengths + (R * (R @ VtV - 2 * N[:, None] * KV)).sum()
            sizes = lam * norm(R, axis=0).sum() + g * squared_norm(W)
            objective.append(float(fit + a * graph + b * prototypes + sizes))  # (1)
            if has_stopped_falling(objective[:-1], self.tol, from_round=2):
                break
        self._record_rounds(objective)
        self.regression_ = kernel.regression(W)
        return R / max(R.max(), 1), credible_candidates(R, F, candidates)

    def _scores(self, X: Matrix) -> Array:
        return self.regression_(X)

    def _label_sets(self, X: Matrix) -> Array:
        return self._scores(X) > _CUT


def _n_anchors(X: Matrix) -> int:
    return X.shape[0] // (1 + sum(X.shape[0] >= rows for rows in _THINNING))
