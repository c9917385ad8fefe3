"""The slow step: the table of pairs with all its evidence. No answer has a part in it."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import gammaincc
from sklearn.base import BaseEstimator

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift._parts import Parts
from tagsift.auditing.probabilities import read_probabilities
from tagsift.auditing.settings import Scorer
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.wording import plural
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted
from tagsift.evidence import RowFacts, add_evidence
from tagsift.judge import Pairs
from tagsift.methods import sift_fitting
from tagsift.methods.fit_inputs import facts_of
from tagsift.methods.fitting import final_step
from tagsift.methods.scorers import pairs_from_scores, score_estimator
from tagsift.methods.sift import Sift
from tagsift.methods.sift_predictions import checked_features
from tagsift.solvers.sift.chunks import Chunk, Chunks, row_batches
from tagsift.solvers.sift.training import ScoredRows

_FALSE_ALARMS, _LEAST_P = 0.01, 0.001
# On many rows a slight drift is certain to show, and does no harm.
_SURPRISE_THAT_MATTERS = 1.3


@dataclass(frozen=True)
class Scores:
    pairs: Parts[Pairs]
    labellers: list[str]  # those of the columns of `Pairs.votes`
    parents: Array | None = None  # each tag's parent, or -1
    sift: ScoredRows | None = None  # if Sift was fitted: what its tagger will learn from
    other_model: BaseEstimator | None = None  # if another method was: as fitted on the given tags

    @property
    def is_out_of_fold(self) -> bool:
        model = self.other_model
        return model is not None and not hasattr(final_step(model), "confidence_")


def score(source: DataSource, scorer: Scorer, seed: int) -> Scores:
    source.check_tagged()
    parents = source.schema.vocabulary.parent_indices(source.tag_names)
    labellers, read = _labellers(source), source.parts.map(_read)
    if scorer.stored is not None:
        _warn_of_newcomers(scorer.stored.labeller_names_, labellers)
        labellers = scorer.stored.labeller_names_
    facts = read.map(partial(facts_of, labellers=labellers))

    def chunks(features: Parts[Matrix], n_jobs: int | None = None) -> Chunks:
        parts = features.map(_chunk, source.parts)
        n_jobs = n_jobs if len(source.lengths) == 1 else None  # The workers are the threads.
        return Chunks(parts, source.lengths, len(source.tag_names), n_jobs)

    if isinstance(scorer.estimator, Sift):
        rows = chunks(read.map(_features), scorer.estimator.n_jobs)
        scored = sift_fitting.score(scorer.estimator, rows, facts)
        return Scores(scored.pairs, labellers, parents, sift=scored)
    if scorer.stored is not None:
        _check_merges(scorer.stored, source)
        check_read_for(scorer.stored, source.schema)
        pairs = _score_new_rows(scorer.stored, source, chunks(read.map(_features)).parts, facts)
        return Scores(pairs, labellers, parents)
    model = None
    if scorer.probabilities is not None:
        rows = chunks(read_probabilities(scorer.probabilities, source))
        pairs = pairs_from_scores(rows, warn_if_fitted=True)
    else:
        model, table = score_estimator(scorer.estimator, source.schema, seed)
        pairs = Parts([table])
    return Scores(pairs.map(add_evidence, facts).persist(), labellers, parents, other_model=model)


def check_read_for(model: BaseEstimator, data: Dataset) -> None:
    """Features that were fitted on the new rows would mean something else to the model."""
    has_own_features = data.featuriser not in (None, getattr(model, "featuriser_", None))
    is_numbered = data.label_names == list(map(str, range(len(model.label_names_))))
    if has_own_features or not (is_numbered or data.label_names == model.label_names_):
        raise InputError(
            "These rows do not have the model's features and tags. Pass their path or DataFrame, "
            "or read them with tagsift.load(source, model=model)."
        )


def _check_merges(model: Sift, source: DataSource) -> None:
    if new := set(filter(None, source.merges.into.values())) - set(model.label_names_):
        raise InputError(
            f"The model does not know the tag {quoted(sorted(new))}. Merge into one of its own "
            "tags, or give --merge when you train it."
        )


def _read(part: Part) -> Dataset:
    return part.read()


def _features(data: Dataset) -> Matrix:
    return checked_features(data.X)


def _chunk(X: Matrix, part: Part) -> Chunk:
    return Chunk(part.index, X, part.data.candidates != 0)


def _labellers(source: DataSource) -> list[str]:
    def names(part: Part) -> list[str]:
        lines = part.data.annotations
        return [] if lines is None else list(map(str, lines["labeller"].unique()))

    if source.schema.annotations is None:
        return []
    return sorted(set(source.parts.map(names).sum("Reading who gave the tags")))


def _score_new_rows(
    model: Sift, source: DataSource, chunks: Parts[Chunk], facts: Parts[RowFacts]
) -> Parts[Pairs]:
    """Score with a stored model, and warn if the rows are unlike those that it knows."""
    n_rows = source.n_rows
    found = chunks.map(partial(_score_part, model, source.merge_targets), facts).persist()
    surprise = found.map(lambda each: each[1]).sum("Scoring the tags")
    if gammaincc(n_rows, surprise) < _FALSE_ALARMS and surprise > _SURPRISE_THAT_MATTERS * n_rows:
        warnings.warn(
            "These rows look unlike the training rows, so right tags may look wrong. Answer the "
            "row check before you rely on the verdicts, or train on rows like these.",
            TagsiftWarning,
            stacklevel=2,
        )
    return found.map(lambda each: each[0])


def _score_part(model: Sift, targets: Array, part: Chunk, facts: RowFacts) -> tuple[Pairs, float]:
    """The pairs, and Fisher's sum of log p-values, which is 1 a row for rows like the model's."""
    tables, p_values = [], list[Array]()
    for rows in row_batches(part.X):
        points, features = model.predictor_.map(part.X[rows])
        tables.append(model.scorer_(part[rows], points, features))
        p_values.append(1 - model.scorer_.strangeness(features + model.predictor_.kernel.mean))
    pairs = Pairs.join(tables)
    # The model still suggests the tags that are merged only in this audit.
    pairs = add_evidence(pairs.where(targets[pairs.tags] == pairs.tags), facts)
    return pairs, float(-np.log(np.concatenate(p_values).clip(_LEAST_P)).sum())


def _warn_of_newcomers(known: list[str], labellers: list[str]) -> None:
    if new := sorted(set(labellers) - set(known)):
        warnings.warn(
            f"The model does not know {plural(len(new), 'labeller')}, who cannot be rated or "
            f"told apart: {quoted(new)}. To rate them, audit without --model.",
            TagsiftWarning,
            stacklevel=2,
        )
