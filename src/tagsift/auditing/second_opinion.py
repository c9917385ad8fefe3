"""Spend the budget of a second opinion where it is worth most, and add what it says as evidence."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._parts import in_random_share
from tagsift.auditing.scores import Scores
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource
from tagsift.auditing.wording import row_texts
from tagsift.data.dataset import Dataset
from tagsift.judge import Answers, Judge, Knowledge, Pairs, sampling
from tagsift.judge.fitting import fit_unaided
from tagsift.judge.opinion import OPINION, RELATIVE_OPINION, as_evidence, relative_to_its_tag
from tagsift.opinions import Question

_OTHERS_ASKED = 2  # tags that a row was not given
# Rows that the judge is sure of show whether the opinion can be trusted, so some are asked too.
_SHARE_AT_RANDOM = 0.25


def with_second_opinion(
    scores: Scores, source: DataSource, settings: Settings, answers: Answers
) -> Scores:
    """Ask about the rows that have `answers`, and then about those most in doubt."""
    if settings.opinion is None:
        return scores
    judge = fit_unaided(sampling.random_rows(scores.pairs, source.n_rows), Knowledge())
    worth = np.concatenate(list(scores.pairs.map(partial(_doubt, judge)).collect("Choosing rows")))
    rows = _chosen_rows(worth, answers, settings.opinion_rows)
    if not len(rows):
        return scores
    pairs = sampling.rows_at(scores.pairs, rows)
    pairs = pairs.where(pairs.given | _likeliest_others(pairs))
    said = settings.opinion.ask(_questions(source.rows_at(rows), pairs))
    opinions = as_evidence(np.concatenate(said))
    columns = {OPINION: opinions, RELATIVE_OPINION: relative_to_its_tag(opinions, pairs.tags)}
    add = partial(_added, _keys(pairs), columns)
    return replace(scores, pairs=scores.pairs.map(add).persist())


def check_can_ask(source: DataSource, settings: Settings) -> None:
    """Raise before the slow steps if the opinion could be of no use."""
    if settings.opinion is None:
        return
    if "text" not in source.schema.kinds.values():
        raise InputError(
            "A second opinion reads each row's text, but the data has none. "
            "Name a column with --text."
        )
    stored = settings.scorer.stored
    if stored is not None and f"given: {OPINION}" not in stored.judge_.centres:
        raise InputError(
            "The stored model was trained without a second opinion, so it does not know how far "
            "to trust one. Leave out --opinion or --model."
        )


def _added(keys: Array, columns: dict[str, Array], pairs: Pairs) -> Pairs:
    found = pd.Index(keys).get_indexer(_keys(pairs))
    for name, values in columns.items():
        pairs = pairs.with_evidence(name, np.append(values, np.nan)[found])
    return pairs


def _keys(pairs: Pairs) -> Array:
    return pairs.index[pairs.rows].astype(np.int64) * pairs.n_tags + pairs.tags


def _doubt(judge: Judge, pairs: Pairs) -> Array:
    """The sum of the variances of each row's pairs, if noise is consistent; -1 for a blank row."""
    view = judge.views[1]
    true = expit(view.log_odds(judge.terms(pairs), judge.base(pairs, view)))
    return np.where(pairs.is_blank, -1, pairs.row_sums(true * (1 - true)))


def _chosen_rows(worth: Array, answers: Answers, budget: int) -> Array:
    index = np.arange(len(worth))
    is_random = in_random_share(index, _SHARE_AT_RANDOM * budget / len(worth))
    order = np.lexsort((-worth, ~is_random, ~np.isin(index, answers.rows)))
    return np.sort(order[worth[order] >= 0][:budget])


def _likeliest_others(pairs: Pairs) -> Array:
    chosen = np.zeros(len(pairs), bool)
    for _ in range(_OTHERS_ASKED):
        chosen |= pairs.best_of_rows(pairs.predicted, ~pairs.given & ~chosen)
    return chosen


def _questions(data: Dataset, pairs: Pairs) -> list[Question]:
    """A row's tags come in the data's order, which does not tell which were given."""
    assert data.records is not None
    texts, records = row_texts(data, longest=None), data.records.to_dict("records")
    questions = []
    for text, record, tags in zip(
        texts, records, np.split(pairs.tags, pairs.starts[1:-1]), strict=True
    ):
        names = tuple(data.label_names[tag] for tag in tags)
        questions.append(
            Question(text, names, tuple(data.vocabulary.describe(name, record) for name in names))
        )
    return questions
