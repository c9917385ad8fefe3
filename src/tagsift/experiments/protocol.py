"""The papers' protocol: false tags, seeded folds and repeats."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import KFold

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.dataset import Dataset
from tagsift.data.noise import Noise, add_false_tags
from tagsift.experiments.cells import Level, Problem

DEFAULT_FOLDS = 5
NO_TRUTH = (
    "scored against the noisy tags, because the data has no true ones. Give true tags with "
    "--truth or, if the tags are clean, add false ones with --candidates or --noise."
)


class Resampling(NamedTuple):
    """How the rows are split: into a number of folds or by each row's own, and how often."""

    folds: int | ArrayLike = DEFAULT_FOLDS
    repeats: int = 1
    seed: int | None = 0


def draw_problems(name: str, data: Dataset, level: Level, resampling: Resampling) -> list[Problem]:
    """One problem a repeat. Each is what a single run would draw from the next seed."""
    folds, repeats, seed = resampling
    if not isinstance(repeats, Integral) or repeats < 1:
        raise InputError(f"Cannot make {repeats} repeats. Give a whole number from 1.")
    if data.is_test is not None:
        if np.ndim(folds) or folds != DEFAULT_FOLDS:
            raise InputError("--split and --folds both say which rows to test. Give one of them.")
        folds = np.where(data.is_test, 0, -1)
    problems, is_redrawn = [], level is not None or not np.ndim(folds)
    for repeat in range(repeats):
        own_seed = (seed + repeat) % 2**32 if seed is not None and repeat else seed
        fold = assign_folds(data.X.shape[0], folds, own_seed)
        noisy = data if level is None else with_false_tags(data, level, own_seed)
        n_folds = int(fold.max()) + 1
        problems.append(Problem(name, noisy, fold, n_folds, own_seed, level, repeat, is_redrawn))
    return problems


def one_level(candidates: int | None, noise: str | None) -> Level:
    if candidates is not None and noise is not None:
        raise InputError("--candidates and --noise both add false tags. Give one of them.")
    return candidates if noise is None else Noise.parse(noise)


def assign_folds(n_rows: int, folds: int | ArrayLike, seed: int | None) -> Array:
    """Each row's fold, from 0, or -1 if it is always trained on."""
    if np.ndim(folds):
        if np.shape(folds) != (n_rows,):
            raise InputError(
                f"The folds have shape {np.shape(folds)}. Give one for each of the {n_rows} rows."
            )
        return number_folds(pd.Series(np.asarray(folds, dtype=object), range(1, n_rows + 1)), "Row")
    if not isinstance(folds, Integral) or not 2 <= int(folds) <= n_rows:
        raise InputError(
            f"Cannot split {n_rows} rows into {folds!s} folds. "
            "Ask for at least 2, and for no more than there are rows."
        )
    fold = np.empty(n_rows, dtype=np.int64)
    for number, (_, test) in enumerate(KFold(folds, shuffle=True, random_state=seed).split(fold)):
        fold[test] = number
    return fold


def number_folds(folds: pd.Series, unit: str) -> Array:
    """The same from the user's own. A message calls an entry by `unit` and its index."""
    names = folds.fillna("").astype(str).str.strip().str.lower()
    if (names == "").any():
        raise InputError(f"{unit} {(names == '').idxmax()} has no fold. Give each row one.")
    sides, numbers = names.map({"train": -1, "test": 0}), pd.to_numeric(names, errors="coerce")
    if sides.count() > numbers.count():
        numbers = sides
    if (odd := folds[~(numbers % 1 == 0) | (numbers < -1)]).size:
        raise InputError(
            f"{unit} {odd.index[0]} has the fold {str(odd.iloc[0])!r}. Give whole numbers from 0, "
            "or only train and test."
        )
    if numbers.nunique() < 2:
        raise InputError("All rows are in one fold, which leaves none to train on.")
    return pd.factorize(numbers.where(numbers >= 0), sort=True)[0].astype(np.int64)


def with_false_tags(data: Dataset, level: int | Noise, seed: int | None) -> Dataset:
    """`data` with false tags added to its truth or, lacking one, to its tags."""
    truth = data.candidates if data.truth is None else data.truth
    if isinstance(level, Noise):
        candidates = add_false_tags(truth, noise=str(level), X=data.X, random_state=seed)
    else:
        candidates = add_false_tags(truth, level, random_state=seed)
    if data.truth is not None and data.candidates.sum() > data.truth.sum():
        message = "The data's own false tags are set aside: new ones are added to its truth."
        warnings.warn(message, TagsiftWarning, stacklevel=3)
    # The added tags have no votes, which would give them away.
    unvoted = replace(data, votes=None, voters=None, annotations=None)
    return replace(unvoted, candidates=candidates, truth=truth)


def tags_per_row(tags: Matrix) -> float:
    return float(tags.sum() / tags.shape[0])
