"""RBF support-vector regression for many targets that share one kernel."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
from scipy.linalg import get_lapack_funcs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift._state import storable
from tagsift.solvers.history import Stopping
from tagsift.solvers.proximal import soft_threshold

_ROWS_A_BATCH = 1000
_PENALTY, _RELAXATION = 0.2, 1.7


@storable("support_vectors")
@dataclass(frozen=True)
class SupportVectors:
    """Predicts ``exp(-gamma |x - rows|²) @ weights + intercept``."""

    rows: Matrix
    weights: Array
    intercept: Array
    gamma: float

    def __call__(self, X: Matrix) -> Array:
        parts = [
            rbf_kernel(X[batch], self.rows, gamma=self.gamma) @ self.weights
            for batch in gen_batches(X.shape[0], _ROWS_A_BATCH)
        ]
        return np.vstack(parts) + self.intercept


def fit_support_vectors(
    X: Matrix, targets: Array, *, gamma: float, C: float, epsilon: float, stopping: Stopping
) -> tuple[SupportVectors, bool]:
    """Fit one regressor a column of `targets`. Return them, and whether they converged.

    Each dual is ``min b'Kb/2 - y'b + epsilon |b|_1`` over ``|b| <= C`` with ``sum(b) = 0``. ADMM
    solves them all with one inverse and one matrix product a round, where LIBSVM would start
    afresh for every label.
    """
    K = rbf_kernel(X, gamma=gamma)
    means = K.mean(axis=0)
    # On weights that sum to 0 the kernel acts as its centred form does.
    K -= means
    K -= means[:, None] - means.mean()
    rho = _PENALTY
    K[np.diag_indices_from(K)] += rho
    # Single precision halves the time of a round, and is far finer than the tolerance.
    inverse = _invert_in_place(K).astype(np.float32)
    del K
    centred = (targets - targets.mean(axis=0)).astype(np.float32)
    z = u = np.zeros_like(centred)
    for _ in track(range(stopping.max_iter), "Fitting the support vectors"):
        pull = centred + rho * (z - u)
        b = inverse @ (pull - pull.mean(axis=0))
        relaxed = u + z + _RELAXATION * (b - z)
        before, z = z, np.clip(soft_threshold(relaxed, epsilon / rho), -C, C)
        u = relaxed - z
        if converged := bool(
            rho * max(norm(b - z), norm(z - before)) <= stopping.tol * norm(centred)
        ):
            break
    # b, unlike its sparse copy z, sums to 0 exactly; rho u is what is left of each target.
    weights = b - b.mean(axis=0, dtype=float)
    intercept = (targets - rho * u).mean(axis=0) - means @ weights
    return SupportVectors(X, weights, intercept, gamma), converged


def _invert_in_place(K: Array) -> Array:
    """The inverse of a positive definite matrix, in its own memory."""
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (K,))
    upper = invert(factorise(K.T, overwrite_a=True)[0], overwrite_c=True)[0]
    for row in range(len(upper)):
        upper[row + 1 :, row] = upper[row, row + 1 :]
    return upper.T
