"""fPML: labels and features factorised together."""

from typing import Any, ClassVar

from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift.methods.checks import check_number
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.solvers.factorisation import factorise
from tagsift.solvers.matrices import typical_length


class FPML(LinearDisambiguator):
    """Rebuilds the labels as GS from an embedding G of the rows that also rebuilds the features.

    The scores are XW at a minimum, over non-negative G and S, of::

        |Y - GS|² + lambda1 |X - GF|² + lambda2 |XW - GS|² + lambda3 |W|_1

    The idea and the paper's defaults are second-hand and the objective is unconfirmed: this is
    not known to reproduce the paper. Our choices: the rank; an intercept; a start from the
    commonest labels; and rows brought to a typical length of 1, with `sparsity_penalty` set for
    that scale (lambda3 = 10 is reported for the paper).

    Parameters
    ----------
    rank : int or None, default=None
        r, the width of G. By default the number of labels, and at most 100.
    feature_weight : float, default=1.0
        lambda1.
    fit_weight : float, default=1.0
        lambda2.
    sparsity_penalty : float, default=1.0
        lambda3.
    max_iter : int, default=300
        The most rounds.
    tol : float, default=1e-4
        Stop when a round changes the objective by less than this share.
    scale : bool, default=True
        Standardise the features, as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Perturbs the start.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        GS on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The most confident candidates, less as many as score like non-candidates.
    coef_ : ndarray of shape (n_labels, n_features)
        Weights on the scaled features.
    intercept_ : ndarray of shape (n_labels,)
    objective_history_ : ndarray of shape (n_iter_,)
    n_iter_ : int
    label_names_ : list of str

    References
    ----------
    Yu, Chen, Domeniconi, Wang, Li, Zhang and Wu, "Feature-Induced Partial Multi-label
    Learning", ICDM 2018.

    Examples
    --------
    >>> from tagsift import FPML
    >>> X = [[row / 100] for row in range(100)]
    >>> tags = [["low", "high"]] + [["low"]] * 49 + [["high"]] * 50
    >>> FPML(random_state=0).fit(X, tags).predict_tags([[0.0], [1.0]])
    [['low'], ['high']]
    """

    tuning_grid: ClassVar = {"sparsity_penalty": (1.0, 0.1, 10.0), "feature_weight": (1.0, 0.1)}

    def __init__(
        self,
        *,
        rank: int | None = None,
        feature_weight: float = 1.0,
        fit_weight: float = 1.0,
        sparsity_penalty: float = 1.0,
        max_iter: int = 300,
        tol: float = 1e-4,
        scale: bool = True,
        random_state: Any = None,
    ) -> None:
        self.rank = rank
        self.feature_weight = feature_weight
        self.fit_weight = fit_weight
        self.sparsity_penalty = sparsity_penalty
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale
        self.random_state = random_state

    def _check_parameters(self) -> None:
        if self.rank is not None:
            check_number(self.rank, "rank", low=1, integer=True)
        check_number(self.feature_weight, "feature_weight", low=0)
        check_number(self.fit_weight, "fit_weight", above=0)
        check_number(self.sparsity_penalty, "sparsity_penalty", low=0)

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        unit = typical_length(X)
        (G, S, _, W), history = factorise(
            X / unit,
            candidates.astype(float),
            rank=self.rank or min(candidates.shape[1], 100),
            l1=self.feature_weight,
            l2=self.fit_weight,
            l3=self.sparsity_penalty,
            max_iter=self.max_iter,
            tol=self.tol,
            rng=check_random_state(self.random_state),
        )
        self._record(history)
        return self._judge(G @ S, self._keep_weights(W, unit, X), candidates)
