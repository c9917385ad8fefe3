"""LIFT: multi-label learning with label-specific features."""

import math
import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix, dense
from tagsift._progress import showing_progress, track
from tagsift.methods.base import ScaledTagger
from tagsift.methods.checks import check_fits_machine
from tagsift.methods.parameters import Positive, PositiveShare, Seed, TuningGrid
from tagsift.solvers.learners import Learner
from tagsift.solvers.matrices import with_short_indices


@dataclass(kw_only=True, eq=False, repr=False)
class LIFT(ScaledTagger):
    """LIFT (Zhang and Wu, 2015), taking every candidate as true.

    For each tag, k-means finds centres among the rows that have it and among those that do not.
    The tag's classifier learns from a row's distances to those centres.

    The description that this follows was confirmed against released code. The default base
    learner differs from that code's in squaring the hinge loss.

    Parameters
    ----------
    ratio : float, default=0.1
        Each side gets this share of the smaller side's rows as centres, rounded up.
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss.
    C : float or None, default=1.0
        That SVM's cost of an error. None is 0.1 over the total variance of the features.
    scale : bool, "standard", "range" or "symmetric", default=True
        Scale the features to [0, 1]. Mostly-zero ones are only divided by their largest size.
        A name asks for unit variance, [0, 1] or [-1, 1].
    random_state : int, RandomState or None, default=None
        Seeds k-means.

    Examples
    --------
    >>> from tagsift import LIFT
    >>> X = [[0.0], [0.1], [0.9], [1.0]]
    >>> model = LIFT(random_state=0).fit(X, [["low"], ["low"], ["high"], ["high"]])
    >>> model.predict_tags([[0.95]])
    [['high']]
    """

    ratio: PositiveShare = 0.1
    estimator: BaseEstimator | None = None
    C: Positive | None = 1.0
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {"ratio": (0.1, 0.2), "C": (1.0, 0.1)}
    _scaling_kind = "range"

    def _centres_a_side(self, candidates: Matrix) -> list[int]:
        n_rows, n_present = candidates.shape[0], np.ravel(candidates.sum(axis=0))
        # Rounding first keeps 0.1 * 30 from becoming four centres.
        return [math.ceil(round(self.ratio * min(n, n_rows - n), 9)) for n in n_present]

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        (n_rows, n_features), sizes = X.shape, self._centres_a_side(candidates)
        n_bytes = 16 * (2 * n_rows * max(sizes) + n_features * sum(sizes))
        why = f"the distances of {n_rows:,} rows to {2 * sum(sizes):,} centres"
        check_fits_machine("LIFT", n_bytes, why)

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        learner, sizes = Learner(self.estimator, C=self.C), self._centres_a_side(candidates)
        X, rng = with_short_indices(X), check_random_state(self.random_state)
        self.centres_, self.classifiers_ = [], []
        for label, size in enumerate(track(sizes, "Fitting tags")):
            present = dense(candidates[:, [label]])
            sides = (np.flatnonzero(present), np.flatnonzero(~present))
            centres = np.vstack([_centres(X[rows], size, rng) for rows in sides])
            self.centres_.append(sparse.csr_array(centres) if sparse.issparse(X) else centres)
            with showing_progress(None):
                self.classifiers_.append(learner.fit_labels(_distances(X, centres), present))

    def _scores(self, X: Matrix) -> Array:
        tags = zip(self.centres_, self.classifiers_, strict=True)
        return np.hstack([fitted.margins(_distances(X, centres)) for centres, fitted in tags])


def _centres(X: Matrix, size: int, rng: np.random.RandomState) -> Array:
    if size == 0:
        return np.zeros((1, X.shape[1]))  # A placeholder: this tag's classifier is a constant.
    with warnings.catch_warnings():
        # Duplicate rows can leave fewer distinct centres than asked for, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(size, init="random", n_init=1, random_state=rng).fit(X).cluster_centers_


def _distances(X: Matrix, centres: Matrix) -> Array:
    return euclidean_distances(X, dense(centres))
