"""Score every candidate, once."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaincc
from sklearn.base import clone

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks import Checks
from tagsift.auditing.parts import Part, Parts
from tagsift.auditing.scoring.probabilities import read_probabilities
from tagsift.auditing.scoring.scorer import Scorer
from tagsift.auditing.wording import plural
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted
from tagsift.methods import scorers
from tagsift.methods.sift import Sift
from tagsift.solvers.judge import Scored

_FALSE_ALARMS, _LEAST_P = 0.01, 0.001
# On many rows a slight drift is certain to show, and does no harm.
_SURPRISE_THAT_MATTERS = 1.3


@dataclass(frozen=True)
class ScoredPart:
    lines: Scored
    suggestions: Matrix  # CSR: the probability of each tag that a row seems to lack
    unreadable: Array  # whether each row's picture could not be read
    surprise: float = 0  # Fisher's sum of log p-values: 1 a row, if like a stored model's rows


@dataclass(frozen=True)
class Scores:
    """`scored` has a `ScoredPart` for each part, which on a cluster stays there."""

    parts: Parts
    scorer: Scorer
    scored: Sequence[Any]
    model: Any = None
    out_of_fold: bool = False
    warnings: tuple[str, ...] = ()


def score(parts: Parts, scorer: Scorer, checks: Checks) -> Scores:
    """The slow step. The `checks` teach the model that tags new rows, and leave scores alone."""
    parts.check_cleanable()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TagsiftWarning)
        scores = _score(parts, scorer, checks.matrix(parts.shape) if len(checks) else None)
    # Warnings about the data go in the summary. The others reach the caller now, once each.
    kinds = {str(warning.message): warning.category for warning in caught}
    about_data = [text for text, kind in kinds.items() if issubclass(kind, TagsiftWarning)]
    for text in kinds.keys() - about_data:
        warnings.warn(text, kinds[text], stacklevel=2)
    # The judge of the audit gives its own.
    of_judge = getattr(getattr(scores.model, "judge_", None), "warnings", ())
    return replace(scores, warnings=tuple(text for text in about_data if text not in of_judge))


def check_read_for(model: Any, data: Dataset) -> None:
    """Features that were fitted on the new rows would mean something else to the model."""
    has_own_features = data.featuriser not in (None, getattr(model, "featuriser_", None))
    is_numbered = data.label_names == list(map(str, range(len(model.label_names_))))
    if has_own_features or not (is_numbered or data.label_names == model.label_names_):
        raise InputError(
            "These rows do not have the model's features and tags. Pass their path or DataFrame, "
            "or read them with tagsift.load(source, model=model)."
        )


def _score(parts: Parts, scorer: Scorer, verified: Matrix | None) -> Scores:
    data, model, out_of_fold = parts.heading, scorer.model, False
    if model is not None:
        check_read_for(model, data)
        scored = parts.keep(partial(_score_new_rows, model))
        surprise = sum(parts.map(lambda _, each: each.surprise, scored, doing="Scoring"))
        _warn_of_drift(surprise, parts.shape[0])
        _warn_of_newcomers(model.labeller_names_, scorers.labeller_names(data))
        return Scores(parts, scorer, scored, model)
    if scorer.probabilities is not None:
        probabilities = parts.merges.apply_to(
            read_probabilities(scorer.probabilities, data), data.label_names
        )
        lines, suggestions = scorers.score_probabilities(probabilities, data)
    elif isinstance(scorer.estimator, Sift):
        model = parts.fit(clone(scorer.estimator), verified)
        lines, suggestions = model.scored_, model.suggestions_
    else:
        found = scorers.score_estimator(scorer.estimator, data, verified, scorer.seed)
        model, lines, suggestions, out_of_fold = found
    gather = partial(_scored_part, "image" in data.kinds.values())
    of_parts = model.scored_ if parts.on_cluster else [lines]
    scored = parts.keep(gather, of_parts, parts.split(suggestions))
    return Scores(parts, scorer, scored, model, out_of_fold)


def _scored_part(has_pictures: bool, part: Part, lines: Scored, suggestions: Matrix) -> ScoredPart:
    if has_pictures and (data := part.read()).featuriser is not None:
        return ScoredPart(lines, suggestions, data.featuriser.unreadable_rows(data.records))
    return ScoredPart(lines, suggestions, np.zeros(lines.shape[0], bool))


def _score_new_rows(model: Sift, part: Part) -> ScoredPart:
    data = part.read()
    scored = _scored_part(
        "image" in data.kinds.values(), part, *scorers.score_new_rows(model, data)
    )
    p_values = np.maximum(1 - scorers.strangeness(model, data.X), _LEAST_P)
    return replace(scored, surprise=-np.log(p_values).sum())


def _warn_of_drift(surprise: float, n_rows: int) -> None:
    if gammaincc(n_rows, surprise) < _FALSE_ALARMS and surprise > _SURPRISE_THAT_MATTERS * n_rows:
        warnings.warn(
            "These rows look unlike the training rows, so right tags may look wrong. Answer the "
            "spot check before you rely on the verdicts, or train on rows like these.",
            TagsiftWarning,
            stacklevel=2,
        )


def _warn_of_newcomers(known: list[str], labellers: list[str]) -> None:
    if new := sorted(set(labellers) - set(known)):
        warnings.warn(
            f"The model does not know {plural(len(new), 'labeller')}, who cannot be rated or "
            f"told apart: {quoted(new)}. To rate them, audit without --model.",
            TagsiftWarning,
            stacklevel=2,
        )
