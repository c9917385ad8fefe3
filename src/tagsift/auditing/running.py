"""The main job: fit, judge every tag, and sum up."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks import VerdictSource, read_verified
from tagsift.auditing.judging.counts import count, count_changes
from tagsift.auditing.judging.summary import label_table, summarise
from tagsift.auditing.judging.truth import against_truth, beside_truth
from tagsift.auditing.result import Audit
from tagsift.auditing.scoring.methods import judge
from tagsift.data.dataset import Dataset
from tagsift.data.loading import load
from tagsift.methods.fitting import in_standard_form
from tagsift.methods.registry import DEFAULT_METHOD, as_estimator


def audit(
    data: Dataset | str | PathLike[str] | pd.DataFrame,
    method: Any = DEFAULT_METHOD,
    *,
    verified: VerdictSource | Iterable[VerdictSource] | None = None,
    random_state: int | None = 0,
) -> Audit:
    """Find the wrong tags of a data set, and the tags that its rows lack.

    Parameters
    ----------
    data : Dataset, path or DataFrame
        A path or a DataFrame is read by `tagsift.load` with no options.
    method : str or estimator, default="sift"
        A name that ``--method`` takes, or any scikit-learn estimator of multi-label targets,
        which is cloned. One with no ``confidence_`` is judged by its out-of-fold scores.
    verified : path, DataFrame or a list of these, optional
        A person's verdicts: a file saved from the report, or a table of an earlier audit with
        keep or drop under ``checked``, or a folder of such tables. They are obeyed exactly. The
        method is then also fitted without them, to say what they changed.
    random_state : int or None, default=0
        Seeds the folds, and the method unless it has a seed of its own.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import numpy as np, tagsift
    >>> truth = np.eye(3, dtype=int)[np.arange(90) % 3]
    >>> X = truth + np.random.default_rng(0).normal(scale=0.1, size=truth.shape)
    >>> candidates = truth.copy()
    >>> candidates[0, 1] = 1
    >>> result = tagsift.audit(tagsift.Dataset(X, candidates, label_names=["a", "b", "c"]))
    >>> result.tags[["row", "tag"]].head(1)
       row tag
    0    1   b
    """
    estimator = as_estimator(method, random_state)
    dataset = _checked(data if isinstance(data, Dataset) else load(data))
    sources = _as_list(verified)
    checks = read_verified(sources, dataset) if sources else None
    if checks is not None and not abs(checks).sum():
        checks = None

    fit, cautions = noting_warnings(partial(judge, estimator, dataset, checks, random_state))
    changes = None
    if checks is not None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            unaided = judge(estimator, dataset, None, random_state)
        changes = count_changes(unaided.judgement.given, fit.judgement.given)

    counts = count(fit.judgement)
    by_tag = label_table(counts, dataset.label_names, fit.noise_rate)
    summary = summarise(
        counts,
        by_tag,
        method=type(estimator).__name__,
        probabilities=fit.noise_rate is not None,
        out_of_fold=fit.out_of_fold,
        changes=changes,
        truth=against_truth(beside_truth(fit.judgement.given, dataset.truth)),
        warnings=cautions,
    )
    paths = [Path(source).absolute() for source in sources if not isinstance(source, pd.DataFrame)]
    return Audit(dataset, fit, counts, by_tag, summary, paths)


def _checked(data: Dataset) -> Dataset:
    """A data set made by hand may hold its features, tags and names in any container."""
    data = in_standard_form(data)
    data = replace(data, ids=list(map(str, data.ids)), label_names=list(map(str, data.label_names)))
    sizes = zip(data.candidates.shape, ("rows", "tags"), ("ids", "label_names"), strict=True)
    for size, unit, attribute in sizes:
        if size != (n_names := len(getattr(data, attribute))):
            raise InputError(f"The data has {size:,} {unit} but {n_names:,} {attribute}.")
    if not data.candidates.sum():
        name = data.input_paths[0] if data.input_paths else "The data"
        raise InputError(f"{name} has no tags to audit. To tag new rows, use tagsift predict.")
    return data


def _as_list(verified: Any) -> list[VerdictSource]:
    if verified is None:
        return []
    is_one = isinstance(verified, str | pd.DataFrame) or not isinstance(verified, Iterable)
    return [verified] if is_one else list(verified)


def noting_warnings(fit: Callable[[], Any]) -> tuple[Any, list[str]]:
    """The caller gets each warning of `fit` once, and the report repeats those about the data."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TagsiftWarning)
        result = fit()
    distinct = {str(warning.message): warning.category for warning in caught}
    for message, category in distinct.items():
        warnings.warn(message, category, stacklevel=3)
    return result, [text for text, kind in distinct.items() if issubclass(kind, TagsiftWarning)]
