"""Bayes' rule on a count for each label: of votes in PARTICLE, of neighbours in ML-KNN."""

import numpy as np

from tagsift._arrays import Array


def fit_log_odds(counts: Array, labels: Array, n_values: int, smoothing: float = 1) -> Array:
    """The log odds of each label given each count below `n_values`, shape (n_labels, n_values).

    `counts` and the boolean `labels` have shape (n_rows, n_labels). Equations are PARTICLE's.
    """
    n_rows, n_labels = labels.shape
    prior = (smoothing + labels.sum(axis=0)[:, None]) / (2 * smoothing + n_rows)  # Eq. 16
    cells = counts + n_values * np.arange(n_labels)

    def likelihood(rows: Array) -> Array:
        kappa = np.bincount(cells[rows], minlength=n_labels * n_values)  # Eq. 17
        smoothed = smoothing + kappa.reshape(n_labels, n_values)
        return smoothed / smoothed.sum(axis=1, keepdims=True)  # Eq. 18

    return np.log(prior * likelihood(labels) / ((1 - prior) * likelihood(~labels)))  # Eq. 15


def look_up(log_odds: Array, counts: Array) -> Array:
    """The log odds of each row's labels, shape (n_rows, n_labels)."""
    return log_odds[np.arange(len(log_odds)), counts]
