"""Choose parameters by cross-validation inside the training rows, on their candidates alone."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold, ParameterGrid

from tagsift._arrays import Matrix, dense
from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import fit_dataset, label_scores
from tagsift.metrics import average_precision

Grid: TypeAlias = Mapping[str, list[object]]

INNER_FOLDS = 3


def declared_grid(estimator: BaseEstimator, name: str, fixed: Collection[str] = ()) -> Grid:
    """The estimator's ``tuning_grid``, less the parameters that the user has `fixed`."""
    grid = checked_grid(estimator, getattr(estimator, "tuning_grid", {}))
    if not grid:
        message = f"{name} declares no tuning_grid, so it runs untuned."
        warnings.warn(message, TagsiftWarning, stacklevel=3)
    return {parameter: values for parameter, values in grid.items() if parameter not in fixed}


def checked_grid(estimator: BaseEstimator, grid: object) -> Grid:
    owner = f"The tuning grid of {type(estimator).__name__}"
    remedy = 'Write it as {"alpha": [0.1, 1, 10]}.'
    if not isinstance(grid, Mapping):
        raise InputError(f"{owner} is a {type(grid).__name__}. {remedy}")
    known, checked = estimator.get_params(), {}
    for name, values in grid.items():
        if name not in known:
            raise InputError(f"{owner} names {name!r}. The parameters are: {', '.join(known)}.")
        is_listed = isinstance(values, Iterable) and not isinstance(values, str)
        checked[name] = [_plain(value) for value in values] if is_listed else []
        if not checked[name]:
            raise InputError(f"{owner} lists no values of {name!r}. {remedy}")
    return checked


def choose(
    estimator: BaseEstimator, grid: Grid, data: Dataset, verified: Matrix | None, seed: int | None
) -> dict[str, object]:
    """The point of `grid` whose scores best rank the candidates of held-out rows."""
    if data.X.shape[0] < INNER_FOLDS:
        raise InputError(f"Tuning needs at least {INNER_FOLDS} training rows.")
    own = estimator.get_params()
    # A tie goes to the point that is nearest to the estimator as it came.
    points = sorted(ParameterGrid(grid), key=lambda p: sum(p[name] != own[name] for name in p))
    totals, refusals = np.zeros(len(points)), {}
    folds = KFold(INNER_FOLDS, shuffle=True, random_state=seed).split(data.X)
    for train, test in track(folds, "Tuning", INNER_FOLDS):
        training, testing = data.split(train, test)
        checks = None if verified is None else verified[train]
        for at, point in enumerate(points):
            try:
                model = fit_copy(estimator, point, training, checks)
            except InputError as error:
                totals[at], refusals[at] = -np.inf, error
                continue
            scores = label_scores(model, testing.X)
            totals[at] += np.nan_to_num(average_precision(testing.candidates, scores))
    if len(refusals) == len(points):
        raise refusals[0]
    for at, refusal in refusals.items():
        message = f"Tuning passed over {describe_choice(points[at])}. {refusal}"
        warnings.warn(message, TagsiftWarning, stacklevel=2)
    return points[totals.argmax()]


def fit_copy(
    estimator: BaseEstimator,
    parameters: Mapping[str, object],
    data: Dataset,
    verified: Matrix | None,
) -> BaseEstimator:
    """A copy of `estimator` with these parameters, fitted on the candidates of `data`."""
    if not isinstance(estimator, Tagger):
        # Few of scikit-learn's own classifiers take sparse labels.
        data = replace(data, candidates=dense(data.candidates))
    # The outer clone keeps a parameter that is itself an estimator from being fitted in place.
    return fit_dataset(clone(clone(estimator).set_params(**parameters)), data, verified)


def describe_choice(point: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in point.items())


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value
