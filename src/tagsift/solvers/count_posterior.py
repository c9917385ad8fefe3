"""Bayes' rule on a count for each label: of votes in PARTICLE, of neighbours in ML-KNN."""

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix


def fit_log_odds(counts: Matrix, labels: Matrix, n_values: int, smoothing: float = 1) -> Array:
    """The log odds of each label given each count below `n_values`, shape (n_labels, n_values).

    `counts` and the 0/1 `labels` have shape (n_rows, n_labels), and stay sparse if they come so.
    Equations are PARTICLE's.
    """
    (n_rows, n_labels), n_present = labels.shape, labels.sum(axis=0)
    prior = (smoothing + n_present[:, None]) / (2 * smoothing + n_rows)  # Eq. 16

    def tally(values: Matrix, totals: Array | int) -> Array:  # Eq. 17
        entries = sparse.coo_array(values)
        places = entries.data + n_values * entries.col.astype(int)
        kappa = np.bincount(places, minlength=n_labels * n_values).reshape(n_labels, n_values)
        kappa[:, 0] = totals - kappa[:, 1:].sum(axis=1)
        return kappa

    def likelihood(kappa: Array) -> Array:  # Eq. 18
        return (smoothing + kappa) / (smoothing + kappa).sum(axis=1, keepdims=True)

    present = tally(counts * labels, n_present)
    absent = tally(counts, n_rows) - present
    return np.log(prior * likelihood(present) / ((1 - prior) * likelihood(absent)))  # Eq. 15


def look_up(log_odds: Array, counts: Array) -> Array:
    """The log odds of each row's labels, shape (n_rows, n_labels)."""
    return log_odds[np.arange(len(log_odds)), counts]
