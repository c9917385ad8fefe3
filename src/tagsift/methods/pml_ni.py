"""PML-NI: a classifier and a noisy-label identifier, learnt together."""

from typing import ClassVar

from tagsift._arrays import Array, Matrix
from tagsift.methods.checks import check_number
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.solvers.low_rank import split_weights
from tagsift.solvers.matrices import with_ones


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
    coef_ : ndarray of shape (n_labels, n_features)
        Weights on the scaled features.
    intercept_ : ndarray of shape (n_labels,)
    noise_coef_ : ndarray of shape (n_labels, n_features)
        V, without its intercept.
    objective_history_ : ndarray of shape (n_iter_,)
    n_iter_ : int
    label_names_ : list of str

    References
    ----------
    Xie and Huang, "Partial Multi-Label Learning with Noisy Label Identification", AAAI 2020.

    Examples
    --------
    >>> from tagsift import PMLNI
    >>> X = [[row / 100] for row in range(100)]
    >>> tags = [["low", "high"]] + [["low"]] * 49 + [["high"]] * 50
    >>> PMLNI().fit(X, tags).predict_tags([[0.0], [1.0]])
    [['low'], ['high']]
    """

    tuning_grid: ClassVar = {"ridge_penalty": (100.0, 10.0, 1000.0), "rank_penalty": (0.5, 5.0)}
    _scaling_kind = "symmetric"

    def __init__(
        self,
        *,
        ridge_penalty: float = 100.0,
        rank_penalty: float = 0.5,
        noise_penalty: float = 0.5,
        max_iter: int = 500,
        tol: float = 1e-3,
        scale: bool = True,
    ) -> None:
        self.ridge_penalty = ridge_penalty
        self.rank_penalty = rank_penalty
        self.noise_penalty = noise_penalty
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale

    def _check_parameters(self) -> None:
        check_number(self.ridge_penalty, "ridge_penalty", low=0)
        check_number(self.rank_penalty, "rank_penalty", low=0)
        check_number(self.noise_penalty, "noise_penalty", low=0)

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        U, V, history = split_weights(
            with_ones(X),
            candidates.astype(float),
            lam=self.ridge_penalty,
            beta=self.rank_penalty,
            gamma=self.noise_penalty,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        self._record(history)
        self.noise_coef_ = V[:-1].T
        scores = self._keep_weights(U, 1, X)
        return self._judge(scores, scores, candidates)
