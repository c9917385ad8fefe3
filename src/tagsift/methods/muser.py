"""MUSER: a regression between a feature subspace and a label subspace."""

from dataclasses import dataclass
from typing import ClassVar

from tagsift._arrays import Array, Matrix
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, TuningGrid
from tagsift.solvers.matrices import typical_length, with_ones
from tagsift.solvers.neighbours import nearest_neighbours
from tagsift.solvers.subspaces import SubspaceSettings, fit_subspaces, heat_laplacian


@dataclass(kw_only=True, eq=False, repr=False)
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

    References
    ----------
    Li, Lyu and Feng, "Partial Multi-Label Learning via Multi-Subspace Representation",
    IJCAI 2020.
    """

    n_latent_labels: PositiveCount | None = None
    n_latent_features: PositiveCount | None = None
    label_weight: Positive = 1.0
    graph_weight: NonNegative = 1.0
    regressor_penalty: Positive = 1.0
    factor_penalty: Positive = 1.0
    n_neighbors: PositiveCount = 10
    max_iter: PositiveCount = 300
    tol: NonNegative = 1e-5
    scale: bool | str = True

    tuning_grid: ClassVar[TuningGrid] = {
        "factor_penalty": (1.0, 0.1, 10.0),
        "graph_weight": (1.0, 0.1),
    }

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        unit = typical_length(X)
        A, n_labels = with_ones(X / unit), candidates.shape[1]
        c = min(self.n_latent_labels or min(n_labels - n_labels // 5, 100), n_labels)
        settings = SubspaceSettings(
            c=c,
            m=min(self.n_latent_features or c, A.shape[1]),
            alpha=self.label_weight,
            beta=self.graph_weight,
            mu=self.regressor_penalty,
            eta=self.factor_penalty,
        )
        L, Y = heat_laplacian(*nearest_neighbours(X, self.n_neighbors)), candidates.astype(float)
        (_, B, P, W), history = fit_subspaces(A, Y, L, settings, self._stopping)
        self._record(history)
        scores = self._keep_weights(P @ (W @ B), unit, X)
        return self._judge(scores, scores, candidates)
