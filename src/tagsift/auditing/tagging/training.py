"""Train a tagger, and say how good it is."""

import warnings
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold

from tagsift._arrays import Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.auditing.checks import Verified, read_checks
from tagsift.auditing.scores import check_read_for
from tagsift.auditing.source import DataSource
from tagsift.auditing.tagging.quality import Quality, assess, best_thresholds, score_histograms
from tagsift.data.dataset import Dataset
from tagsift.data.loading import load
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import fit_dataset, in_standard_form
from tagsift.methods.registry import DEFAULT_METHOD, as_estimator
from tagsift.methods.sift import Sift

_FOLDS = 3
# The model settles the features of the test file.
_OF_ANY_FILE = ("tags", "truth", "id", "ignore", "separator", "no_tag", "labels", "labeller")

Source: TypeAlias = Dataset | str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class Training:
    """The result of `tagsift.train`.

    Attributes
    ----------
    model : estimator
        Fitted on the training rows alone.
    quality : dict or None
        The scores on the test rows, as ``tagsift train --json`` prints them. It prints as a table.
    n_rows : int
        The number of training rows.
    """

    model: Any
    quality: Quality | None
    n_rows: int


def train(
    data: Source,
    method: Any = DEFAULT_METHOD,
    *,
    test: Source | None = None,
    thresholds: bool = False,
    verified: Verified = None,
    random_state: int | None = 0,
    **reading: Any,
) -> Training:
    """Train a tagger on over-tagged rows, and score it on held-out ones.

    Parameters
    ----------
    data : Dataset, path or DataFrame
        If it was read with ``split=``, its test rows are held out.
    method : str or estimator, default="sift"
        One of tagsift's methods.
    test : Dataset, path or DataFrame, optional
        Held-out rows. They are scored against their truth, or else their tags.
    thresholds : bool, default=False
        Give each tag the threshold with the best F1 on folds of the cleaned training rows.
    verified : path, DataFrame or a list of these, optional
        A person's answers, as for `tagsift.audit`.
    random_state : int or None, default=0
    **reading
        Keywords of `tagsift.load`, such as ``split``, for the data and `test` if they are files.

    Returns
    -------
    Training

    Examples
    --------
    >>> import numpy as np, tagsift
    >>> tags = np.eye(3, dtype=int)[np.arange(90) % 3]
    >>> X = tags + np.random.default_rng(0).normal(scale=0.1, size=tags.shape)
    >>> data, test = tagsift.Dataset(X[:60], tags[:60]), tagsift.Dataset(X[60:], tags[60:])
    >>> tagsift.train(data, "br", test=test).quality["micro"]
    {'precision': 1.0, 'recall': 1.0, 'f1': 1.0}
    """
    estimator, seed = as_estimator(method, random_state), random_state
    if not isinstance(estimator, Tagger):
        raise InputError("Give one of tagsift's methods. For your own, use tagsift.evaluate.")
    parts = DataSource.in_memory(data if isinstance(data, Dataset) else load(data, **reading))
    data, checks = (
        parts.schema,
        read_checks(verified, parts).answers.matrix(parts.schema.candidates),
    )
    if data.is_test is not None:
        if test is not None:
            raise InputError("Both --test and --split hold out rows. Give one of them.")
        rows = np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test)
        (data, test), checks = data.split(*rows), checks[rows[0]]
    model = _fit(estimator, data, checks, thresholds, seed)
    if test is None:
        return Training(model, None, len(data.ids))

    if not isinstance(test, Dataset):
        test = load(test, **{key: reading.get(key) for key in _OF_ANY_FILE}, model=model)
        for note in (note for note in test.notes if "not trained with" in note):
            warnings.warn(f"In the test rows: {note}", TagsiftWarning, stacklevel=2)
    check_read_for(model, test := in_standard_form(test))
    uncleaned = None
    if isinstance(estimator, Sift):
        believing = clone(estimator).set_params(wrong_share=None, max_true=None)
        with warnings.catch_warnings(action="ignore"):
            uncleaned = _fit(believing, data, sparse.csr_array(data.candidates), thresholds, seed)
    return Training(model, assess(model, uncleaned, test), len(data.ids))


def _fit(estimator: Any, data: Dataset, checks: Matrix, thresholds: bool, seed: int | None) -> Any:
    model = fit_dataset(clone(estimator), data, checks if checks.nnz else None)
    if not thresholds:
        return model
    if len(data.ids) < _FOLDS:
        raise InputError(f"Thresholds are chosen on {_FOLDS} folds, which needs {_FOLDS} rows.")
    cleaned = sparse.csr_array(getattr(model, "credible_labels_", data.candidates)) + checks > 0
    folds = KFold(_FOLDS, shuffle=True, random_state=seed).split(data.ids)
    histograms: Any = 0
    for inside, outside in track(folds, "Choosing thresholds", _FOLDS):
        with warnings.catch_warnings(action="ignore"):
            of_fold = _fit(estimator, data._take(inside), checks[inside], False, seed)
        histograms += score_histograms(of_fold, data.X[outside], cleaned[outside])
    model.thresholds_ = best_thresholds(histograms)
    return model
