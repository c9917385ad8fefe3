"""PML-fp: confidence-weighted ranking, guided by feature prototypes."""

from typing import Any, ClassVar

import numpy as np
from sklearn.metrics import euclidean_distances

from tagsift._arrays import Array, Matrix
from tagsift.methods.checks import check_number
from tagsift.methods.weighted_ranker import WeightedRanker
from tagsift.solvers.ranking import Prior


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
    coef_ : ndarray of shape (n_labels, n_features)
        Weights on the scaled features.
    intercept_ : ndarray of shape (n_labels,)
    objective_history_ : ndarray of shape (n_iter_,)
    n_iter_ : int
    label_names_ : list of str

    References
    ----------
    Xie and Huang, "Partial Multi-Label Learning", AAAI 2018.

    Examples
    --------
    >>> from tagsift import PMLFP
    >>> X = [[row / 100] for row in range(100)]
    >>> tags = [["low", "high"]] + [["low"]] * 49 + [["high"]] * 50
    >>> PMLFP(random_state=0).fit(X, tags).predict_tags([[0.0], [1.0]])
    [['low'], ['high']]
    """

    tuning_grid: ClassVar = {"ranking_weight": (30.0, 3.0), "prototype_weight": (10.0, 3.0, 1.0)}

    def __init__(
        self,
        *,
        ranking_weight: float = 30.0,
        prototype_weight: float = 10.0,
        max_iter: int = 100,
        tol: float = 1e-2,
        scale: bool = True,
        random_state: Any = None,
    ) -> None:
        self.ranking_weight = ranking_weight
        self.prototype_weight = prototype_weight
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_number(self.ranking_weight, "ranking_weight", above=0)
        check_number(self.prototype_weight, "prototype_weight", low=0)

    def _prior(self, X: Matrix, candidates: Array) -> Prior:
        prototypes = (X.T @ (candidates / np.maximum(candidates.sum(axis=0), 1))).T
        slopes = self.prototype_weight * euclidean_distances(X, prototypes)
        return lambda P: (float((slopes * P).sum()), slopes)
