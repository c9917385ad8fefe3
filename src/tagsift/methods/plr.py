"""PML-PLR. The numbers in the comments are those of the class's docstring, not of the paper."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import LinearOperator, minres
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state, gen_batches

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.methods.iterative import IterativeDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Seed, TuningGrid
from tagsift.solvers.anchors import AnchorKernel, affinities
from tagsift.solvers.history import has_stopped_falling
from tagsift.solvers.label_sets import credible_candidates
from tagsift.solvers.matrices import squared_norm
from tagsift.solvers.proximal import polar, project_to_simplex

_MU = 1000.0
_ANCHORS_A_FEATURE, _N_NEIGHBOURS = 5, 5
_BATCH_ROWS = 256
_CUT = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class PLR(IterativeDisambiguator):
    """Fits a kernel regression to pseudo-labels F, which a matrix C rebuilds from other rows.

    K is a centred RBF kernel on at most five anchor rows a feature, with a column of ones. G holds
    the rows' squared distances, and L is the Laplacian of a five-neighbour graph. Q is orthogonal
    and C's rows lie on the simplex. From ``F = Y``, ``C = I``, ``E = 0`` and a random H, with
    mu = 1000::

        |KW - F|² + |QY - F|² + |Y - CHP|² + sum(G * C)
            + a |Y - HP|_1 + b tr(F'CLF) + lambda |W|²                           (1)

        W = (K'K + lambda I)^-1 K'F                                              (2)
        Q = polar(FY')                                                           (3)
        P = polar(H'(2 C'Y + mu (Y - E)))                                        (4)
        H = (mu I - 2 C'C)^-1 (mu (Y - E) - 2 C'Y) P'                            (5)
        C = the projection of (2 YP'H' + 2b LFF' - G) pinv(2 HH')                (6)
        E = max(Y - HP - a/mu, 0)                                                (7)
        F = Y * (F * (KW + QY) - max(F - 1, 0)) / (2F + b (LC' + CL) F)          (8)

    The scores are KW, and the predicted tags are those above 0.5.

    Built from a written reading of the authors' code, not from the paper, and never run against
    that code. Its departures from (1) are kept: the signs of C's terms in (5) and of L's in (6),
    and the one-sided (7). So (1) may rise, which often ends the fit at round 6. Memory is 16 bytes
    x rows², and a round costs rows² x tags.

    Parameters
    ----------
    noise_penalty : float, default=0.1
        a.
    graph_weight : float, default=0.01
        b.
    ridge_penalty : float, default=1.0
        lambda.
    max_iter : int, default=40
        The most rounds.
    tol : float, default=1e-4
        From round 6, stop when (1) falls by less than this share, or rises.
    scale : bool, default=True
        Scale the features to [-1, 1], as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Draws the anchors and the first H.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        F, scaled into [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The most confident candidates, less as many as score like non-candidates. This is our rule.

    References
    ----------
    Chen et al., "Pseudo-Label Reconstruction for Partial Multi-Label Learning", IJCAI 2025.
    """

    noise_penalty: NonNegative = 0.1
    graph_weight: NonNegative = 0.01
    ridge_penalty: Positive = 1.0
    max_iter: PositiveCount = 40
    tol: NonNegative = 1e-4
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {
        "ridge_penalty": (1.0, 0.1, 10.0),
        "graph_weight": (0.01, 0.1),
    }
    _scaling_kind = "symmetric"

    def _memory(self, X: Matrix, candidates: Matrix) -> tuple[float, str]:
        (n_rows, n_labels), n_anchors = candidates.shape, _n_anchors(X)
        return (
            8 * n_rows * (2 * n_rows + 4 * n_anchors) + 128 * (n_rows + n_labels) * n_labels,
            f"two matrices between all {n_rows:,} rows, and dense arrays of {n_labels:,} tags",
        )

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        a, b, lam = self.noise_penalty, self.graph_weight, self.ridge_penalty
        (n_rows, n_labels), rng = candidates.shape, check_random_state(self.random_state)
        kernel, B = AnchorKernel(X, _n_anchors(X), rng), affinities(X, _N_NEIGHBOURS)
        K, L = kernel.K, sparse.csr_array(laplacian((B + B.T) / 2))
        factor = cho_factor(K.T @ K + lam * np.eye(K.shape[1]))
        G, C = euclidean_distances(X, squared=True), np.eye(n_rows)
        F = Y = candidates.astype(float)
        E, H = np.zeros_like(Y), rng.standard_normal((n_rows, n_labels - n_labels // 5))
        # Only QY is needed, and Y's triangular factor gives it without a rows x rows Q.
        triangle = np.linalg.qr(Y).R
        objective: list[float] = []
        for _ in track(range(self.max_iter), "Rebuilding the pseudo-labels"):
            W = cho_solve(factor, K.T @ F)  # (2)
            KW, CtY = K @ W, C.T @ Y
            QY = polar(F @ triangle.T) @ triangle  # (3)
            P = polar(H.T @ (2 * CtY + _MU * (Y - E)))  # (4)
            H = _solve_for_h(C, (_MU * (Y - E) - 2 * CtY) @ P.T)  # (5)
            inverse = np.linalg.pinv(H, 1e-7)  # pinv(HH') is inverse' inverse
            pull = Y @ (P.T @ (H.T @ inverse.T)) + b * (L @ F) @ (F.T @ inverse.T)
            pull -= G @ inverse.T / 2
            for rows in gen_batches(n_rows, _BATCH_ROWS):
                C[rows] = project_to_simplex(pull[rows] @ inverse)  # (6)
            HP = H @ P
            E = np.maximum(Y - HP - a / _MU, 0)  # (7)
            push = 2 * F + b * (L @ (C.T @ F) + C @ (L @ F)) + 2e-16
            F = Y * (F * (KW + QY) - np.maximum(F - 1, 0)) / push  # (8)

            fit = squared_norm(KW - F) + squared_norm(QY - F) + squared_norm(Y - C @ HP)
            graphs = np.vdot(G, C) + b * np.vdot(F, C @ (L @ F))
            sizes = a * np.abs(Y - HP).sum() + lam * squared_norm(W)
            objective.append(float(fit + graphs + sizes))  # (1)
            if has_stopped_falling(objective, self.tol):
                break
        self._record_rounds(objective)
        self.regression_ = kernel.regression(W)
        return F / max(F.max(), 1), credible_candidates(F, KW, candidates)

    def _scores(self, X: Matrix) -> Array:
        return self.regression_(X)

    def _label_sets(self, X: Matrix) -> Array:
        return self._scores(X) > _CUT


def _n_anchors(X: Matrix) -> int:
    return min(X.shape[0], _ANCHORS_A_FEATURE * X.shape[1])


def _solve_for_h(C: Array, right: Array) -> Array:
    """Solve ``(mu I - 2 C'C) H = right``. It is near mu I, so MINRES needs only a few products."""

    def multiply(flat: Array) -> Array:
        H = flat.reshape(right.shape)
        return (_MU * H - 2 * (C.T @ (C @ H))).ravel()

    system = LinearOperator((right.size, right.size), multiply, dtype=float)
    return minres(system, right.ravel(), rtol=1e-12)[0].reshape(right.shape)
