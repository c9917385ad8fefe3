"""Which tag each reviewer is asked about next."""

import random
import time
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from tagsift._arrays import Array
from tagsift.auditing.checks import random_prefix
from tagsift.auditing.checks.review_store.placing import Cell
from tagsift.auditing.checks.review_store.records import How
from tagsift.review.auditor import Opinion
from tagsift.review.ledger import Ledger

# So many random checks come first: fewer say too little about the share of wrong tags.
FIRST_SPOT_CHECKS = 30
# After them, one question in so many is random, and one is a colleague's, asked again.
_SPOT_CHECK_EVERY, _SECOND_OPINION_EVERY = 5, 10
# With so many answers uncounted behind skipped lines, those lines are asked again.
_STALLED = 10
_LEASE_SECONDS = 300

Mode: TypeAlias = Literal["guided", "spot", "suspect", "missing"]


class Wish(NamedTuple):
    """What a reviewer wants to work on. A spot check takes no notice of `tag`."""

    mode: Mode = "guided"
    tag: int | None = None


class Question(NamedTuple):
    cell: Cell
    how: How


class SpotChecks(NamedTuple):
    answered: int
    counted: (
        int  # those of them that are a random sample: not behind too many open or disputed lines
    )


class _Lease(NamedTuple):
    question: Question
    wish: Wish
    since: float


class Queue:
    """A question stays with its reviewer until it is answered, and goes to nobody else."""

    def __init__(self, ledger: Ledger, spot_check: Array) -> None:
        self._ledger, self._spot_check = ledger, spot_check
        self._leases: dict[str, _Lease] = {}
        self._chance = random.Random(0)

    def next(self, reviewer: str, wish: Wish, opinion: Opinion) -> Question | None:
        """None if nothing is left. Asking again gives the same question."""
        lease = self._leases.pop(reviewer, None)
        now = time.monotonic()
        taken = {q.cell for q, _, since in self._leases.values() if now - since < _LEASE_SECONDS}
        if lease and lease.wish == wish and self._is_open(lease.question):
            questions: Iterable[Question] = [lease.question]
        else:
            questions = self._questions(reviewer, wish, opinion, taken)
        question = next(iter(questions), None)
        if question:
            self.hand(reviewer, question, wish)
        return question

    def spot_checks(self) -> SpotChecks:
        """Answers far down the order are left out. They are from before the rows moved."""
        ledger = self._ledger
        head = self._spot_check[: 2 * (ledger.in_spot_check.sum() + FIRST_SPOT_CHECKS)]
        is_answered = ledger.in_spot_check[head]
        stands = is_answered & (ledger.values[head] != 0)
        return SpotChecks(int(is_answered.sum()), int(stands[: random_prefix(stands)].sum()))

    @property
    def is_in_use(self) -> bool:
        return bool(self._leases)

    def hand(self, reviewer: str, question: Question, wish: Wish) -> None:
        self._leases[reviewer] = _Lease(question, wish, time.monotonic())

    def how_asked(self, reviewer: str, cell: Cell) -> How:
        """The page does not say whether a check is random: only the queue knows."""
        lease = self._leases.get(reviewer)
        return lease.question.how if lease and lease.question.cell == cell else "chosen"

    def release(self, reviewer: str) -> None:
        self._leases.pop(reviewer, None)

    def _is_open(self, question: Question) -> bool:
        standing = self._ledger.standing(question.cell)
        if question.how == "spot":
            return not standing.in_spot_check
        return question.how == "second" or not standing.answers

    def _questions(
        self, reviewer: str, wish: Wish, opinion: Opinion, taken: set[Cell]
    ) -> Iterator[Question]:
        person, spot_checks = self._ledger.reviewers[reviewer], self.spot_checks()
        most_skips = (spot_checks.answered - spot_checks.counted) // _STALLED
        if wish.mode != "spot":
            most_skips = min(most_skips, 1)
        for how in self._turns(reviewer, wish, spot_checks.answered):
            for cell in self._cells(how, reviewer, wish, opinion):
                if cell not in taken and person.skipped[cell] <= most_skips * (how == "spot"):
                    yield Question(cell, how)

    def _turns(self, reviewer: str, wish: Wish, n_spot: int) -> list[How]:
        """The kinds of question to try, in order."""
        if wish.mode == "spot":
            return ["spot"]
        person = self._ledger.reviewers[reviewer]
        turn = len(person.actions) + 1
        turns: list[How] = ["chosen"]
        is_unfinished = not self._ledger.actions.all()
        is_due = n_spot < FIRST_SPOT_CHECKS or turn % _SPOT_CHECK_EVERY == 2
        if wish == Wish() and is_unfinished and is_due:
            turns.insert(0, "spot")
        if wish.mode != "missing" and turn % _SECOND_OPINION_EVERY == 0:
            turns.insert(0, "second")
        return turns

    def _cells(self, how: How, reviewer: str, wish: Wish, opinion: Opinion) -> Iterable[Cell]:
        ledger, lines = self._ledger, self._ledger.lines
        if how == "spot":
            return map(lines.cell, self._spot_check[~ledger.in_spot_check[self._spot_check]])
        if how == "second":
            cells = [
                cell
                for cell in ledger.answered_once
                if wish.tag in (None, cell[1])
                and all(answer.author != reviewer for answer in ledger.histories[cell])
            ]
            return self._chance.sample(cells, len(cells))
        if wish.mode == "missing":
            missing, order = opinion.missing, opinion.likeliest_missing
            order = order if wish.tag is None else order[missing.tags[order] == wish.tag]
            others = ((int(missing.rows[index]), int(missing.tags[index])) for index in order)
            return (cell for cell in others if cell not in ledger.others)
        keys = opinion.given.confidence if wish.mode == "suspect" else -opinion.worth
        is_open = ledger.actions == 0
        if wish.tag is not None:
            is_open &= lines.tags == wish.tag
        return map(lines.cell, _smallest_first(keys, is_open.nonzero()[0]))


def _smallest_first(keys: Array, lines: Array) -> Iterator[int]:
    """The first few are nearly always enough, and need no full sort."""
    few = 64
    if len(lines) > few:
        head = lines[keys[lines].argpartition(few)[:few]]
        yield from head[keys[head].argsort(kind="stable")]
    yield from lines[keys[lines].argsort(kind="stable")]
