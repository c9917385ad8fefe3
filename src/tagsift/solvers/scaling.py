"""Column scaling that keeps mostly-zero features sparse."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._state import storable
from tagsift.solvers.matrices import divide

ScalingKind = Literal["none", "standard", "range", "symmetric"]

_SPARSE_BELOW = 0.25


def is_mostly_zero(X: Matrix) -> bool:
    """Judged by the values, not the container, so that dense and CSR input agree."""
    filled = np.count_nonzero(X) if isinstance(X, np.ndarray) else X.count_nonzero()
    return bool(filled < _SPARSE_BELOW * X.shape[0] * X.shape[1])


@storable("scaling")
@dataclass(frozen=True)
class Scaling:
    """``(X - offset) * factor``. With no offset the result is CSR, otherwise dense."""

    offset: Array | None
    factor: Array

    def __call__(self, X: Matrix) -> Matrix:
        if self.offset is None:
            return sparse.csr_array(X) @ sparse.diags_array(self.factor)
        return np.ascontiguousarray((dense(X) - self.offset) * self.factor)


def fit_scaling(X: Matrix, kind: ScalingKind) -> Scaling:
    """Scale columns to unit variance, to [0, 1] ("range") or to [-1, 1] ("symmetric").

    A shift would fill mostly-zero features in, so they are only divided by their largest size.
    A column that was constant in training gets a factor of 0, whatever it holds later.
    """
    n_features = X.shape[1]
    if is_mostly_zero(X):
        spread = np.ones(n_features) if kind == "none" else dense(abs(X).max(axis=0)).ravel()
        return Scaling(None, divide(1, spread))
    X = np.ascontiguousarray(dense(X))
    low, width = X.min(axis=0), np.ptp(X, axis=0)
    match kind:
        case "none":
            return Scaling(np.zeros(n_features), np.ones(n_features))
        case "standard":
            return Scaling(X.mean(axis=0), divide(1, X.std(axis=0) * (width > 0)))
        case "range":
            return Scaling(low, divide(1, width))
        case "symmetric":
            return Scaling(low + width / 2, divide(1, width / 2))
