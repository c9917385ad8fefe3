"""The base learner: many binary classifiers on subsets of the same rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy.special import logit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches, get_tags
from sklearn.utils.parallel import Parallel, delayed

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift._state import storable
from tagsift.solvers.matrices import with_short_indices
from tagsift.solvers.svm import Rows, fit_svms

# C times the features' total variance. Noisy tags call for much more shrinkage than C = 1 gives.
_RELATIVE_C = 0.1
_BATCH_ENTRIES = 2**21
_SINGLE_PRECISION_ABOVE = 10**7


@storable("linear_classifiers")
@dataclass(frozen=True)
class LinearClassifiers:
    """One row of weights for each classifier, with the intercept last."""

    weights: Array

    def margins(self, X: Matrix, which: slice = slice(None)) -> Array:
        """Shape (n_rows, n_classifiers). A margin above 0 means the positive class."""
        return X @ self.weights[which, :-1].T + self.weights[which, -1]


@dataclass(frozen=True)
class OtherClassifiers:
    """A user's classifiers that are not all linear. They cannot travel in a model file."""

    members: list[BaseEstimator | Array]  # A linear one is its weights.

    def margins(self, X: Matrix, which: slice = slice(None)) -> Array:
        """Shape (n_rows, n_classifiers). A margin above 0 means the positive class."""
        return np.column_stack([_margins(member, X) for member in self.members[which]])


Classifiers = LinearClassifiers | OtherClassifiers
# Weights, accuracies, and by their place in the batch the classifiers that are not linear.
_Batch = tuple[Array, Array, dict[int, BaseEstimator]]


class Fitted(NamedTuple):
    classifiers: Classifiers
    accuracy: Array  # Of each classifier on its own training rows.


@dataclass(frozen=True)
class Learner:
    """A user's scikit-learn classifier, or by default the squared-hinge linear SVM.

    The SVM's `C` follows the spread of the features unless it is given.
    """

    estimator: BaseEstimator | None = None
    n_jobs: int | None = None
    C: float | None = None
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        if self.estimator is not None and not _is_classifier(self.estimator):
            raise InputError(
                "estimator must be a scikit-learn classifier, such as LogisticRegression(), "
                f"not {self.estimator!r}."
            )

    def fit_labels(
        self, X: Matrix, labels: Array, known: Array | bool = True, start: Classifiers | None = None
    ) -> Classifiers:
        """Fit one classifier for each boolean column of `labels`, where they are `known`."""
        signs = np.ascontiguousarray(((2 * labels.astype(np.int8) - 1) * known).T)
        return self.fit(X, signs.__getitem__, len(signs), "Fitting tags", start).classifiers

    def fit(
        self,
        X: Matrix,
        signs_of: Callable[[slice], Array],
        n_problems: int,
        description: str,
        start: Classifiers | None = None,
    ) -> Fitted:
        """Fit a classifier for each problem. A problem with one class gets a margin of +1 or -1.

        `signs_of` gives, for a slice of the problems, the class of every row: +1, -1, or 0 where
        the row takes no part. It is asked in batches, as all pairs of tags may not fit in memory.
        The default learner is quicker from a `start` that was fitted on similar problems.
        """
        n_weights = X.shape[1] + 1
        size = min(
            n_problems // (4 * effective_n_jobs(self.n_jobs)), _BATCH_ENTRIES // sum(X.shape)
        )
        batches = list(gen_batches(n_problems, max(size, 1))) if n_problems else []
        if self.estimator is None:
            stretch = np.sqrt(self.C or _relative_c(X))
            stretched = Rows.of(X if stretch == 1 else X * stretch)
            solve = partial(_fit_own, stretched, stretch, self.tolerance)
        else:
            solve = partial(_fit_clones, self.estimator, _suited(self.estimator, X))
        # A user's classifier gets processes: LIBLINEAR's threads would share a random generator.
        prefer = "threads" if self.estimator is None else "processes"
        n_jobs = self.n_jobs if n_problems > 1 else 1
        guess = start.weights if isinstance(start, LinearClassifiers) else None
        results = Parallel(n_jobs, prefer=prefer, return_as="generator")(
            delayed(solve)(signs_of(batch), None if guess is None else guess[batch])
            for batch in batches
        )
        precision = np.float32 if n_problems * n_weights > _SINGLE_PRECISION_ABOVE else np.float64
        weights, accuracy = np.zeros((n_problems, n_weights), precision), np.zeros(n_problems)
        others: dict[int, BaseEstimator] = {}
        steps = track(results, description, len(batches))
        for batch, (rows, right, nonlinear) in zip(batches, steps, strict=True):
            weights[batch], accuracy[batch] = rows, right
            others |= {batch.start + place: member for place, member in nonlinear.items()}
        if not others:
            return Fitted(LinearClassifiers(weights), accuracy)
        members = [others[i] if i in others else weights[i].copy() for i in range(n_problems)]
        return Fitted(OtherClassifiers(members), accuracy)


def _is_classifier(estimator: object) -> bool:
    built = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return built and is_classifier(estimator)


def _relative_c(X: Matrix) -> float:
    if isinstance(X, np.ndarray):
        variance = X.var(axis=0).sum()
    else:
        variance = (X.data**2).sum() / X.shape[0] - (X.mean(axis=0) ** 2).sum()
    return _RELATIVE_C / variance if variance > 1e-20 else 1.0


def _constant_weights(signs: Array, n_features: int) -> tuple[Array, Array]:
    """Weights that are right for the problems with one class, and the indices of the others."""
    positive, negative = signs.max(axis=1) > 0, signs.min(axis=1) < 0
    weights = np.zeros((len(signs), n_features + 1))
    weights[:, -1] = np.where(positive, 1, -1)
    return weights, np.flatnonzero(positive & negative)


def _fit_own(
    X: Rows, stretch: float, tolerance: float, signs: Array, guess: Array | None
) -> _Batch:
    """`X` comes multiplied by `stretch`, the root of C, which leaves the intercept's cost alone."""
    weights, mixed = _constant_weights(signs, X.n_features)
    accuracy = np.ones(len(signs))
    units = np.append(np.full(X.n_features, stretch), 1)
    start = None if guess is None else guess[mixed] / units
    weights[mixed], accuracy[mixed], converged = fit_svms(X, signs[mixed], start, tolerance)
    if not converged.all():
        warnings.warn(
            "A linear SVM did not converge. Features of very different sizes cause this: "
            "use scale=True.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return weights * units, accuracy, {}


def _fit_clones(estimator: BaseEstimator, X: Matrix, signs: Array, guess: Array | None) -> _Batch:
    weights, mixed = _constant_weights(signs, X.shape[1])
    accuracy, nonlinear = np.ones(len(signs)), {}
    for problem in mixed:
        rows = np.flatnonzero(signs[problem])
        own, positive = X[rows], signs[problem, rows] > 0
        fitted = clone(estimator).fit(own, positive.astype(int))
        margins = _margins(fitted, own)
        accuracy[problem] = np.mean((margins > 0) == positive)
        line = _line_of(fitted)
        # Having coef_ does not prove that a classifier is linear in these features.
        if line.shape == weights[problem].shape and np.allclose(_margins(line, own), margins):
            weights[problem] = line
        else:
            nonlinear[problem] = fitted
    return weights, accuracy, nonlinear


def _line_of(classifier: BaseEstimator) -> Array:
    return np.append(dense(getattr(classifier, "coef_", [])), getattr(classifier, "intercept_", []))


def _margins(classifier: BaseEstimator | Array, X: Matrix) -> Array:
    if isinstance(classifier, np.ndarray):
        return X @ classifier[:-1] + classifier[-1]
    X = _suited(classifier, X)
    if hasattr(classifier, "decision_function"):
        return np.ravel(classifier.decision_function(X))
    if hasattr(classifier, "predict_proba"):
        return logit(np.clip(classifier.predict_proba(X)[:, 1], 1e-6, 1 - 1e-6))
    return 2.0 * classifier.predict(X) - 1


def _suited(classifier: BaseEstimator, X: Matrix) -> Matrix:
    """Scaling makes mostly-zero features sparse, which not every classifier takes."""
    return with_short_indices(X) if get_tags(classifier).input_tags.sparse else dense(X)
