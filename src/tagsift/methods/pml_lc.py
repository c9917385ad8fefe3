"""PML-lc: confidence-weighted ranking, guided by label correlations."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Seed, TuningGrid
from tagsift.methods.weighted_ranker import WeightedRanker
from tagsift.solvers.ranking import Prior


@dataclass(kw_only=True, eq=False, repr=False)
class PMLLC(WeightedRanker):
    """Ranks candidates by confidences that favour labels which often come together.

    Linear scores f and confidences P, which lie in [0, 1] and sum to at least 1 over the
    candidates C_i of a row with g_i pairs of labels, are at a minimum of::

        |W|² + c1 sum_i 1/g_i sum_{j in C_i, l} max(0, P_ij - P_il) max(0, 1 - f_ij + f_il)
             - c2 sum_i P_i R P_i'

    The paper's outline is confirmed, but these formulas are not: this is not known to reproduce
    the paper. Our choices: R holds the cosines between the labels' columns, scaled so that a row
    with all its candidates earns c2 on average; rows are brought to a typical length of 1 and
    given an intercept; and the default c1 is set for that scale (the paper has 1).

    Parameters
    ----------
    ranking_weight : float, default=10.0
        c1.
    correlation_weight : float, default=4.0
        c2. The higher it is beside c1, the more candidates stay.
    max_iter : int, default=100
        The most rounds.
    tol : float, default=1e-2
        Stop when the SVM's duality gap and a round's gain fall below this share of its
        objective.
    scale : bool, default=True
        Standardise the features, as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Orders the rows for the SVM.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        P over the row's largest. A linear programme finds P, so this is 0 or 1.
    credible_labels_ : array of shape (n_rows, n_labels)
        The candidates with any confidence.

    References
    ----------
    Xie and Huang, "Partial Multi-Label Learning", AAAI 2018.
    """

    ranking_weight: Positive = 10.0
    correlation_weight: NonNegative = 4.0
    max_iter: PositiveCount = 100
    tol: NonNegative = 1e-2
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {
        "ranking_weight": (10.0, 1.0),
        "correlation_weight": (4.0, 1.0, 10.0),
    }

    def _prior(self, X: Matrix, candidates: Array) -> Prior:
        Y = candidates.astype(float)
        together = Y.T @ Y
        lengths = np.sqrt(np.maximum(together.diagonal(), 1))
        R = together / np.outer(lengths, lengths)
        R *= self.correlation_weight / ((R * together).sum() / len(Y) or 1)

        def reward_correlation(P: Array) -> tuple[float, Array]:
            support = P @ R
            return -float((support * P).sum()), -2 * support

        return reward_correlation
