"""Bayesian logistic regression, with a standard normal prior on each weight."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import splu
from scipy.special import expit

from tagsift._arrays import Array


class Rates(NamedTuple):
    """How often a source of answers says yes."""

    if_false: float
    if_true: float


# One of a person's answers in a hundred may be a slip.
CAREFUL = Rates(0.01, 0.99)


class Posterior(NamedTuple):
    """Laplace's approximation."""

    weights: Array  # the most probable
    precision: sparse.csc_array
    log_evidence: float


def fit_logistic(
    design: sparse.csr_array, offset: Array, targets: Array, weight: float, rates: Rates = CAREFUL
) -> Posterior:
    """Fit ``expit(offset + design @ weights)`` to `targets` from 0 to 1, each with this `weight`.

    The precision is factorised in the order of the columns, so the densest should come last.
    """
    transposed, reach = design.T.tocsr(), rates.if_true - rates.if_false

    def loss(weights: Array) -> tuple[float, Array]:
        true = expit(offset + design @ weights)
        said_true = rates.if_false + reach * true
        fit = targets @ np.log(said_true) + (1 - targets) @ np.log1p(-said_true)
        slope = reach * true * (1 - true) / (said_true * (1 - said_true))
        gradient = transposed @ (slope * (targets - said_true))
        return weights @ weights / 2 - weight * fit, weights - weight * gradient

    start = np.zeros(design.shape[1])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    true = expit(offset + design @ best.x)
    said_true = rates.if_false + reach * true
    curvature = weight * (reach * true * (1 - true)) ** 2 / (said_true * (1 - said_true))
    information = transposed @ sparse.diags_array(curvature) @ design
    precision = sparse.csc_array(information + sparse.eye_array(len(start)))
    pivots = splu(precision, "NATURAL", diag_pivot_thresh=0).U.diagonal()
    return Posterior(best.x, precision, float(-best.fun - np.log(pivots).sum() / 2))
