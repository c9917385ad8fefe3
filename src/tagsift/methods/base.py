"""The two bases: they validate and scale, and a method supplies the mathematics."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._labels import read_labels, to_tag_lists
from tagsift.methods.checks import check_choice, check_fits_machine, check_jobs, check_seed
from tagsift.metrics import average_precision
from tagsift.solvers.scaling import ScalingKind, fit_scaling


class Tagger(ClassifierMixin, BaseEstimator, ABC):
    """What every estimator offers, whatever its method."""

    # With metadata routing on, a pipeline offers every `score` its weights, even if there are none.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    @abstractmethod
    def decision_function(self, X: Any) -> Array:
        """Score each label for each row, shape (n_rows, n_labels). Higher is more likely."""

    @abstractmethod
    def predict(self, X: Any) -> Array:
        """Predict each row's labels as 0/1, shape (n_rows, n_labels)."""

    def predict_tags(self, X: Any) -> list[list[str]]:
        """Predict each row's labels as a list of names."""
        return to_tag_lists(self.predict(X), self.label_names_)

    def score(self, X: Any, y: Any) -> float:
        """The average precision of the ranked labels against `y`, over the tags seen in `fit`."""
        scores = self.decision_function(X)
        return average_precision(read_labels(y, names=self.label_names_)[0], scores)

    def _check_training_data(self, X: Any, y: Any) -> tuple[Matrix, Matrix]:
        """Return the features and the boolean candidates, each dense or CSR as it came."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        check_jobs(getattr(self, "n_jobs", None))
        check_seed(getattr(self, "random_state", None))
        X = self._check_features(X, reset=True)
        candidates, names = read_labels(y, "The candidates")
        if X.shape[0] != candidates.shape[0]:
            raise InputError(
                f"X has {X.shape[0]} rows but the candidates have {candidates.shape[0]}."
            )
        self._name_labels(candidates.shape[1], names)
        return X, candidates

    def _name_labels(self, n_labels: int, names: list[str] | None) -> None:
        self.__dict__.pop("thresholds_", None)  # They were chosen for the last fit's scores.
        self.label_names_ = names or [str(label) for label in range(n_labels)]
        # The one form that scikit-learn's scorers and cross_val_predict both accept.
        self.classes_ = np.tile([0, 1], (n_labels, 1))

    def _check_features(self, X: Any, *, reset: bool = False) -> Matrix:
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        check_finite(X)
        if not sparse.issparse(X):
            return X
        X = sparse.csr_array(X)
        if not X.has_canonical_format:
            # SciPy would otherwise sort the caller's arrays in place, and they may be read-only.
            X = X.copy()
            X.sum_duplicates()
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.multi_class = False
        return tags


class ScaledTagger(Tagger):
    """A method that works in memory on scaled features and a dense candidate matrix.

    `tuning_grid` names the few values that ``--tune`` tries for each parameter, the default first.
    """

    scale: Any
    tuning_grid: ClassVar[dict[str, tuple[Any, ...]]] = {}
    _scaling_kind: ClassVar[ScalingKind] = "standard"

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from rows and their candidate tags.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_rows, n_features)
        y : labels of shape (n_rows, n_labels)
            0/1, booleans or -1/+1, dense or sparse; a DataFrame; or lists of tag names.
            With lists, give searches a splitter such as ``cv=KFold(5)``: scikit-learn refuses
            them when `cv` is a number.
        """
        check_choice(self.scale, "scale", (True, False, "standard", "range", "symmetric"))
        X, candidates = self._check_training_data(X, y)
        self._check_parameters()
        self._check_size(X, candidates)
        X = X.astype(np.float64, copy=False)
        kind = {True: self._scaling_kind, False: "none"}.get(self.scale, self.scale)
        self.scaling_ = fit_scaling(X, kind)
        self._learn(self.scaling_(X), candidates)
        return self

    def decision_function(self, X: Any) -> Array:
        """Score each label for each row, shape (n_rows, n_labels). Higher is more likely."""
        return self._scores(self._scaled(X))

    def predict(self, X: Any) -> Array:
        """Predict each row's labels as 0/1, shape (n_rows, n_labels)."""
        if hasattr(self, "thresholds_"):
            return (self.decision_function(X) >= self.thresholds_).astype(int)
        return self._label_sets(self._scaled(X)).astype(int)

    def _scaled(self, X: Any) -> Matrix:
        X = self._check_features(X)
        return self.scaling_(X.astype(np.float64, copy=False))

    def _check_parameters(self) -> None:
        """Refuse values of the method's own parameters that make no sense."""

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        """Refuse data that is too large, before anything is allocated for it."""

    @abstractmethod
    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        """Fit on scaled features and boolean candidates, which are CSR if they came sparse."""

    @abstractmethod
    def _scores(self, X: Matrix) -> Array:
        """Scores of shape (n_rows, n_labels) for scaled features."""

    def _label_sets(self, X: Matrix) -> Array:
        return self._scores(X) > 0


class Disambiguator(ScaledTagger):
    """A method that also judges which candidates of the training rows are true."""

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        n_rows, n_labels = candidates.shape
        why = f"the confidences of {n_labels:,} tags on {n_rows:,} rows"
        check_fits_machine(type(self).__name__, 40 * n_rows * n_labels, why)

    def _learn(self, X: Matrix, candidates: Matrix) -> None:
        mask = dense(candidates)
        confidence, credible = self._disambiguate_and_learn(X, mask)
        container = sparse.csr_array if sparse.issparse(candidates) else np.asarray
        self.confidence_ = container(np.clip(confidence, 0, 1) * mask)
        self.credible_labels_ = container((credible & mask).astype(int))

    @abstractmethod
    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        """Fit on dense boolean candidates. Return confidences and the boolean credible labels."""


def check_finite(X: Matrix) -> None:
    """Name the first cell of `X` that holds NaN or infinity."""
    values = X.data if sparse.issparse(X) else X
    if not values.size or np.isfinite([values.min(), values.max()]).all():
        return
    cells = sparse.coo_array(X)
    first = (~np.isfinite(cells.data)).argmax()
    kind = "NaN" if np.isnan(cells.data[first]) else "infinity"
    raise InputError(
        f"X holds {kind} at row {cells.row[first]}, column {cells.col[first]} (from 0). "
        "Fill or remove it, for example with sklearn.impute.SimpleImputer."
    )
