"""Binary relevance: the baseline that believes every candidate."""

from typing import Any

from tagsift._arrays import Array, Matrix, dense
from tagsift.methods.base import ScaledTagger
from tagsift.methods.checks import check_fits_machine
from tagsift.solvers.learners import Learner


class BinaryRelevance(ScaledTagger):
    """One binary classifier for each tag, trained as if every candidate were true.

    It has the base learner of `MILI`, so the gap between the two is what cleaning adds.

    Parameters
    ----------
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss, whose C is 0.1
        over the total variance of the features.
    scale : bool, default=True
        Standardise the features. Mostly-zero ones are only divided by their largest size.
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

    def __init__(
        self, *, estimator: Any = None, scale: bool = True, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.scale = scale
        self.n_jobs = n_jobs

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        n_rows, n_labels = candidates.shape
        n_bytes = n_labels * (3 * n_rows + 8 * X.shape[1])
        check_fits_machine("BinaryRelevance", n_bytes, f"the classifiers of {n_labels:,} tags")
        self.classifiers_ = Learner(self.estimator, self.n_jobs).fit_labels(X, dense(candidates))

    def _scores(self, X: Matrix) -> Array:
        return self.classifiers_.margins(X)
