"""MILI-PML. The numbers in the comments are those of the paper's equations and algorithms."""

import warnings
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift._errors import TagsiftWarning
from tagsift._progress import track
from tagsift.methods.base import Disambiguator
from tagsift.methods.checks import check_fits_machine, check_row_pairs
from tagsift.methods.parameters import (
    NonNegative,
    Number,
    Positive,
    PositiveCount,
    Seed,
    TuningGrid,
)
from tagsift.solvers.cross_fitting import N_FOLDS, CrossFitter
from tagsift.solvers.history import has_settled, has_stopped_falling
from tagsift.solvers.information import CountedInformation, select_greedily
from tagsift.solvers.learners import Learner

_LEAST_PROBABILITY = 1e-3
_TAIL = 0.1
_N_BINS = 5


@dataclass(kw_only=True, eq=False, repr=False)
class MILI(Disambiguator):
    """MILI-PML (Gong, Yuan and Bao, NeurIPS 2021): keep the tags that the features explain.

    It alternates between fitting one classifier Q a tag and selecting each row's tags by their
    gain in information. Built from the paper, which does not say how the terms are estimated. No
    code was found, so the estimates are this package's own. Q is always out of sample.

    Parameters
    ----------
    rule : {"pointwise", "paper"}, default="pointwise"
        "paper" is Algorithm 2 to the letter. Its terms are means over all rows, so rows with the
        same candidates keep the same tags, and its time grows with the square of the rows.
        "pointwise" is our variant: a candidate's gain is log Q(tag | x) - log P on its own row,
        where P is the estimated rate of false tags, and does not depend on the row's other tags.
    epsilon : float, default=0.0
        In nats, the least gain that is kept ("pointwise"), or the I(Y_k; X | Y_v) at which a row
        stops ("paper", which at 0 keeps nearly all). Lower keeps more. Each row keeps its best.
    estimator : scikit-learn classifier, default=None
        The base learner. By default a linear SVM with the squared hinge loss.
    C : float or None, default=None
        That SVM's cost of an error. None is 0.1 over the total variance of the features.
    max_iter : int, default=100
        The most rounds of alternation.
    tol : float, default=1e-5
        The paper's delta: stop when the objective changes by less than this share of its size.
        The pointwise rule also stops when it rises.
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
        The logistic function of a candidate's gain, and 0 outside the candidates. It ranks the
        candidates and is no probability. The pointwise rule deducts `epsilon`, and cuts at 0.5.
    credible_labels_ : array of shape (n_rows, n_labels)
        The selected 0/1 labels, the paper's v.
    objective_history_ : array of shape (n_iter_,)
        Eq. 16, up to a constant, after each round. It may rise.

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

    rule: Literal["pointwise", "paper"] = "pointwise"
    epsilon: Number = 0.0
    estimator: BaseEstimator | None = None
    C: Positive | None = None
    max_iter: PositiveCount = 100
    tol: NonNegative = 1e-5
    scale: bool | str = True
    n_jobs: int | None = None
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {"epsilon": (0.0, -0.3, 0.3), "C": (None, 0.01)}

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        n_rows, n_labels = candidates.shape
        n_bytes = 8 * n_labels * (8 * n_rows + (N_FOLDS + 1) * X.shape[1])
        check_fits_machine("MILI", n_bytes, f"{n_labels:,} tags on {n_rows:,} rows")
        if self.rule == "paper":
            check_row_pairs('MILI(rule="paper")', n_rows)

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        learner = Learner(self.estimator, self.n_jobs, self.C)
        rng = check_random_state(self.random_state)
        folds = CrossFitter(learner, X, rng)
        margins = folds.margins(candidates)
        rule: _PaperRule | _PointwiseRule
        if self.rule == "paper":
            counted = CountedInformation(candidates, _discretised(X, margins, rng))
            rule = _PaperRule(counted, self.epsilon)
        else:
            rule = _PointwiseRule(candidates, _false_rate(candidates, margins), self.epsilon)

        # Algorithm 1. Its random start is a selection by gains that are noise.
        selected = select(rng.uniform(-1, 1, candidates.shape), candidates)
        history: list[float] = []
        for _ in track(iter(range(self.max_iter)), "Selecting tags"):
            # Eq. 17 scores the selected labels only, so a dropped candidate is no counter-example.
            Q = probabilities(folds.margins(selected, selected | ~candidates), self.estimator)
            selected, gains = rule.select(Q)  # Eq. 19
            history.append(-gains[selected].sum() / len(gains))  # Eq. 16
            if rule.has_ended(history, self.tol):
                break
        else:
            warnings.warn(
                f"MILI's objective had not settled after {self.max_iter} rounds. Raise max_iter, "
                "or tol if objective_history_ shows a cycle.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.objective_history_, self.n_iter_ = np.array(history), len(history)
        self.classifiers_ = learner.fit_labels(X, selected, selected | ~candidates)
        self._warn_of_lost_tags(np.flatnonzero(candidates.any(axis=0) & ~selected.any(axis=0)))
        return expit(gains), selected

    def _scores(self, X: Matrix) -> Array:
        return self.classifiers_.margins(X)

    def _warn_of_lost_tags(self, lost: Array) -> None:
        if names := [repr(self.label_names_[label]) for label in lost]:
            more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            warnings.warn(
                f"MILI dropped these tags from every row, and will never predict them: "
                f"{', '.join(names[:5])}{more}. Lower epsilon to keep more.",
                TagsiftWarning,
                stacklevel=2,
            )


class _PaperRule(NamedTuple):
    counted: CountedInformation
    epsilon: float

    def select(self, Q: Array) -> tuple[Array, Array]:
        log_likelihood = np.log(np.where(self.counted.candidates, Q, 1 - Q)).mean(axis=0)
        return select_greedily(self.counted, log_likelihood, self.epsilon)

    def has_ended(self, history: list[float], tol: float) -> bool:
        return has_settled(history, tol)  # Step 7


class _PointwiseRule(NamedTuple):
    candidates: Array
    false_rate: float
    epsilon: float

    def select(self, Q: Array) -> tuple[Array, Array]:
        # One rate for all would erase the rare tags. So a tag's P is lowered until it keeps its
        # candidates in its top tenth of rows, and as many in all as the rate cannot explain.
        counts, rate = self.candidates.sum(axis=0), self.false_rate
        n_false = np.minimum((len(Q) - counts) * rate / (1 - rate), counts - 1).astype(int)
        ranked = np.sort(np.where(self.candidates, Q, 1), axis=0)
        least_kept = ranked[n_false, np.arange(len(counts))]
        P = np.minimum(np.minimum(least_kept, np.quantile(Q, 1 - _TAIL, axis=0)), rate)
        surplus = np.log(Q / P) - self.epsilon  # Eq. 20, for each row and label
        return select(surplus, self.candidates), surplus

    def has_ended(self, history: list[float], tol: float) -> bool:
        # Q is out of sample, so rounds could cycle. The first that does no good is the last.
        return has_stopped_falling(history, tol, from_round=2)


def select(surplus: Array, candidates: Array) -> Array:
    """Algorithm 2 for gains, less epsilon, that do not depend on the labels already taken.

    The greedy loop then takes a row's best candidate, and all others whose surplus is not negative.
    """
    best = surplus.max(axis=1, where=candidates, initial=-np.inf, keepdims=True)
    return candidates & ((surplus >= 0) | (surplus == best))


def probabilities(margins: Array, estimator: BaseEstimator | None = None) -> Array:
    """Q, from the margins of the base learner `estimator`."""
    # The margin that minimises the expected squared hinge loss is 2 Q - 1.
    Q = expit(margins) if hasattr(estimator, "predict_proba") else (1 + margins) / 2
    return np.clip(Q, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)


def _false_rate(candidates: Array, margins: Array) -> float:
    """How often a tag is a candidate where the features speak most against it."""
    unlikely = candidates[margins <= np.quantile(margins, _TAIL)]
    return float((unlikely.sum() + 1) / (len(unlikely) + 2))


def _discretised(X: Matrix, margins: Array, rng: np.random.RandomState) -> Array:
    """For each label, the quintile of a row's margin, or the row itself if few rows differ."""
    distinct, which = np.unique((X @ rng.normal(size=X.shape[1])).round(9), return_inverse=True)
    if len(distinct) <= _N_BINS:
        return np.broadcast_to(which[:, None], margins.shape)
    edges = np.quantile(margins, np.arange(1, _N_BINS) / _N_BINS, axis=0)
    return (margins > edges[:, None]).sum(axis=0)
