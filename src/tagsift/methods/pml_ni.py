"""PML-NI: a classifier and a noisy-label identifier, learnt together."""

from dataclasses import dataclass
from typing import ClassVar

from tagsift._arrays import Array, Matrix
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, PositiveCount, TuningGrid
from tagsift.solvers.low_rank import split_weights
from tagsift.solvers.matrices import with_ones


@dataclass(kw_only=True, eq=False, repr=False)
class PMLNI(LinearDisambiguator):
    """Splits the weights that fit the candidates into a low-rank classifier and sparse noise.

    With ``A = [X, 1]`` and ``W = U + V``, the scores are AU at the minimum of::

        1/2 |Y - AW|² + lambda/2 |W|² + beta |U|_* + gamma |V|_1

    The objective, the scaling, beta and gamma are confirmed against the authors' released code.
    That code runs 500 rounds of ADMM with an ever-growing penalty, and fits its set threshold on
    true labels. Here the penalty adapts, so that the minimum is reached, and the threshold is
    fitted on the credible labels.

    Parameters
    ----------
    ridge_penalty : float, default=100.0
        lambda. The authors' code has 10, which overfits a few hundred features.
    rank_penalty : float, default=0.5
        beta.
    noise_penalty : float, default=0.5
        gamma. The l1 norm is never below the nuclear norm, so V can differ from 0 only when
        this is less than `rank_penalty`.
    max_iter : int, default=500
        The most rounds.
    tol : float, default=1e-3
        Stop when the constraints' violation and a round's movement fall below this share.
    scale : bool, default=True
        Scale the features to [-1, 1], as fitted on the training rows.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        AU on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The candidates that score more like a candidate than like a non-candidate.
    noise_coef_ : ndarray of shape (n_labels, n_features)
        V, without its intercept.

    References
    ----------
    Xie and Huang, "Partial Multi-Label Learning with Noisy Label Identification", AAAI 2020.
    """

    ridge_penalty: NonNegative = 100.0
    rank_penalty: NonNegative = 0.5
    noise_penalty: NonNegative = 0.5
    max_iter: PositiveCount = 500
    tol: NonNegative = 1e-3
    scale: bool | str = True

    tuning_grid: ClassVar[TuningGrid] = {
        "ridge_penalty": (100.0, 10.0, 1000.0),
        "rank_penalty": (0.5, 5.0),
    }
    _scaling_kind = "symmetric"

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        U, V, history = split_weights(
            with_ones(X),
            candidates.astype(float),
            lam=self.ridge_penalty,
            beta=self.rank_penalty,
            gamma=self.noise_penalty,
            stopping=self._stopping,
        )
        self._record(history)
        self.noise_coef_ = V[:-1].T
        scores = self._keep_weights(U, 1, X)
        return self._judge(scores, scores, candidates)
