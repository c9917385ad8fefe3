"""PML-LRS: the candidates as low-rank truth plus sparse noise."""

from dataclasses import dataclass
from typing import ClassVar

from tagsift._arrays import Array, Matrix
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, TuningGrid
from tagsift.solvers.low_rank import split_labels
from tagsift.solvers.matrices import typical_length, with_ones


@dataclass(kw_only=True, eq=False, repr=False)
class PMLLRS(LinearDisambiguator):
    """Splits the candidates into low-rank labels T, which the features predict, and sparse noise.

    With ``Y = T + E``, the scores are XW at the minimum of::

        eta/2 |T - XW|² + |T|_* + beta |E|_1 + gamma |W|_*

    The objective is second-hand, the solver is derived from it, and the paper's defaults are
    unconfirmed: this is not known to reproduce the paper. Our choices: rows are brought to a
    typical length of 1 and given an intercept, and the default penalties are set for that scale
    (those reported for the paper are eta = 1, beta = 0.1 and gamma = 0.01).

    Parameters
    ----------
    fit_weight : float, default=3.0
        eta.
    noise_penalty : float, default=1.0
        beta. Below 1, the nuclear norm can erase a tag of fewer than ``1 / beta²`` rows.
    rank_penalty : float, default=6.0
        gamma.
    max_iter : int, default=500
        The most rounds.
    tol : float, default=3e-3
        Stop when the constraints' violation and a round's movement fall below this share.
    scale : bool, default=True
        Standardise the features, as fitted on the training rows.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        T on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The most confident candidates, less as many as score like non-candidates.

    References
    ----------
    Sun, Feng, Wang, Lang and Jin, "Partial Multi-Label Learning by Low-Rank and Sparse
    Decomposition", AAAI 2019.
    """

    fit_weight: Positive = 3.0
    noise_penalty: Positive = 1.0
    rank_penalty: NonNegative = 6.0
    max_iter: PositiveCount = 500
    tol: NonNegative = 3e-3
    scale: bool | str = True

    tuning_grid: ClassVar[TuningGrid] = {"fit_weight": (3.0, 1.0), "rank_penalty": (6.0, 0.6, 20.0)}

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        unit = typical_length(X)
        W, T, history = split_labels(
            with_ones(X / unit),
            candidates.astype(float),
            eta=self.fit_weight,
            beta=self.noise_penalty,
            gamma=self.rank_penalty,
            stopping=self._stopping,
        )
        self._record(history)
        scores = self._keep_weights(W, unit, X)
        return self._judge(T, scores, candidates)
