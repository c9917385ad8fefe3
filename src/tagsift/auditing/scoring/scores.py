"""Score every candidate, once."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from tagsift._arrays import Array, Matrix
from tagsift._errors import TagsiftWarning
from tagsift.auditing.checks import Checks
from tagsift.auditing.parts import Part, Parts
from tagsift.auditing.scoring.probabilities import read_probabilities
from tagsift.auditing.scoring.scorer import Scorer
from tagsift.auditing.scoring.stored import check_read_for, surprise, warn_of_drift
from tagsift.data.dataset import Dataset
from tagsift.methods.scorers import (
    labeller_names,
    score_estimator,
    score_new_rows,
    score_probabilities,
)
from tagsift.methods.sift import Sift
from tagsift.solvers.judge import Scored


@dataclass(frozen=True)
class ScoredPart:
    lines: Scored
    suggestions: Matrix  # CSR: the probability of each tag that a row seems to lack
    unreadable: Array  # whether each row's picture could not be read
    surprise: float = 0  # how unlike the rows are to those that a stored model was trained on

    def take(self, rows: Array) -> "ScoredPart":
        """Those rows, for the judge alone."""
        return ScoredPart(self.lines.take(rows), None, self.unreadable[rows])


@dataclass(frozen=True)
class Scores:
    """`scored` has a `ScoredPart` for each part, which on a cluster stays there."""

    parts: Parts
    scorer: Scorer
    scored: Sequence[Any]
    model: Any
    labellers: list[str]
    out_of_fold: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def method(self) -> str:
        return "your probabilities" if self.model is None else type(self.model).__name__


def score(parts: Parts, scorer: Scorer, checks: Checks) -> Scores:
    """The slow step. The `checks` teach the model that tags new rows, and leave scores alone."""
    parts.check_cleanable()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TagsiftWarning)
        scores = _score(parts, scorer, checks)
    # Warnings about the data go in the summary. The others reach the caller now, once each.
    kinds = {str(warning.message): warning.category for warning in caught}
    about_data = tuple(text for text, kind in kinds.items() if issubclass(kind, TagsiftWarning))
    for text in kinds.keys() - about_data:
        warnings.warn(text, kinds[text], stacklevel=2)
    # The judge of the audit gives its own.
    of_judge = getattr(getattr(scores.model, "judge_", None), "warnings", ())
    return replace(scores, warnings=tuple(text for text in about_data if text not in of_judge))


def _score(parts: Parts, scorer: Scorer, checks: Checks) -> Scores:
    verified = checks.matrix(parts.shape) if len(checks) else None
    if scorer.model is not None:
        check_read_for(scorer.model, parts.heading)
        scored = parts.keep(partial(_score_new_rows, scorer.model))
        total = sum(parts.map(lambda _, each: each.surprise, scored, doing="Scoring"))
        warn_of_drift(total, parts.n_rows)
        return Scores(parts, scorer, scored, scorer.model, scorer.model.labeller_names_)
    if isinstance(scorer.estimator, Sift):
        model = parts.fit(clone(scorer.estimator), verified)
        lines = model.scored_ if parts.on_cluster else [model.scored_]
        work = partial(_of_fit, "image" in parts.heading.kinds.values())
        scored = parts.keep(work, lines, parts.split(model.suggestions_))
        return Scores(parts, scorer, scored, model, model.labeller_names_)

    assert not parts.on_cluster
    data, model, out_of_fold = parts.heading, None, False
    if scorer.probabilities is not None:
        probabilities = read_probabilities(scorer.probabilities, data, parts.merging)
        lines, suggestions = score_probabilities(probabilities, data)
    else:
        found = score_estimator(scorer.estimator, data, verified, scorer.seed)
        model, lines, suggestions, out_of_fold = found
    scored = [ScoredPart(lines, suggestions, _unreadable(data))]
    return Scores(parts, scorer, scored, model, labeller_names(data), out_of_fold)


def _of_fit(has_pictures: bool, part: Part, lines: Scored, suggestions: Matrix) -> ScoredPart:
    unreadable = _unreadable(part.read()) if has_pictures else np.zeros(lines.shape[0], bool)
    return ScoredPart(lines, suggestions, unreadable)


def _score_new_rows(model: Sift, part: Part) -> ScoredPart:
    data = part.read()
    lines, suggestions = score_new_rows(model, data)
    return ScoredPart(lines, suggestions, _unreadable(data), surprise(model, data))


def _unreadable(data: Dataset) -> Array:
    if data.featuriser is None or data.records is None:
        return np.zeros(len(data.ids), bool)
    return data.featuriser.unreadable_rows(data.records)
