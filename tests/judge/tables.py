"""Tables of pairs whose truth is known, and the judge at work on them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tagsift import Dataset, Sift
from tagsift._parts import Parts
from tagsift.auditing.scores import score
from tagsift.auditing.settings import Scorer
from tagsift.auditing.source import DataSource
from tagsift.judge import Answers, Drawn, Knowledge, Pairs, Rules, judge_pairs
from tests.problems import one_label_each, over_tagged


class Case(NamedTuple):
    pairs: Pairs
    truth: np.ndarray

    @property
    def is_true(self):
        return self.pairs.at(self.truth) > 0

    def judge(self, answers=None, rules=None, **knowledge):
        """The judgement, and its decided pairs."""
        arguments = answers or Answers(), Knowledge(**knowledge), rules or Rules()
        judgement = judge_pairs(Parts([self.pairs]), *arguments)
        return judgement, next(judgement.pairs.collect(""))

    def answers_at(self, at, drawn=Drawn.AT_RANDOM, source=0):
        rows, tags = self.pairs.rows[at], self.pairs.tags[at]
        return Answers.of(rows, tags, 2 * self.is_true[at] - 1, drawn, source)

    def random_tags(self, n_tags, seed=0, drawn=Drawn.AT_RANDOM):
        given = np.flatnonzero(self.pairs.given)
        return self.answers_at(np.random.default_rng(seed).permutation(given)[:n_tags], drawn)

    def whole_rows(self, rows, drawn=Drawn.AT_RANDOM, source=0):
        return Answers.of_rows(rows, self.truth[rows], drawn, source)

    def random_rows(self, n_rows, seed=0, drawn=Drawn.AT_RANDOM):
        rows = np.random.default_rng(seed).permutation(len(self.truth))[:n_rows]
        return self.whole_rows(rows, drawn)

    def suspects(self, n_tags, drawn):
        unaided = self.judge()[1]
        order = np.argsort(np.where(unaided.given, unaided.probability, 2))
        return self.answers_at(order[:n_tags], drawn, source=1)

    def mistakes(self, decided, answers=None):
        """The wrong and the missing tags of the cleaned copy, on the rows with no answer."""
        is_wrong = decided.matrix(decided.kept).toarray() != self.truth
        return np.delete(is_wrong, (answers or Answers()).rows, axis=0).sum()


def table_of(listed, given=None, log_odds=None):
    """A pair for each cell that is `listed`. By default all are given, with even odds."""
    rows, tags = (each.astype(np.int32) for each in np.nonzero(listed))
    log_odds = np.zeros(len(rows)) if log_odds is None else log_odds
    n_rows, n_tags = np.shape(listed)
    return Pairs(
        n_tags,
        np.arange(n_rows),
        rows,
        tags,
        given=np.asarray(listed if given is None else given, bool)[rows, tags],
        predicted=log_odds,
        log_odds=log_odds,
        is_scored=np.ones(len(rows), bool),
        positions=np.zeros((n_rows, 0)),
        is_blank=np.zeros(n_rows, bool),
    )


def made_up(*, consistent, n_rows=600):
    """Three tags a row. Consistent mistakes make the scorer far too sure, but leave its order."""
    rng = np.random.default_rng(0)
    given = rng.random((n_rows, 8)).argsort(axis=1) < 3
    log_odds = rng.normal(0, 2, given.sum())
    pairs = table_of(given, log_odds=log_odds + 6 * consistent)
    columns = {"log odds": pairs.log_odds, "score": expit(log_odds), "share": expit(log_odds) / 2}
    for name, values in columns.items():
        pairs = pairs.with_evidence(name, values)
    return Case(pairs, pairs.matrix(rng.random(len(pairs)) < expit(log_odds)).toarray())


def scored(X, candidates, truth):
    source = DataSource.in_memory(Dataset(X, candidates))
    [pairs] = score(source, Scorer(Sift(n_centers=100, random_state=0)), 0).pairs.collect("")
    return Case(pairs, truth > 0)


@cache
def several_tags():
    """Tags are added and left out at random, and tag 5 is also given with every true tag 0."""
    X, candidates, truth = over_tagged(n_rows=900, n_labels=6, noise=0.08, spread=0.8)
    candidates[:, 5] |= truth[:, 0]
    return scored(X, candidates * (np.random.default_rng(1).random(truth.shape) > 0.1), truth)


@cache
def one_label():
    return scored(*one_label_each(flipped=0.25, spread=1.3))
