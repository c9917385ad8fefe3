"""Binary relevance: the baseline that believes every candidate."""

from dataclasses import dataclass
from typing import ClassVar

from sklearn.base import BaseEstimator

from tagsift._arrays import Array, Matrix, dense
from tagsift.methods.base import ScaledTagger
from tagsift.methods.checks import check_fits_machine
from tagsift.methods.parameters import Positive, TuningGrid
from tagsift.solvers.learners import Learner


@dataclass(kw_only=True, eq=False, repr=False)
class BinaryRelevance(ScaledTagger):
    """One binary classifier for each tag, trained as if every candidate were true.

    It has the base learner of `MILI`, so the gap between the two is what cleaning adds.

    Parameters
    ----------
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss.
    C : float or None, default=None
        That SVM's cost of an error. None is 0.1 over the total variance of the features.
    scale : bool, "standard", "range" or "symmetric", default=True
        Standardise the features. Mostly-zero ones are only divided by their largest size.
        A name asks for unit variance, [0, 1] or [-1, 1].
    n_jobs : int, default=None
        How many tags are fitted at once. -1 uses every core.

    Examples
    --------
    >>> from tagsift import BinaryRelevance
    >>> X = [[0.0], [0.1], [0.9], [1.0]]
    >>> model = BinaryRelevance().fit(X, [["low"], ["low"], ["high"], ["high"]])
    >>> model.predict_tags([[0.95]])
    [['high']]
    """

    estimator: BaseEstimator | None = None
    C: Positive | None = None
    scale: bool | str = True
    n_jobs: int | None = None

    tuning_grid: ClassVar[TuningGrid] = {"C": (None, 1e-4, 1e-2, 1.0)}

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        n_rows, n_labels = candidates.shape
        n_bytes = n_labels * (3 * n_rows + 8 * X.shape[1])
        check_fits_machine("BinaryRelevance", n_bytes, f"the classifiers of {n_labels:,} tags")

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        learner = Learner(self.estimator, self.n_jobs, self.C)
        self.classifiers_ = learner.fit_labels(X, dense(candidates))

    def _scores(self, X: Matrix) -> Array:
        return self.classifiers_.margins(X)
