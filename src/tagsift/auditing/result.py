"""`tagsift.audit`, and what it returns."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from tagsift._arrays import Array, Matrix
from tagsift.auditing.checks import Verified, as_sources
from tagsift.auditing.findings import Findings
from tagsift.auditing.findings.sentences import describe, next_step
from tagsift.auditing.report.rendering import render_for_notebook
from tagsift.auditing.running import run
from tagsift.auditing.settings import OPINION_ROWS, Probabilities, Scorer, Settings, opinion_from
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.writing import write
from tagsift.auditing.writing.tables import TableMaker
from tagsift.data.cleaned_frame import cleaned_frame
from tagsift.data.dataset import Dataset
from tagsift.data.loading import load
from tagsift.data.merging import MergeSource
from tagsift.judge import Knowledge, Rules
from tagsift.methods.registry import DEFAULT_METHOD
from tagsift.opinions import OpinionFunction


def audit(
    data: Dataset | str | PathLike[str] | pd.DataFrame,
    method: str | BaseEstimator = DEFAULT_METHOD,
    *,
    verified: Verified = None,
    wrong_share: float | None = None,
    max_true: int | None = None,
    probabilities: "Probabilities | None" = None,
    model: str | PathLike[str] | BaseEstimator | None = None,
    drop_below: float | None = None,
    protect: str | Iterable[str] | None = None,
    keep_one: bool = False,
    add: bool = True,
    merge: "MergeSource | None" = None,
    opinion: OpinionFunction | str | PathLike[str] | None = None,
    opinion_url: str | None = None,
    opinion_rows: int = OPINION_ROWS,
    random_state: int | None = 0,
) -> "Audit":
    """Find the wrong and the missing tags of a data set, and repair it.

    Parameters
    ----------
    data : Dataset, path or DataFrame
        A path or a DataFrame is read by `tagsift.load` with no options.
    method : str or estimator, default="sift"
        A name that ``--method`` takes, or any scikit-learn estimator of multi-label targets,
        which is cloned. One with no ``confidence_`` is scored on folds.
    verified : path, DataFrame or a list of these, optional
        People's answers: the row check with ``true_tags`` filled in, any table of ``id`` and
        ``true_tags``, or a table of an audit with keep or drop under ``checked``. Every answer is
        obeyed. Those on random rows also teach the judge, and measure the result.
    wrong_share : float, optional
        About what share of the tags you believe to be wrong. Enough checks outweigh it.
    max_true : int, optional
        The most true tags that a row can have.
    probabilities : DataFrame, path or matrix of shape (n_rows, n_labels), optional
        Your own model's out-of-sample probabilities, in place of `method`. A table has a column
        ``id`` and one for each tag. No features are needed.
    model : fitted Sift or path, optional
        Judge the rows with a stored model, its rules and its merges. Nothing is fitted.
    drop_below : float, optional
        Drop the tags whose confidence is below this.
    protect : str or list of str, optional
        Tags that only a person's answer may drop.
    keep_one : bool, default=False
        Spare a row's likeliest tag, if it would be left with none.
    add : bool, default=True
        Add missing tags and replace wrong labels. With False, only a person's answer adds a tag.
    merge : dict, path or DataFrame, optional
        Each tag to merge, with the tag that it becomes, a new name or ``"(delete)"``; or a table
        of ``tag`` and ``into``.
    opinion : function, str or path, optional
        A second opinion on the rows' texts. ``f(texts, tags)`` takes two lists of equal length,
        and returns for each pair the probability that the tag fits the text. A name or a folder
        is a zero-shot classifier, which runs on this machine.
    opinion_url : str, optional
        A server that speaks OpenAI's protocol. `opinion` then names a chat model there, and the
        texts are sent to it. The key comes from ``OPENAI_API_KEY``.
    opinion_rows : int, default=1000
        Ask for an opinion on at most this many rows.
    random_state : int or None, default=0
        Seeds the sheets of checks and the folds, and the method unless it has a seed of its own.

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
    knowledge = Knowledge(wrong_share, max_true)
    scorer = Scorer.choose(method, probabilities, model, knowledge, random_state)
    names = [protect] if isinstance(protect, str | Integral) else () if protect is None else protect
    settings = Settings(
        scorer,
        as_sources(verified),
        Rules(drop_below, keep_one=keep_one, add=add),
        tuple(map(str, names)),
        int(random_state) if isinstance(random_state, Integral) else 0,
        opinion_from(opinion, opinion_url),
        opinion_rows,
    )
    if not isinstance(data, Dataset):
        data = load(data, **scorer.reading({}, opinion is not None))
    return Audit(run(DataSource.in_memory(data, merge), settings))


class Audit:
    """The result of `tagsift.audit`, which alone makes one. It prints as a summary, and a
    notebook shows it as a short report.

    Attributes
    ----------
    tags : DataFrame
        One line for each given tag, the most suspect first, as in ``tags.csv``. ``reason`` says
        why it was dropped or doubted, and is empty where it is simply kept.
    suggestions : DataFrame
        Tags that a row may lack, the likeliest first, as in ``suggestions.csv``.
    row_check : DataFrame
        About 200 rows in random order. Fill in ``true_tags`` from the top, and pass it as
        ``verified``.
    spot_check : DataFrame
        About 200 given tags in random order. Put keep or drop under ``checked`` from the top, and
        pass it as ``verified``.
    by_tag : DataFrame
        One line for each tag, the worst first: ``tag``, ``given``, ``drop``, ``unsure``,
        ``keep``, ``noise_rate``, ``suggested``, ``added``.
    patterns : DataFrame
        The ten largest mistakes that recur, as in ``patterns.csv``: the wrong ``tag`` (empty if
        one is missing), what it ``should_be`` (empty for no tag), about how many ``rows`` have it,
        changed or not, whether random checks of whole rows have ``measured`` that, the ``words``
        that mark it, a ``sentence``, and ``example_1`` to ``example_3``.
    problems : DataFrame
        ``row``, ``id``, ``kind`` and ``other_id``, as in ``problems.csv``. The kinds are ``copy``,
        ``conflict`` (copies whose tags differ), ``empty``, ``outlier`` and ``leak`` (a test row
        that is in the training rows too). No row is deleted.
    merges : DataFrame
        Tags that may be one, as in ``merges.csv``.
    labellers : DataFrame or None
        One line for each labeller, as in ``labellers.csv``.
    kept : ndarray or CSR array of shape (n_rows, n_labels)
        The tags of the cleaned copy, 0/1, added ones too. Sparse if the candidates are.
    soft_labels : like `kept`
        The probability that each tag is true of each row; 0 for a row's least likely tags.
    cleaned : DataFrame
        The cleaned copy, with the input's columns.
    summary : dict
        The figures that ``tagsift audit --json`` prints.
    model : estimator or None
        Fitted on every row. The stored model if one was given, and None with ``probabilities``.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings, self._data = findings, findings.source.schema
        [self._pairs] = findings.judgement.pairs.collect("Gathering the verdicts")
        self._tables = TableMaker.of(findings)(Part(self._data), self._pairs)
        self.tags, self.suggestions = self._tables["tags"], self._tables["suggestions"]
        self.row_check, self.spot_check = (
            findings.sheets["row-check"],
            findings.sheets["spot-check"],
        )
        self.by_tag, self.merges, self.labellers = (
            findings.by_tag,
            findings.merges,
            findings.labellers,
        )
        self.patterns, self.problems = findings.patterns, findings.problems
        self.kept = self._like_candidates(self._pairs.kept.astype(np.int8))
        self.summary, self.model = findings.summary, findings.model

    @cached_property
    def soft_labels(self) -> Matrix:
        return self._like_candidates(self._pairs.probability)

    @cached_property
    def cleaned(self) -> pd.DataFrame:
        return cleaned_frame(self._data, self.kept)

    def __repr__(self) -> str:
        return "\n".join([*describe(self.summary), *next_step(self.summary)])

    def _repr_html_(self) -> str:
        return render_for_notebook(self._findings)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables, the cleaned copy, the report and the model, all or none.

        A file in the way that you wrote or edited is kept, as ``tags.earlier-1.csv`` and so on.

        Returns
        -------
        list of Path
            The files written.
        """
        tables = self._tables | {"tags": self.tags, "suggestions": self.suggestions}
        return write(self._findings, Path(folder), tables)

    def _like_candidates(self, values: Array) -> Matrix:
        matrix = self._pairs.matrix(values)
        return matrix if sparse.issparse(self._data.candidates) else matrix.toarray()
