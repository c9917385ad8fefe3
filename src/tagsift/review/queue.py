"""What each reviewer is asked next."""

import random
import secrets
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tagsift.auditing.checks import random_row_order, random_tag_order
from tagsift.auditing.checks.review_store.records import How
from tagsift.auditing.source import DataSource
from tagsift.judge import OTHER_TAGS, Pairs, Verdict
from tagsift.review.assessment import MOST_TAGS_ON_A_CARD, RANDOM_EVERY, Assessment
from tagsift.review.ledger import Ledger
from tagsift.review.worth import risk_of

# So many random cards come first: fewer say too little about the tags' quality.
FIRST_RANDOM = 30
_ASKED_AGAIN_EVERY = 10
# New rows fall between the answered ones of the random order. They are asked about until the
# order's unbroken start has this share of the sample's size.
_UNBROKEN_SHARE = 0.8
_LEASE_SECONDS = 300


class Mode(NamedTuple):
    """What a reviewer has chosen to work on."""

    only_random: bool = False
    tag: int | None = None


class Question(NamedTuple):
    how: How
    row: int
    tag: int = OTHER_TAGS  # which stands for the whole row


class Lease(NamedTuple):
    """A question that is on somebody's screen. Its answer is saved under `id`, and so only once."""

    id: str
    question: Question
    mode: Mode
    since: float


class Queue:
    """A question stays with its reviewer until it is answered, and goes to nobody else."""

    def __init__(self, ledger: Ledger, source: DataSource, seed: int) -> None:
        self._ledger, self._leases = ledger, dict[str, Lease]()
        self._n_given = (source.schema.candidates != 0).sum(axis=1)
        self._chance = random.Random(seed)
        # The random order has whole rows, unless those are too much to read.
        self.samples_rows = bool(np.median(self._n_given) <= MOST_TAGS_ON_A_CARD)
        if self.samples_rows:
            order = random_row_order(source, seed), np.full(source.n_rows, OTHER_TAGS)
        else:
            order = random_tag_order(source, seed, int(self._n_given.sum()))
        self._order = np.column_stack(order)
        self.n_first = min(FIRST_RANDOM, source.n_rows)

    @property
    def n_random(self) -> int:
        return len(self._ledger.random_rows if self.samples_rows else self._ledger.random_tags)

    def next(self, reviewer: str, mode: Mode, assessment: Assessment) -> Lease | None:
        """None if nothing is left. Asking again gives the same question."""
        if (lease := self._leases.pop(reviewer, None)) and lease.mode == mode:
            self._leases[reviewer] = lease._replace(since=time.monotonic())
            return lease
        recent = time.monotonic() - _LEASE_SECONDS
        taken = {other.question.row for other in self._leases.values() if other.since > recent}
        for question in self._questions(reviewer, mode, assessment):
            if question.row not in taken and not self._has_met(reviewer, question):
                return self.hand(reviewer, question, mode)
        return None

    def hand(self, reviewer: str, question: Question, mode: Mode) -> Lease:
        self._leases[reviewer] = Lease(secrets.token_hex(12), question, mode, time.monotonic())
        return self._leases[reviewer]

    def release(self, reviewer: str, row: int) -> None:
        if reviewer in self._leases and self._leases[reviewer].question.row == row:
            del self._leases[reviewer]

    def lines_for(
        self, row: int, how: How, values: dict[int, int]
    ) -> list[tuple[int, How, dict[int, int]]]:
        """What to store for an answer.

        On its way to a random question, the order may have passed some that were answered already.
        They join the sample, which would otherwise lack the very rows that the queue prefers.
        """
        ledger, lines = self._ledger, [(row, how, values)]
        if how != "random":
            return lines
        rank = np.flatnonzero((self._order == (row, min(values))).all(axis=1)).sum()
        for other, tag in self._order[:rank].tolist():
            hows = {answer.how for answer in ledger.history(other) if answer.on(tag) is not None}
            if not hows & {"random", "passed", "spent"} and ledger.standing(other).covers(tag):
                lines.append((other, "passed", {tag: 0}))
        return lines

    def _has_met(self, reviewer: str, question: Question) -> bool:
        """Whether they have answered or skipped it."""
        return any(
            answer.action.reviewer == reviewer
            and answer.on(question.tag) is not None
            and not (answer.action.file or answer.how == "passed")
            for answer in self._ledger.history(question.row)
        )

    def _questions(self, reviewer: str, mode: Mode, assessment: Assessment) -> Iterator[Question]:
        """In order of preference."""
        if mode.tag is not None:
            yield from self._on_one_tag(mode.tag, assessment.pairs)
            return
        turn = 1 + sum(step.action.reviewer == reviewer for step in self._ledger.steps.values())
        if turn % _ASKED_AGAIN_EVERY == 3:
            yield from self._colleagues_questions()
        is_due = mode.only_random or self.n_random < self.n_first or turn % RANDOM_EVERY == 0
        for rank, (row, tag) in enumerate(self._order):
            if not (is_due or rank < _UNBROKEN_SHARE * self.n_random):
                break
            if not self._ledger.standing(row).covers(tag):
                yield Question("random", int(row), int(tag))
        if not mode.only_random:
            yield from self._most_valuable(assessment)

    def _colleagues_questions(self) -> Iterator[Question]:
        once = [row for row in self._ledger.read if len(self._ledger.history(row)) == 1]
        for row in self._chance.sample(once, len(once)):
            [answer] = self._ledger.history(row)
            if answer.how in ("random", "chosen", "picked") and not answer.action.file:
                yield Question("second", row, min(answer.values))

    def _most_valuable(self, assessment: Assessment) -> Iterator[Question]:
        for row in map(int, assessment.best_rows):
            tags = [OTHER_TAGS]
            if self._n_given[row] > MOST_TAGS_ON_A_CARD:
                pairs = assessment.of_row(row)
                tags = pairs.tags[np.argsort(-risk_of(pairs))].tolist()
            standing = self._ledger.standing(row)
            yield from (Question("chosen", row, tag) for tag in tags if not standing.covers(tag))

    def _on_one_tag(self, tag: int, pairs: Pairs) -> Iterator[Question]:
        """Its uses and the rows that may lack it, those that most go against the file first."""
        at = np.flatnonzero(pairs.tags == tag)
        at = at[pairs.given[at] | (pairs.verdict[at] != Verdict.DROP)]
        surprise = np.abs(pairs.probability[at] - pairs.given[at])
        for row in map(int, pairs.rows[at[np.argsort(-surprise)]]):
            if not self._ledger.standing(row).covers(tag):
                yield Question("picked", row, tag)
