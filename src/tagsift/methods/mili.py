"""MILI-PML. The numbers in the comments are those of the paper's equations and algorithms."""

import warnings
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.methods.base import Disambiguator
from tagsift.methods.binary_relevance import base_learner
from tagsift.methods.checks import check_fits_machine, check_number
from tagsift.solvers.cross_fitting import N_FOLDS, CrossFitter

_LEAST_PROBABILITY = 1e-3


class MILI(Disambiguator):
    """MILI-PML (Gong, Yuan and Bao, NeurIPS 2021): keep the tags that the features explain.

    It alternates between fitting one classifier a tag and keeping the candidates whose gain in
    information, log Q(tag | x) - log P(tag), is above `epsilon`.

    The alternation and the greedy selection are the paper's. The paper does not say how to
    estimate Q and P, and no code was found, so those are this package's own reading: Q comes
    from classifiers that did not see the row, and P is one rate for all tags.

    Parameters
    ----------
    epsilon : float, default=0.0
        The gain, in nats, that a candidate must exceed. Lower keeps more. Each row keeps its best.
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss.
    C : float or None, default=None
        That SVM's cost of an error. None is 0.1 over the total variance of the features.
    max_iter : int, default=100
        The most rounds of alternation.
    tol : float, default=1e-5
        The paper's delta: stop when the objective falls by less than this share of its size.
    scale : bool, "standard", "range" or "symmetric", default=True
        Standardise the features. Mostly-zero ones are only divided by their largest size.
        A name asks for unit variance, [0, 1] or [-1, 1].
    n_jobs : int, default=None
        How many tags are fitted at once. -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds the first selection and the folds.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        The logistic function of a candidate's gain over `epsilon`, so that the cut is at 0.5,
        and 0 outside the candidates. It ranks the candidates and is no probability.
    credible_labels_ : array of shape (n_rows, n_labels)
        The selected 0/1 labels, the paper's v.
    objective_history_ : array of shape (n_iter_,)
        Eq. 16, up to a constant, after each round. It never rises.
    n_iter_ : int
    label_names_ : list of str

    Examples
    --------
    >>> import numpy as np
    >>> from tagsift import MILI
    >>> truth = np.tile(np.eye(3, dtype=int), (20, 1))
    >>> X = truth + np.random.default_rng(0).normal(scale=0.1, size=truth.shape)
    >>> candidates = truth.copy()
    >>> candidates[0] = [1, 1, 0]
    >>> MILI(random_state=0).fit(X, candidates).credible_labels_[0]
    array([1, 0, 0])
    """

    tuning_grid: ClassVar = {"epsilon": (0.0, -0.3, 0.3), "C": (None, 0.01)}

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        estimator: Any = None,
        C: float | None = None,
        max_iter: int = 100,
        tol: float = 1e-5,
        scale: bool | str = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.epsilon = epsilon
        self.estimator = estimator
        self.C = C
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        learner = base_learner(self.estimator, self.C, self.n_jobs)
        self._check_settings(X, candidates)
        rng = check_random_state(self.random_state)
        folds = CrossFitter(learner, X, rng)

        # Algorithm 1. Its random start is a selection by gains that are noise.
        selected = select(rng.uniform(-1, 1, candidates.shape), candidates)
        history: list[float] = []
        for _ in track(iter(range(self.max_iter)), "Selecting tags"):
            # Eq. 17 scores the selected labels only, so a dropped candidate is no counter-example.
            known = selected | ~candidates
            Q = self._probabilities(folds.margins(selected, known))
            P = (selected.sum() + 1) / (known.sum() + 2)
            surplus = np.log(Q / P) - self.epsilon  # Eq. 20, for each row and label
            objective = -surplus[selected].sum() / len(surplus)  # Eq. 16
            fall = history[-1] - objective if history else np.inf
            # Q is out of sample, so a round can do harm. Such a round changes nothing.
            if fall >= 0:
                selected, accepted = select(surplus, candidates), surplus  # Eq. 19
            history.append(objective if fall >= 0 else history[-1])
            if fall <= self.tol * abs(history[-1]):
                break
        else:
            warnings.warn(
                f"MILI's objective was still falling after {self.max_iter} rounds. Raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.objective_history_, self.n_iter_ = np.array(history), len(history)
        self.classifiers_ = learner.fit_labels(X, selected, selected | ~candidates)
        return expit(accepted), selected

    def _scores(self, X: Matrix) -> Array:
        return self.classifiers_.margins(X)

    def _probabilities(self, margins: Array) -> Array:
        # The margin that minimises the expected squared hinge loss is 2 Q - 1.
        Q = expit(margins) if hasattr(self.estimator, "predict_proba") else (1 + margins) / 2
        return np.clip(Q, _LEAST_PROBABILITY, 1)

    def _check_settings(self, X: Matrix, candidates: Array) -> None:
        check_number(self.epsilon, "epsilon")
        check_number(self.max_iter, "max_iter", low=1, integer=True)
        check_number(self.tol, "tol", low=0)
        n_rows, n_labels = candidates.shape
        n_bytes = 8 * n_labels * (6 * n_rows + (N_FOLDS + 1) * X.shape[1])
        check_fits_machine("MILI", n_bytes, f"{n_labels:,} tags on {n_rows:,} rows")


def select(surplus: Array, candidates: Array) -> Array:
    """Algorithm 2, given each label's gain less epsilon.

    Binary relevance makes a gain independent of the labels picked before it. The greedy loop
    therefore takes a row's best candidate, and then all the others with a positive surplus.
    """
    best = surplus.max(axis=1, where=candidates, initial=-np.inf, keepdims=True)
    return candidates & ((surplus > 0) | (surplus == best))
