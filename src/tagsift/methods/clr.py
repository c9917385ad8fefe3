"""Calibrated label ranking."""

from dataclasses import dataclass
from typing import ClassVar

from sklearn.base import BaseEstimator

from tagsift._arrays import Array, Matrix, dense
from tagsift.methods.base import ScaledTagger
from tagsift.methods.checks import MAX_PAIRS, check_pairs
from tagsift.methods.parameters import Positive, PositiveCount, TuningGrid
from tagsift.solvers.learners import Learner
from tagsift.solvers.pairwise_votes import fit_pairs, with_virtual_label


@dataclass(kw_only=True, eq=False, repr=False)
class CLR(ScaledTagger):
    """Calibrated label ranking (Fürnkranz et al., 2008), taking every candidate as true.

    One classifier votes on each pair of tags, and one on each tag against a virtual label. The
    predicted tags are those with at least the virtual label's votes.

    The description that this follows was confirmed against released code. It leaves the base
    learner open.

    Parameters
    ----------
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss.
    C : float or None, default=None
        That SVM's cost of an error. None is 0.1 over the total variance of the features.
    max_pairs : int or None, default=100_000
        Refuse data with more pairs of tags than this. None lifts the limit.
    scale : bool, "standard", "range" or "symmetric", default=True
        Standardise the features. Mostly-zero ones are only divided by their largest size.
        A name asks for unit variance, [0, 1] or [-1, 1].
    n_jobs : int, default=None
        How many pairs are fitted at once. -1 uses every core.

    Examples
    --------
    >>> from tagsift import CLR
    >>> X = [[0.0], [0.1], [0.9], [1.0]]
    >>> CLR().fit(X, [["low"], ["low"], ["high"], ["high"]]).predict_tags([[0.95]])
    [['high']]
    """

    estimator: BaseEstimator | None = None
    C: Positive | None = None
    max_pairs: PositiveCount | None = MAX_PAIRS
    scale: bool | str = True
    n_jobs: int | None = None

    tuning_grid: ClassVar[TuningGrid] = {"C": (None, 1e-4, 1e-2, 1.0)}

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        check_pairs("CLR", candidates.shape[1], X.shape[1], self.max_pairs)

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        learner = Learner(self.estimator, self.n_jobs, self.C)
        present = dense(candidates)
        high, low = with_virtual_label(present), with_virtual_label(~present)
        self.votes_ = fit_pairs(learner, X, high, low, weighted=False)

    def _scores(self, X: Matrix) -> Array:
        votes = self.votes_(X)
        # Half a vote puts a tie with the virtual label on the positive side.
        return votes[:, :-1] - votes[:, -1:] + 0.5
