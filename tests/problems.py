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
