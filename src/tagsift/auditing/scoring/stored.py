"""Is a stored model fit to judge these rows?"""

import warnings
from os import PathLike
from typing import Any

import numpy as np
from scipy.stats import gamma

from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.dataset import Dataset
from tagsift.methods.scorers import check_can_judge, strangeness
from tagsift.methods.sift import Sift
from tagsift.storage import load_model

_FALSE_ALARMS, _LEAST_P = 0.01, 0.001
# On many rows a slight drift is certain to show, and does no harm.
_SURPRISE_THAT_MATTERS = 1.3


def stored_sift(model: Any) -> Sift | None:
    """From a path, or a fitted model."""
    model = load_model(model) if isinstance(model, str | PathLike) else model
    if model is not None:
        check_can_judge(model)
    return model


def check_read_for(model: Any, data: Dataset) -> None:
    """Features that were fitted on the new rows would mean something else to the model."""
    has_own_features = data.featuriser not in (None, getattr(model, "featuriser_", None))
    is_numbered = data.label_names == list(map(str, range(len(model.label_names_))))
    if has_own_features or not (is_numbered or data.label_names == model.label_names_):
        raise InputError(
            "These rows do not have the model's features and tags. Pass their path or DataFrame, "
            "or read them with tagsift.load(source, model=model)."
        )


def surprise(model: Sift, data: Dataset) -> float:
    """Fisher's sum of the rows' log p-values. A row like the training rows adds 1 on average."""
    return float(-np.log(np.maximum(1 - strangeness(model, data.X), _LEAST_P)).sum())


def warn_of_drift(total_surprise: float, n_rows: int) -> None:
    is_beyond_chance = gamma.sf(total_surprise, n_rows) < _FALSE_ALARMS
    if is_beyond_chance and total_surprise > _SURPRISE_THAT_MATTERS * n_rows:
        warnings.warn(
            "These rows look unlike the training rows, so right tags may look wrong. Answer the "
            "spot check before you rely on the verdicts, or train on rows like these.",
            TagsiftWarning,
            stacklevel=2,
        )
