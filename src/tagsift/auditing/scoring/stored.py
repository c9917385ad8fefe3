"""Is a stored model fit to judge these rows?"""

import warnings
from os import PathLike
from typing import Any

from scipy.stats import binom

from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.dataset import Dataset
from tagsift.methods.scorers import check_can_judge, strangeness
from tagsift.methods.sift import Sift
from tagsift.storage import load_model

# A row is unusual if only this share of the training rows was more so.
_TAIL = 0.01
# On many rows a slight drift is certain to show, and does no harm.
_SHARE_THAT_MATTERS = 0.1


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


def count_unusual(model: Sift, data: Dataset) -> int:
    return int((strangeness(model, data.X) > 1 - _TAIL).sum())


def warn_of_drift(n_unusual: int, n_rows: int) -> None:
    is_beyond_chance = binom.sf(n_unusual - 1, n_rows, _TAIL) < 2 * _TAIL
    if is_beyond_chance and n_unusual >= _SHARE_THAT_MATTERS * n_rows:
        warnings.warn(
            f"These rows look unlike the training rows: {n_unusual:,} of {n_rows:,} are stranger "
            f"than {1 - _TAIL:.0%} of those. Trust the verdicts less, or train on rows like these.",
            TagsiftWarning,
            stacklevel=2,
        )
