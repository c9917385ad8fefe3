"""NLR. The numbers in the comments are those of the class's docstring, not of the paper."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, TuningGrid
from tagsift.solvers.label_sets import near_the_best
from tagsift.solvers.least_squares import RidgeSystem
from tagsift.solvers.matrices import squared_norm, with_ones


@dataclass(kw_only=True, eq=False, repr=False)
class NLR(LinearDisambiguator):
    """Removes a candidate where a model of its absence outbids a model of its presence.

    With ``A = [X, 1]`` and 0/1 noise ``N <= Y``, it descends from zeros, one block at a time::

        |Y - N - AW|² + |1 - Y + N - AV|² + b |AW + AV - 1|²
            + g (|W|² + |V|²) + (lambda - 2) sum N                      (1)

        W = M (Y - N + b (1 - AV)),  M = ((1 + b) A'A + g I)^-1 A'      (2)
        V = M (1 - Y + N + b (1 - AW))                                  (3)
        N = Y * [AV - AW > lambda/2 - 1]                                (4)

    The scores are AW, and the predicted tags are those in the top tenth of their row's range.

    Built from a written reading of the authors' code, not from the paper, and never run against
    that code. (1) is inferred from the updates. The scaling and the intercept are our choices.
    A round costs rows x features x tags, after one factorisation, which is cubic in the lesser of
    rows and features. Large sparse features are solved iteratively instead.

    Parameters
    ----------
    agreement_weight : float, default=100.0
        b.
    ridge_penalty : float, default=10.0
        g.
    noise_penalty : float, default=2.1
        lambda. Lower removes more.
    max_iter : int, default=100
        The rounds, all of which are run. They end short of the minimum, so more fit more closely.
    scale : bool, default=True
        Scale the features to [-1, 1], as fitted on the training rows.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        ``(1 + AW - AV) / 2`` on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        Y - N.
    objective_history_ : ndarray of shape (n_iter_,)
        (1), which never rises.

    References
    ----------
    Yang, Jia, Liu, Dong and Hou, "Noisy Label Removal for Partial Multi-Label Learning", KDD 2024.
    """

    agreement_weight: NonNegative = 100.0
    ridge_penalty: Positive = 10.0
    noise_penalty: NonNegative = 2.1
    max_iter: PositiveCount = 100
    scale: bool | str = True

    tuning_grid: ClassVar[TuningGrid] = {
        "ridge_penalty": (10.0, 100.0, 1000.0),
        "noise_penalty": (2.1, 1.7),
    }
    _scaling_kind = "symmetric"

    def _memory(self, X: Matrix, candidates: Matrix) -> tuple[float, str]:
        n_bytes, why = super()._memory(X, candidates)
        return n_bytes + (0 if sparse.issparse(X) else 32 * min(X.shape) ** 2), why

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        b, g, lam = self.agreement_weight, self.ridge_penalty, self.noise_penalty
        A, Y = with_ones(X), candidates.astype(float)
        # A round closes only about 2/b of the gap to the minimum, so an error in a solve lasts.
        system = RidgeSystem(A, exact=True)
        W = V = np.zeros((A.shape[1], Y.shape[1]))
        AV, N = np.zeros_like(Y), np.zeros_like(candidates)
        objective = []
        for _ in track(range(self.max_iter), "Removing noisy tags"):
            W = system.solve(A.T @ (Y - N + b * (1 - AV)) / (1 + b), g / (1 + b), W)  # (2)
            AW = A @ W
            V = system.solve(A.T @ (1 - Y + N + b * (1 - AW)) / (1 + b), g / (1 + b), V)  # (3)
            AV = A @ V
            N = candidates & (lam / 2 - 1 < AV - AW)  # (4)

            fit = squared_norm(Y - N - AW) + squared_norm(1 - Y + N - AV)
            sizes = g * (squared_norm(W) + squared_norm(V)) + (lam - 2) * float(N.sum())
            objective.append(fit + b * squared_norm(AW + AV - 1) + sizes)  # (1)
        self._record_rounds(objective)
        self._keep_weights(W, 1, X)
        return (1 + AW - AV) / 2, ~N

    def _label_sets(self, X: Matrix) -> Array:
        return near_the_best(self._scores(X))
