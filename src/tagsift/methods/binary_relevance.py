"""Binary relevance: the baseline that believes every candidate."""

from typing import Any, ClassVar

from tagsift._arrays import Array, Matrix, dense
from tagsift.methods.base import ScaledTagger
from tagsift.methods.checks import check_fits_machine, check_number
from tagsift.solvers.learners import Learner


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

    Attributes
    ----------
    label_names_ : list of str

    Examples
    --------
    >>> from tagsift import BinaryRelevance
    >>> X = [[0.0], [0.1], [0.9], [1.0]]
    >>> model = BinaryRelevance().fit(X, [["low"], ["low"], ["high"], ["high"]])
    >>> model.predict_tags([[0.95]])
    [['high']]
    """

    tuning_grid: ClassVar = {"C": (None, 1e-4, 1e-2, 1.0)}

    def __init__(
        self,
        *,
        estimator: Any = None,
        C: float | None = None,
        scale: bool | str = True,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.C = C
        self.scale = scale
        self.n_jobs = n_jobs

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        n_rows, n_labels = candidates.shape
        n_bytes = n_labels * (3 * n_rows + 8 * X.shape[1])
        check_fits_machine("BinaryRelevance", n_bytes, f"the classifiers of {n_labels:,} tags")

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        learner = base_learner(self.estimator, self.C, self.n_jobs)
        self.classifiers_ = learner.fit_labels(X, dense(candidates))

    def _scores(self, X: Matrix) -> Array:
        return self.classifiers_.margins(X)


def base_learner(estimator: Any, C: float | None, n_jobs: int | None = None) -> Learner:
    """The learner that a method's `estimator` and `C` ask for."""
    if C is not None:
        check_number(C, "C", above=0)
    return Learner(estimator, n_jobs, C)
