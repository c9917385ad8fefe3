"""PARTICLE. The numbers in the comments are those of the paper's equations."""

import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from typing import ClassVar, Literal

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from tagsift._arrays import Array, Matrix, MatrixLike
from tagsift._errors import TagsiftWarning
from tagsift.methods.base import Disambiguator
from tagsift.methods.checks import MAX_PAIRS, check_fits_machine, check_pairs
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Share, TuningGrid
from tagsift.solvers.count_posterior import fit_log_odds, look_up
from tagsift.solvers.learners import Learner
from tagsift.solvers.matrices import divide
from tagsift.solvers.neighbours import nearest_neighbours, neighbour_graph, reconstruction_weights
from tagsift.solvers.pairwise_votes import fit_pairs, with_virtual_label

_APPROXIMATE_FROM_ROWS = 50_000
_ROUNDING = 1e-12


@dataclass(kw_only=True, eq=False, repr=False)
class Particle(Disambiguator):
    """PARTICLE (Fang and Zhang, AAAI 2019): elicit credible labels, then rank labels in pairs.

    Confidence spreads over a graph of neighbours, the most confident candidates are taken as
    true, and one classifier for each pair of tags learns from those.

    This follows the paper, not its authors' released code, where the two differ. A pair of tags
    that all its training rows order alike always votes that way.

    Parameters
    ----------
    mode : {"vls", "map"}, default="vls"
        Predict by virtual label splitting or by maximum a posteriori reasoning.
    n_neighbors : int, default=10
        The paper's k.
    alpha : float, default=0.95
        How much of a row's confidence comes from its neighbours. At the paper's value barely
        more than one tag a row stays credible; try 0 if rows have several true tags.
    threshold : float, default=0.9
        The paper's thr: the confidence at which a candidate is credible.
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss.
    C : float or None, default=1.0
        That SVM's cost of an error. None is 0.1 over the total variance of the features.
    max_iter : int, default=1000
        The most rounds of propagation.
    tol : float, default=1e-5
        Propagation stops when no confidence changes by more than this.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found. "approximate" needs the extra ``tagsift[neighbours]``. "auto"
        takes it, if installed, for 50,000 rows or more of features that are not mostly zero.
    max_pairs : int or None, default=100_000
        Refuse data with more pairs of tags than this. None lifts the limit.
    scale : bool, "standard", "range" or "symmetric", default=True
        Scale the features to [0, 1]. Mostly-zero ones are only divided by their largest size.
        A name asks for unit variance, [0, 1] or [-1, 1].
    n_jobs : int, default=None
        How many pairs are fitted at once. -1 uses every core.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        The normalised confidence of Eq. 6, and 0 outside the candidates. It ranks a row's
        candidates and is no probability.
    credible_labels_ : array of shape (n_rows, n_labels)
        The 0/1 labels of Eq. 7.
    n_iter_ : int
        The rounds of propagation that were run.

    Examples
    --------
    >>> from tagsift import Particle
    >>> X = [[0.0, 1.0], [0.1, 1.0], [0.1, 0.9], [0.9, 0.1], [1.0, 0.1], [1.0, 0.0]]
    >>> candidates = [[1, 0], [1, 1], [1, 0], [0, 1], [0, 1], [0, 1]]
    >>> Particle(n_neighbors=2).fit(X, candidates).credible_labels_[1]
    array([1, 0])
    """

    mode: Literal["vls", "map"] = "vls"
    n_neighbors: PositiveCount = 10
    alpha: Share = 0.95
    threshold: Share = 0.9
    estimator: BaseEstimator | None = None
    C: Positive | None = 1.0
    max_iter: PositiveCount = 1000
    tol: NonNegative = 1e-5
    search: Literal["auto", "exact", "approximate"] = "auto"
    max_pairs: PositiveCount | None = MAX_PAIRS
    scale: bool | str = True
    n_jobs: int | None = None

    tuning_grid: ClassVar[TuningGrid] = {"alpha": (0.95, 0.5, 0.0), "threshold": (0.9, 0.6)}
    _scaling_kind = "range"

    @available_if(lambda self: self.mode == "map")
    def predict_proba(self, X: MatrixLike) -> Array:
        """The posterior of Eq. 14, shape (n_rows, n_labels). Only with ``mode="map"``."""
        return expit(self.decision_function(X))

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        learner = Learner(self.estimator, self.n_jobs, self.C)
        distances, neighbours = nearest_neighbours(
            X, self.n_neighbors, approximate=self._approximates(X)
        )
        weights = reconstruction_weights(X, neighbours)  # Eq. 1
        spread, self.n_iter_ = propagate(weights, candidates, self.alpha, self.max_iter, self.tol)
        confidence = aggregate(spread, distances, neighbours)
        credible = elicit(confidence, candidates, self.threshold)

        if self.mode == "vls":
            high, low = with_virtual_label(credible), with_virtual_label(~candidates)
            self.votes_ = fit_pairs(learner, X, high, low, weighted=True)
            self.log_odds_ = None
        else:
            self.votes_ = fit_pairs(learner, X, credible, ~candidates, weighted=False)
            counts = self.votes_(X).astype(int)
            self.log_odds_ = fit_log_odds(counts, candidates, candidates.shape[1])  # Eqs. 15-18
        return confidence, credible

    def _scores(self, X: Matrix) -> Array:
        votes = self.votes_(X)  # Eqs. 10 and 11, or Eq. 13
        if self.log_odds_ is None:
            return votes[:, :-1] - votes[:, -1:]  # Eq. 12
        return look_up(self.log_odds_, votes.astype(int))  # Eq. 14

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        check_pairs("PARTICLE", candidates.shape[1], X.shape[1], self.max_pairs)
        super()._check_size(X, candidates)
        if self.search == "approximate" and sparse.issparse(X):
            check_fits_machine("PARTICLE", 8 * X.shape[0] * X.shape[1], "a dense copy of X")

    def _approximates(self, X: Matrix) -> bool:
        if self.search != "auto" or sparse.issparse(X) or X.shape[0] < _APPROXIMATE_FROM_ROWS:
            return self.search == "approximate"
        if find_spec("faiss"):
            return True
        warnings.warn(
            f"PARTICLE will compare every pair of {X.shape[0]:,} rows, which is slow. Install the "
            "extra tagsift[neighbours] for an approximate search, or use Sift.",
            TagsiftWarning,
            stacklevel=2,
        )
        return False


def propagate(
    weights: Matrix, candidates: Array, alpha: float, max_iter: int, tol: float
) -> tuple[Array, int]:
    """Spread confidence over the graph whose row j rebuilds row j. Return F* and the rounds run."""
    degrees = weights.sum(axis=1)
    H_transposed = sparse.diags_array(1 / np.where(degrees > 0, degrees, 1)) @ weights
    # Eq. 4 leaves confidence on the candidates only, so F is held as one number for each of them.
    rows, _ = candidates.nonzero()
    passes = _between_candidates(H_transposed, candidates)
    F = start = 1 / candidates.sum(axis=1)[rows]  # Eq. 2
    n_iter, change = 0, np.inf
    while n_iter < max_iter and change > tol:
        spread = alpha * (passes @ F) + (1 - alpha) * start  # Eq. 3
        totals = np.bincount(rows, spread)[rows]
        previous, F = F, divide(spread, totals, otherwise=start)  # Eq. 4
        n_iter, change = n_iter + 1, np.abs(F - previous).max(initial=0)
    if change > tol:
        warnings.warn(
            f"PARTICLE's propagation did not settle in {max_iter} rounds. Raise max_iter.",
            ConvergenceWarning,
            stacklevel=2,
        )
    final = np.zeros(candidates.shape)
    final[candidates] = F
    return final, n_iter


def _between_candidates(graph: sparse.csr_array, candidates: Array) -> sparse.csr_array:
    """The graph between rows, as one between their candidates that have the same label."""
    rows, labels = candidates.nonzero()
    number = np.cumsum(candidates).reshape(candidates.shape) - 1
    edges = graph[rows].tocoo()
    shared = candidates[edges.col, labels[edges.row]]
    targets, sources = edges.row[shared], number[edges.col, labels[edges.row]][shared]
    return sparse.csr_array((edges.data[shared], (targets, sources)), shape=(len(rows), len(rows)))


def aggregate(F: Array, distances: Array, neighbours: Array) -> Array:
    """Each row's confidence by the vote of its neighbours, stretched to [0, 1]."""
    omega = 1 - divide(distances, distances.sum(axis=1, keepdims=True))  # Eq. 5
    if omega.shape[1] == 1:
        omega[:] = 1  # Eq. 5 would give a lone neighbour no say.
    confidence = neighbour_graph(neighbours, omega) @ F  # Eq. 6
    confidence -= confidence.min(axis=1, keepdims=True)
    # Footnote 2. Where the neighbours favour no label, nothing speaks against any candidate.
    width = confidence.max(axis=1, keepdims=True)
    return divide(confidence, width * (width > _ROUNDING), otherwise=1)


def elicit(confidence: Array, candidates: Array, threshold: float) -> Array:
    """The candidates that reach `threshold`, and each row's best, with any that tie with it."""
    best = (confidence * candidates).max(axis=1, keepdims=True)
    return candidates & (confidence >= np.minimum(threshold, best) - _ROUNDING)  # Eq. 7
