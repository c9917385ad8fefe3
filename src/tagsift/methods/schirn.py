"""Schirn. The numbers in the comments are those of the class's docstring, not of the paper."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, TuningGrid
from tagsift.solvers.least_squares import RidgeSystem
from tagsift.solvers.matrices import squared_norm, with_ones
from tagsift.solvers.proximal import polar

_FIRST_MU, _GROWTH, _LARGEST_MU = 1e-4, 1.1, 1e8
_CUT = 0.8


@dataclass(kw_only=True, eq=False, repr=False)
class Schirn(LinearDisambiguator):
    """Takes sparse noise from the candidates, and rewards scores of high rank.

    With ``A = [X, 1]``, 0/1 noise ``N <= Y`` and a copy ``Z = AW``, it runs ADMM from
    ``Z = M = 1``, while mu grows from 0.0001 by a tenth each round::

        |Y - N - AW|² + a sum N + b |W|² - lambda |AW|_*               (1)

        W = (2b I + mu A'A)^-1 A'(mu Z - M)                            (2)
        N = Y * [Z < (1 - a)/2]                                        (3)
        T = (2 (Y - N) + M + mu AW) / (2 + mu)                         (4)
        Z = T + lambda polar(T) / (2 + mu)                             (5)
        M = M + mu (AW - Z)                                            (6)

    The scores are AW, and the predicted tags are those above 0.8.

    Built from a written reading of the authors' code, not from the paper, and never run against
    that code. In (5) it adds twice this step, to every entry of the matrix of singular values; here
    the step is the one that (1) implies. The scaling and the intercept are our choices. A round
    costs rows x (features + tags) x tags.

    Parameters
    ----------
    noise_penalty : float, default=0.5
        a. Lower removes more.
    ridge_penalty : float, default=0.1
        b.
    rank_reward : float, default=0.04
        lambda.
    max_iter : int, default=100
        The rounds, all of which are run.
    scale : bool, default=True
        Scale the features to [-1, 1], as fitted on the training rows.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        Z on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        Y - N. At the defaults this is nearly every candidate.
    objective_history_ : ndarray of shape (n_iter_,)
        (1), which ADMM may raise.

    References
    ----------
    "Revisiting Sparsity Constraint Under High-Rank Property in Partial Multi-Label Learning".
    """

    noise_penalty: NonNegative = 0.5
    ridge_penalty: Positive = 0.1
    rank_reward: NonNegative = 0.04
    max_iter: PositiveCount = 100
    scale: bool | str = True

    tuning_grid: ClassVar[TuningGrid] = {
        "ridge_penalty": (0.1, 10.0, 100.0),
        "noise_penalty": (0.5, 0.1),
    }
    _scaling_kind = "symmetric"

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        a, b, lam = self.noise_penalty, self.ridge_penalty, self.rank_reward
        A, Y = with_ones(X), candidates.astype(float)
        system = RidgeSystem(A)
        W = np.zeros((A.shape[1], Y.shape[1]))
        Z = M = np.ones_like(Y)
        mu, objective = _FIRST_MU, []
        for _ in track(range(self.max_iter), "Removing noisy tags"):
            W = system.solve(A.T @ (Z - M / mu), 2 * b / mu, W)  # (2)
            AW = A @ W
            N = candidates & ((1 - a) / 2 > Z)  # (3)
            T = (2 * (Y - N) + M + mu * AW) / (2 + mu)  # (4)
            Z = T + lam * polar(T) / (2 + mu)  # (5)
            M = M + mu * (AW - Z)  # (6)
            mu = min(mu * _GROWTH, _LARGEST_MU)

            sizes = a * N.sum() + b * squared_norm(W) - lam * np.linalg.norm(AW, "nuc")
            objective.append(squared_norm(Y - N - AW) + float(sizes))  # (1)
        self._record_rounds(objective)
        self._keep_weights(W, 1, X)
        return Z, ~N

    def _label_sets(self, X: Matrix) -> Array:
        return self._scores(X) > _CUT
