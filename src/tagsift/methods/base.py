"""The two bases: they validate and scale, and a method supplies the mathematics."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from tagsift._arrays import (
    Array,
    Matrix,
    MatrixLike,
    dense,
    entries_at,
    has_no_entries,
    stored_entries,
)
from tagsift._errors import InputError
from tagsift._labels import Labels, read_labels, to_tag_lists
from tagsift.methods.checks import check_choice, check_fits_machine, check_jobs, check_seed
from tagsift.methods.parameters import TuningGrid, check_parameters
from tagsift.metrics import average_precision
from tagsift.solvers.scaling import ScalingKind, fit_scaling


class Tagger(ClassifierMixin, BaseEstimator, ABC):
    """What every estimator offers, whatever its method."""

    # With metadata routing on, a pipeline offers every `score` its weights, even if there are none.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    @abstractmethod
    def decision_function(self, X: MatrixLike) -> Array:
        """Score each label for each row, shape (n_rows, n_labels). Higher is more likely."""

    @abstractmethod
    def predict(self, X: MatrixLike) -> Array:
        """Predict each row's labels as 0/1, shape (n_rows, n_labels)."""

    def predict_tags(self, X: MatrixLike) -> list[list[str]]:
        """Predict each row's labels as a list of names."""
        return to_tag_lists(self.predict(X), self.label_names_)

    def score(self, X: MatrixLike, y: Labels) -> float:
        """The average precision of the ranked labels against `y`, over the tags seen in `fit`."""
        scores = self.decision_function(X)
        return average_precision(read_labels(y, names=self.label_names_)[0], scores)

    def _check_training_data(self, X: MatrixLike, y: Labels) -> tuple[Matrix, Matrix]:
        """Return the features and the boolean candidates, each dense or CSR as it came."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        check_jobs(getattr(self, "n_jobs", None))
        check_seed(getattr(self, "random_state", None))
        features = self._check_features(X, reset=True)
        candidates, names = read_labels(y, "The candidates")
        if features.shape[0] != candidates.shape[0]:
            raise InputError(
                f"X has {features.shape[0]} rows but the candidates have {candidates.shape[0]}."
            )
        self._name_labels(candidates.shape[1], names)
        return features, candidates

    def _name_labels(self, n_labels: int, names: list[str] | None) -> None:
        for name in ("thresholds_", "one_label_", "tag_tree_"):  # They belong to the last fit.
            self.__dict__.pop(name, None)
        self.label_names_ = names or [str(label) for label in range(n_labels)]
        # The one form that scikit-learn's scorers and cross_val_predict both accept.
        self.classes_ = np.tile([0, 1], (n_labels, 1))

    def _check_features(self, X: MatrixLike, *, reset: bool = False) -> Matrix:
        if not reset:
            check_is_fitted(self)
        checked = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        check_finite(checked)
        if isinstance(checked, np.ndarray):
            return checked
        rows = sparse.csr_array(checked)
        if not rows.has_canonical_format:
            # SciPy would otherwise sort the caller's arrays in place, and they may be read-only.
            rows = rows.copy()
            rows.sum_duplicates()
        return rows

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

    A method is a dataclass whose fields are its parameters, with the types of `parameters`.
    """

    scale: bool | str
    tuning_grid: ClassVar[TuningGrid] = {}
    _scaling_kind: ClassVar[ScalingKind] = "standard"

    def fit(self, X: MatrixLike, y: Labels) -> Self:
        """Learn from rows and their candidate tags.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_rows, n_features)
        y : labels of shape (n_rows, n_labels)
            0/1, booleans or -1/+1, dense or sparse; a DataFrame; or lists of tag names.
            With lists, give searches a splitter such as ``cv=KFold(5)``: scikit-learn refuses
            them when `cv` is a number.
        """
        scalings: dict[bool | str, ScalingKind] = {True: self._scaling_kind, False: "none"}
        scalings |= {"standard": "standard", "range": "range", "symmetric": "symmetric"}
        check_choice(self.scale, "scale", scalings)
        features, candidates = self._check_training_data(X, y)
        check_parameters(self)
        self._check_size(features, candidates)
        features = features.astype(np.float64, copy=False)
        self.scaling_ = fit_scaling(features, scalings[self.scale])
        self._learn(self.scaling_(features), candidates)
        return self

    def decision_function(self, X: MatrixLike) -> Array:
        """Score each label for each row, shape (n_rows, n_labels). Higher is more likely."""
        return self._scores(self._scaled(X))

    def predict(self, X: MatrixLike) -> Array:
        """Predict each row's labels as 0/1, shape (n_rows, n_labels)."""
        features = self._scaled(X)
        if getattr(self, "one_label_", False):
            likeliest = self._scores(features).argmax(axis=1)
            chosen = np.arange(len(self.label_names_)) == likeliest[:, None]
        elif hasattr(self, "thresholds_"):
            chosen = self._scores(features) >= self.thresholds_
        else:
            chosen = self._label_sets(features)
        if getattr(self, "featuriser_", None) is not None:
            # Of a table's features, an empty row means that there is nothing to go on.
            chosen = chosen * ~has_no_entries(self._check_features(X))[:, None]
        if (tree := getattr(self, "tag_tree_", None)) is None:
            return chosen.astype(int)
        return dense(stored_entries(tree.respected(entries_at(self._scores(features), chosen)))) * 1

    def _scaled(self, X: MatrixLike) -> Matrix:
        features = self._check_features(X)
        return self.scaling_(features.astype(np.float64, copy=False))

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
    """Name the first entry of `X` that holds NaN or infinity."""
    values = X if isinstance(X, np.ndarray) else X.data
    if not values.size or np.isfinite([values.min(), values.max()]).all():
        return
    entries = sparse.coo_array(X)
    first = (~np.isfinite(entries.data)).argmax()
    kind = "NaN" if np.isnan(entries.data[first]) else "infinity"
    raise InputError(
        f"X holds {kind} at row {entries.row[first]}, column {entries.col[first]} (from 0). "
        "Fill or remove it, for example with sklearn.impute.SimpleImputer."
    )
