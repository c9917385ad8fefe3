"""MUSER: a regression between a feature subspace and a label subspace."""

from typing import ClassVar

from tagsift._arrays import Array, Matrix
from tagsift.methods.checks import check_number
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.solvers.matrices import typical_length, with_ones
from tagsift.solvers.neighbours import nearest_neighbours
from tagsift.solvers.subspaces import fit_subspaces, heat_laplacian


class MUSER(LinearDisambiguator):
    """Regresses latent labels Z, smooth over a neighbour graph L, on projected features XP.

    The scores are XPWB at a minimum of::

        1/2 |Z - XPW|² + alpha/2 |Y - ZB|² + beta/2 tr(Z'LZ)
            + mu/2 |W|² + eta/2 (|Z|² + |B|² + |P|²)

    The objective comes from public code of unstated authorship: this is not known to reproduce
    the paper. The paper asks for an orthonormal P and that code normalises its rows; here its
    penalty alone bounds P, so that no step raises the objective. Our other choices: rows are
    brought to a typical length of 1 and given an intercept, the descent starts from Y's singular
    vectors, and the steps on P and Z are exact or by conjugate gradients.

    Parameters
    ----------
    n_latent_labels : int or None, default=None
        c. By default four fifths of the labels, rounded up, and at most 100.
    n_latent_features : int or None, default=None
        m. By default c, as PW has no higher rank, and never more than there are features.
    label_weight : float, default=1.0
        alpha.
    graph_weight : float, default=1.0
        beta.
    regressor_penalty : float, default=1.0
        mu.
    factor_penalty : float, default=1.0
        eta.
    n_neighbors : int, default=10
        Neighbours of each row in the heat-kernel graph.
    max_iter : int, default=300
        The most rounds.
    tol : float, default=1e-5
        Stop when a round changes the objective by less than this share.
    scale : bool, default=True
        Standardise the features, as fitted on the training rows.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        The candidates' scores, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The candidates that score more like a candidate than like a non-candidate.
    coef_ : ndarray of shape (n_labels, n_features)
        Weights on the scaled features.
    intercept_ : ndarray of shape (n_labels,)
    objective_history_ : ndarray of shape (n_iter_,)
    n_iter_ : int
    label_names_ : list of str

    References
    ----------
    Li, Lyu and Feng, "Partial Multi-Label Learning via Multi-Subspace Representation",
    IJCAI 2020.

    Examples
    --------
    >>> from tagsift import MUSER
    >>> X = [[row / 100] for row in range(100)]
    >>> tags = [["low", "high"]] + [["low"]] * 49 + [["high"]] * 50
    >>> MUSER().fit(X, tags).predict_tags([[0.0], [1.0]])
    [['low'], ['high']]
    """

    tuning_grid: ClassVar = {"factor_penalty": (1.0, 0.1, 10.0), "graph_weight": (1.0, 0.1)}

    def __init__(
        self,
        *,
        n_latent_labels: int | None = None,
        n_latent_features: int | None = None,
        label_weight: float = 1.0,
        graph_weight: float = 1.0,
        regressor_penalty: float = 1.0,
        factor_penalty: float = 1.0,
        n_neighbors: int = 10,
        max_iter: int = 300,
        tol: float = 1e-5,
        scale: bool = True,
    ) -> None:
        self.n_latent_labels = n_latent_labels
        self.n_latent_features = n_latent_features
        self.label_weight = label_weight
        self.graph_weight = graph_weight
        self.regressor_penalty = regressor_penalty
        self.factor_penalty = factor_penalty
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale

    def _check_parameters(self) -> None:
        if self.n_latent_labels is not None:
            check_number(self.n_latent_labels, "n_latent_labels", low=1, integer=True)
        if self.n_latent_features is not None:
            check_number(self.n_latent_features, "n_latent_features", low=1, integer=True)
        check_number(self.label_weight, "label_weight", above=0)
        check_number(self.graph_weight, "graph_weight", low=0)
        check_number(self.regressor_penalty, "regressor_penalty", above=0)
        check_number(self.factor_penalty, "factor_penalty", above=0)
        check_number(self.n_neighbors, "n_neighbors", low=1, integer=True)

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        unit = typical_length(X)
        A, n_labels = with_ones(X / unit), candidates.shape[1]
        c = min(self.n_latent_labels or min(n_labels - n_labels // 5, 100), n_labels)
        (_, B, P, W), history = fit_subspaces(
            A,
            candidates.astype(float),
            heat_laplacian(*nearest_neighbours(X, self.n_neighbors)),
            c=c,
            m=min(self.n_latent_features or c, A.shape[1]),
            alpha=self.label_weight,
            beta=self.graph_weight,
            mu=self.regressor_penalty,
            eta=self.factor_penalty,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        self._record(history)
        scores = self._keep_weights(P @ (W @ B), unit, X)
        return self._judge(scores, scores, candidates)
