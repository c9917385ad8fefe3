"""The main job: read, score, judge, write."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from tagsift._errors import TagsiftWarning
from tagsift.auditing.checks import Verified, read_checks
from tagsift.auditing.checks.reading import as_sources
from tagsift.auditing.judging import Findings, Policy, judge, sum_up
from tagsift.auditing.parts import InMemory, Parts
from tagsift.auditing.result import Audit
from tagsift.auditing.scoring import Scorer, score
from tagsift.data.dataset import Dataset
from tagsift.data.loading import load
from tagsift.data.merging import MergeSource
from tagsift.methods.registry import DEFAULT_METHOD


def run(parts: Parts, scorer: Scorer, policy: Policy, verified: Verified) -> Findings:
    """Every audit, in memory or on a cluster. `writing.write` takes the result."""
    policy.protected(parts)  # A misspelt tag should not cost a fit.
    seed = int(scorer.seed) if isinstance(scorer.seed, Integral) else 0
    checks = read_checks(verified, parts, seed)
    scores = score(parts, scorer, checks)
    findings = sum_up(judge(scores, checks, policy))
    for warning in findings.summary["warnings"]:
        warnings.warn(warning, TagsiftWarning, stacklevel=3)
    return findings


def audit(
    data: Dataset | str | PathLike[str] | pd.DataFrame,
    method: Any = DEFAULT_METHOD,
    *,
    verified: Verified = None,
    wrong_share: float | None = None,
    max_true: int | None = None,
    probabilities: Any = None,
    model: Any = None,
    drop_below: float | None = None,
    protect: str | Iterable[str] | None = None,
    keep_one: bool = False,
    merge: "MergeSource | None" = None,
    random_state: int | None = 0,
) -> Audit:
    """Find the wrong tags of a data set, and the tags that its rows lack.

    Parameters
    ----------
    data : Dataset, path or DataFrame
        A path or a DataFrame is read by `tagsift.load` with no options.
    method : str or estimator, default="sift"
        A name that ``--method`` takes, or any scikit-learn estimator of multi-label targets,
        which is cloned. One with no ``confidence_`` is scored on folds.
    verified : path, DataFrame or a list of these, optional
        A person's answers: the spot check or another table of an audit with keep or drop under
        ``checked``, a folder of such tables, or a file of verdicts. They are obeyed, and the
        judge learns from them. The first lines of the spot check also measure the audit.
    wrong_share : float, optional
        About what share of the tags you believe to be wrong. Enough checks outweigh it.
    max_true : int, optional
        The most true tags that a row can have.
    probabilities : DataFrame, path or matrix of shape (n_rows, n_labels), optional
        Your own model's out-of-sample probabilities, in place of `method`. A table has a column
        ``id`` and one for each tag. No features are needed.
    model : fitted Sift or path, optional
        Judge the rows with a stored model, in place of `method`. Nothing is fitted.
    drop_below : float, optional
        Drop the tags whose confidence is below this.
    protect : str or list of str, optional
        Tags that only a check may drop.
    keep_one : bool, default=False
        Spare a row's likeliest tag, if it would be left with none.
    merge : dict or path, optional
        Each tag to merge, with the tag that it becomes; or a table of ``tag`` and ``into``.
    random_state : int or None, default=0
        Seeds the spot check and the folds, and the method unless it has a seed of its own.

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
    knowledge = {"wrong_share": wrong_share, "max_true": max_true}
    scorer = Scorer(method, probabilities, model, random_state, **knowledge)
    protected = (
        [protect] if isinstance(protect, str | Integral) else [] if protect is None else protect
    )
    policy = Policy(drop_below, tuple(map(str, protected)), keep_one)
    if not isinstance(data, Dataset):
        data = load(data, **scorer.reading({}))
    parts, sources = InMemory(data, merge), as_sources(verified)
    paths = [Path(each).absolute() for each in sources if isinstance(each, str | PathLike)]
    return Audit(run(parts, scorer, policy, sources), [*paths, *scorer.paths])
