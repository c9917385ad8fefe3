"""Small synthetic problems with known truth."""

import numpy as np


def over_tagged(n_rows=120, n_labels=4, n_features=8, noise=0.2, spread=0.3, seed=0):
    """Return X, candidates and truth. A row lies near the sum of its true labels' centres."""
    rng = np.random.default_rng(seed)
    truth = rng.random((n_rows, n_labels)) < 0.4 / n_labels
    truth[np.arange(n_rows), rng.integers(n_labels, size=n_rows)] = True
    centres = rng.normal(size=(n_labels, n_features))
    X = truth @ centres + spread * rng.normal(size=(n_rows, n_features))
    candidates = truth | (rng.random(truth.shape) < noise)
    return X, candidates.astype(int), truth.astype(int)


def one_label_each(n_rows=900, n_labels=5, flipped=0.1, spread=0.7, seed=0):
    """Return X, given labels and truth. A `flipped` share of the rows has a random other label."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(n_labels, size=n_rows)
    X = rng.normal(size=(n_labels, 10))[classes] + spread * rng.normal(size=(n_rows, 10))
    given = classes + rng.integers(1, n_labels, n_rows) * (rng.random(n_rows) < flipped)
    return X, *np.eye(n_labels, dtype=int)[[given % n_labels, classes]]
