"""Train a tagger, and say how good it is."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

from tagsift._arrays import Array, dense
from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.auditing.checks import Checks, Verified, as_sources, read_checks
from tagsift.auditing.findings.problems import leaked_rows
from tagsift.auditing.repair import Repair, train_other_method
from tagsift.auditing.running import repair
from tagsift.auditing.scores import check_read_for
from tagsift.auditing.settings import Scorer, Settings
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.tagging.predictions import batches
from tagsift.auditing.tagging.quality import Quality, assess
from tagsift.data.dataset import Dataset
from tagsift.data.loading import load
from tagsift.data.merging import MergeSource
from tagsift.data.tags import UnknownTagsNote
from tagsift.judge import Answers, Knowledge, Pairs
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import in_standard_form
from tagsift.methods.registry import DEFAULT_METHOD
from tagsift.methods.scorers import fit_other_method
from tagsift.methods.sift import Sift
from tagsift.methods.sift_fitting import threads_for, threshold_of
from tagsift.methods.thresholds import best_thresholds, score_histograms, tag_thresholds
from tagsift.solvers.sift.tagger import fit_tagger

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

    model: Tagger
    quality: Quality | None
    n_rows: int


def train(
    data: Source,
    method: str | BaseEstimator = DEFAULT_METHOD,
    *,
    test: Source | None = None,
    thresholds: bool = False,
    verified: Verified = None,
    merge: "MergeSource | None" = None,
    random_state: int | None = 0,
    **reading: Any,
) -> Training:
    """Train a tagger on rows with noisy tags, and score it on held-out ones.

    Parameters
    ----------
    data : Dataset, path or DataFrame
        If it was read with ``split=``, its test rows are held out.
    method : str or estimator, default="sift"
        One of tagsift's methods.
    test : Dataset, path or DataFrame, optional
        Held-out rows. They are scored against their truth, or else their tags. Those that are
        copies or near-copies of training rows are left out, and counted as ``leaked``.
    thresholds : bool, default=False
        Give each tag the threshold with the best F1 on the cleaned training rows, each scored
        as if it had been left out. Where rows have one label each, the likeliest is still given.
    verified : path, DataFrame or a list of these, optional
        A person's answers, as for `tagsift.audit`.
    merge : dict, path or DataFrame, optional
        Tags to merge, as for `tagsift.audit`. The model keeps the merges.
    random_state : int or None, default=0
    **reading
        Keywords of `tagsift.load`, such as ``split`` and ``vocabulary``, for data that is a file.
        Those that name columns serve `test` too.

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
    scorer = Scorer.choose(method, None, None, Knowledge(), random_state)
    if not isinstance(scorer.estimator, Tagger):
        raise InputError("Give one of tagsift's methods. For your own, use tagsift.evaluate.")
    seed = int(random_state) if isinstance(random_state, Integral) else 0
    settings = Settings(scorer, as_sources(verified), seed=seed, thresholds=thresholds)
    data = data if isinstance(data, Dataset) else load(data, **reading)
    return train_on(DataSource.in_memory(data, merge), settings, test, reading)


def train_on(
    source: DataSource, settings: Settings, test: Source | None, reading: Mapping[str, Any]
) -> Training:
    """The training rows may be on Dask. The test rows are always held in memory."""
    checks, merges = read_checks(settings.verified, source, settings.seed), source.merges
    if source.schema.is_test is not None:
        if test is not None:
            raise InputError("Both --test and --split hold out rows. Give one of them.")
        source, checks, test = _split(source.schema, checks, source.schema.is_test)
    elif isinstance(test, Dataset):
        test = merges.apply(in_standard_form(test))

    repaired, estimator = None, settings.scorer.estimator
    if isinstance(estimator, Sift):
        repaired = repair(source, settings, checks)
        model = repaired.model
    else:
        model = train_other_method(estimator, source.schema, checks.answers)
        if settings.thresholds:
            model.thresholds_ = _thresholds_on_folds(model, source.schema, checks.answers, settings)
    assert isinstance(model, Tagger)
    if test is None:
        return Training(model, None, source.n_rows)

    if not isinstance(test, Dataset):
        test = load(test, **{key: reading.get(key) for key in _OF_ANY_FILE}, model=model)
        for note in test.notes:
            if isinstance(note, UnknownTagsNote):
                warnings.warn(f"In the test rows: {note}", TagsiftWarning, stacklevel=3)
    check_read_for(model, test := in_standard_form(test))
    leaks = source.parts.map(partial(_leaks, replace(test, source=None)))
    is_leaked = leaks.sum("Finding test rows that occur in training") > 0
    uncleaned = None if repaired is None else _without_cleaning(model, repaired)
    return Training(model, assess(model, uncleaned, test, is_leaked), source.n_rows)


def _split(data: Dataset, checks: Checks, is_test: Array) -> tuple[DataSource, Checks, Dataset]:
    """The training rows, the answers on them alone, and the test rows."""
    training, test = data.split(np.flatnonzero(~is_test), np.flatnonzero(is_test))
    answers = checks.answers[~is_test[checks.answers.rows]]
    answers = replace(answers, rows=(~is_test).cumsum()[answers.rows] - 1)
    return DataSource.in_memory(training), replace(checks, answers=answers), test


def _leaks(test: Dataset, part: Part) -> Array:
    return leaked_rows(part.read(), test).astype(int)


def _without_cleaning(model: Tagger, repaired: Repair) -> Tagger:
    """The same Sift, with a tagger that believes the tags as given."""
    scored, believing = repaired.scores.sift, copy(model)
    assert scored is not None
    with threads_for(scored.rows):
        tagger = fit_tagger(scored, scored.pairs.map(_given_tags))
    believing.predictor_, believing.threshold_ = tagger.predictor, threshold_of(tagger)
    if repaired.settings.thresholds:
        believing.thresholds_ = tag_thresholds(tagger, scored)
    return believing


def _given_tags(pairs: Pairs) -> sparse.csr_array:
    return pairs.matrix(pairs.given.astype(np.float32))


def _thresholds_on_folds(
    model: BaseEstimator, data: Dataset, answers: Answers, settings: Settings
) -> Array:
    """Methods other than Sift cannot score a row as if it had been left out."""
    if len(data.ids) < _FOLDS:
        raise InputError(f"Thresholds are chosen on {_FOLDS} folds, which needs {_FOLDS} rows.")
    checks = answers.matrix(data.candidates)
    cleaned = sparse.csr_array(getattr(model, "credible_labels_", data.candidates)) + checks > 0
    folds = KFold(_FOLDS, shuffle=True, random_state=settings.seed).split(data.ids)
    histograms = np.zeros(())
    for inside, outside in track(folds, "Choosing thresholds", _FOLDS):
        with warnings.catch_warnings(action="ignore"):
            of_fold = fit_other_method(model, data._take(inside), checks[inside])
        for rows in (outside[at] for at in batches(len(outside), cleaned.shape[1])):
            scores = of_fold.decision_function(data.X[rows])
            histograms = histograms + score_histograms(scores, dense(cleaned[rows]))
    return best_thresholds(histograms)
