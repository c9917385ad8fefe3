"""Margins from classifiers that did not see the row, so that no tag vouches for itself."""

from dataclasses import replace

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._progress import showing_progress
from tagsift.solvers.learners import Classifiers, Learner

N_FOLDS = 3
# The folds' margins differ from one another by far more than this.
_TOLERANCE = 0.05


class CrossFitter:
    """Fits on fixed random folds. Each fit starts from the last, as labels change but little."""

    def __init__(self, learner: Learner, X: Matrix, rng: np.random.RandomState) -> None:
        self._learner, self._X = replace(learner, tolerance=_TOLERANCE), X
        self._fold = rng.permutation(X.shape[0]) % N_FOLDS
        self._fitted: dict[int, Classifiers] = {}

    def margins(self, labels: Array, known: Array | bool = True) -> Array:
        """Out-of-fold margins for the boolean `labels`, learnt where they are `known`."""
        margins = np.empty(labels.shape)
        for fold in np.unique(self._fold):
            held = self._fold == fold
            with showing_progress(None):
                self._fitted[fold] = self._learner.fit_labels(
                    self._X, labels, known & ~held[:, None], start=self._fitted.get(fold)
                )
            margins[held] = self._fitted[fold].margins(self._X[np.flatnonzero(held)])
        return margins
