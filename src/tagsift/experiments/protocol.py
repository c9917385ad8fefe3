"""The papers' protocol: false tags up to a count a row, and seeded folds."""

import warnings
from dataclasses import replace
from numbers import Integral

import numpy as np
from sklearn.model_selection import KFold

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.dataset import Dataset
from tagsift.data.noise import add_false_tags

NO_TRUTH = (
    "scored against the noisy tags, because the data has no true ones. Give true tags with "
    "--truth or, if the tags are clean, add false ones with --candidates."
)


def assign_folds(n_rows: int, folds: int, seed: int | None) -> Array:
    """Each row's fold, from 0."""
    if not isinstance(folds, Integral) or not 2 <= folds <= n_rows:
        raise InputError(
            f"Cannot split {n_rows} rows into {folds} folds. "
            "Ask for at least 2, and for no more than there are rows."
        )
    fold = np.empty(n_rows, dtype=np.int64)
    for number, (_, test) in enumerate(KFold(folds, shuffle=True, random_state=seed).split(fold)):
        fold[test] = number
    return fold


def with_false_tags(data: Dataset, per_row: int, seed: int | None) -> Dataset:
    """`data` with `per_row` candidates a row, built on its truth or, lacking one, on its tags."""
    truth = data.candidates if data.truth is None else data.truth
    candidates = add_false_tags(truth, per_row, random_state=seed)
    if data.truth is not None and data.candidates.sum() > data.truth.sum():
        message = "The data's own false tags are set aside: random ones are added to its truth."
        warnings.warn(message, TagsiftWarning, stacklevel=3)
    # The added tags have no votes, which would give them away.
    return replace(data, candidates=candidates, truth=truth, votes=None, voters=None)


def tags_per_row(tags: Matrix) -> float:
    return float(tags.sum() / tags.shape[0])
