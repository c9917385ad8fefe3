"""PML-fp: confidence-weighted ranking, guided by feature prototypes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.metrics import euclidean_distances

from tagsift._arrays import Array, Matrix
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Seed, TuningGrid
from tagsift.methods.weighted_ranker import WeightedRanker
from tagsift.solvers.ranking import Prior


@dataclass(kw_only=True, eq=False, repr=False)
class PMLFP(WeightedRanker):
    """Ranks candidates by confidences that favour labels whose prototype is near the row.

    Linear scores f and confidences P, which lie in [0, 1] and sum to at least 1 over the
    candidates C_i of a row with g_i pairs of labels, are at a minimum of::

        |W|² + c1 sum_i 1/g_i sum_{j in C_i, l} max(0, P_ij - P_il) max(0, 1 - f_ij + f_il)
             + c3 sum_ij P_ij |x_i - m_j|

    where m_j is the mean of the rows with candidate j.

    The paper's outline is confirmed, but these formulas are not: this is not known to reproduce
    the paper. Our choices: rows are brought to a typical length of 1 and given an intercept, and
    the default c1 is set for that scale (the paper has 1).

    Omega charges for all confidence, so a row keeps few candidates, often one. That suits rows
    with one or two true labels, and ranks poorly where they have many.

    Parameters
    ----------
    ranking_weight : float, default=30.0
        c1.
    prototype_weight : float, default=10.0
        c3. The higher it is beside c1, the fewer candidates stay.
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

    ranking_weight: Positive = 30.0
    prototype_weight: NonNegative = 10.0
    max_iter: PositiveCount = 100
    tol: NonNegative = 1e-2
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {
        "ranking_weight": (30.0, 3.0),
        "prototype_weight": (10.0, 3.0, 1.0),
    }

    def _prior(self, X: Matrix, candidates: Array) -> Prior:
        prototypes = (X.T @ (candidates / np.maximum(candidates.sum(axis=0), 1))).T
        slopes = self.prototype_weight * euclidean_distances(X, prototypes)
        return lambda P: (float((slopes * P).sum()), slopes)
