"""The answers of a review in memory, always as the store has them."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array
from tagsift.auditing.checks.review_store.placing import Cell, Placer
from tagsift.auditing.checks.review_store.reading import verdicts_table
from tagsift.auditing.checks.review_store.records import Action, Answer, How, Standing
from tagsift.data.dataset import Dataset
from tagsift.review.store import Store

_NO_ANSWER = Standing([], in_spot_check=False)


class Lines:
    """The candidates as a long table, in the order of the rows and then of the tags."""

    def __init__(self, data: Dataset) -> None:
        given = sparse.csr_array(data.candidates != 0).sorted_indices()
        self.rows, self.tags = given.nonzero()
        self._starts = given.indptr

    def __len__(self) -> int:
        return len(self.rows)

    def cell(self, line: int) -> Cell:
        return int(self.rows[line]), int(self.tags[line])

    def of_row(self, row: int) -> range:
        return range(*self._starts[row : row + 2].tolist())

    def find(self, cell: Cell) -> int | None:
        """None for a tag that the row was not given."""
        lines = self.of_row(cell[0])
        tags = self.tags[lines.start : lines.stop].tolist()
        return lines[tags.index(cell[1])] if cell[1] in tags else None

    def find_all(self, rows: Array, tags: Array) -> Array:
        width = int(self.tags.max()) + 1
        return np.searchsorted(self.rows * np.int64(width) + self.tags, rows * width + tags)


@dataclass(frozen=True)
class Answers:
    """A copy of what the judge needs, which later answers leave alone. See `Ledger`."""

    values: Array
    actions: Array
    in_spot_check: Array
    others: dict[Cell, int]

    def before_the_last(self, n_answers: int) -> "Answers":
        first = np.sort(self.actions[self.values != 0])[-n_answers]
        return replace(self, values=np.where(self.actions < first, self.values, 0))


@dataclass
class Reviewer:
    """One person's actions, each with its cells, the latest last."""

    actions: list[tuple[Action, list[Cell]]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # of answers, by how they came about
    skipped: Counter[Cell] = field(default_factory=Counter)


class Ledger:
    """A change reaches the store first, and memory only once it is committed there.

    One thread at a time may change it. Others hold `lock` to read it, and never wait for the disk.
    """

    def __init__(self, data: Dataset, lines: Lines, store: Store) -> None:
        self.lines, self.lock = lines, threading.RLock()
        self._store, self._placer = store, Placer(data)
        self.reviewers: defaultdict[str, Reviewer] = defaultdict(Reviewer)
        self.histories: dict[Cell, list[Answer]] = {}
        self.disputed: set[Cell] = set()
        # Tags that one person answered in the queue, and those that a second answered blind.
        self.answered_once: set[Cell] = set()
        self.answered_twice: dict[Cell, bool] = {}  # whether the two agreed
        self.in_bulk: set[Cell] = set()
        # Answers on tags that the row was not given. A disputed one is 0.
        self.others: dict[Cell, int] = {}
        self._other_tags: defaultdict[int, set[int]] = defaultdict(set)
        # For each line: its answer, the last action that answered it, and whether one was random.
        self.values = np.zeros(len(self.lines), np.int8)
        self.actions = np.zeros(len(self.lines), np.int64)
        self.in_spot_check = np.zeros(len(self.lines), bool)

        placed, self.unplaced = self._placer.place(store.records)
        self._enter(placed)

    def standing(self, cell: Cell) -> Standing:
        return Standing.of(self.histories[cell]) if cell in self.histories else _NO_ANSWER

    def others_of(self, row: int) -> list[int]:
        """The answered tags that the row was not given."""
        return sorted(tag for tag in self._other_tags.get(row, ()) if (row, tag) in self.others)

    def answers(self) -> Answers:
        arrays = self.values.copy(), self.actions.copy(), self.in_spot_check.copy()
        return Answers(*arrays, dict(self.others))

    def add(
        self, reviewer: str, answers: Sequence[tuple[Cell, How, int]], file: str | None = None
    ) -> None:
        """Commit the answers as one action."""
        if answers:
            lines = [(how, value, self._placer.address(cell)) for cell, how, value in answers]
            action = self._store.add(reviewer, lines, file)
            with self.lock:
                self._enter((cell, Answer(action, how, value)) for cell, how, value in answers)

    def undo(self, reviewer: str) -> list[tuple[Cell, Answer]]:
        """Take back the reviewer's last action, and return its answers."""
        if not self.can_undo(reviewer):
            return []
        actions = self.reviewers[reviewer].actions
        self._store.undo(actions[-1][0])
        undone = []
        with self.lock:
            action, cells = actions.pop()
            for cell in cells:
                history = self.histories[cell]
                answer = next(answer for answer in history if answer.action == action)
                history.remove(answer)
                self._count(cell, answer, -1)
                self._settle(cell)
                undone.append((cell, answer))
        return undone

    def can_undo(self, reviewer: str) -> bool:
        return reviewer in self.reviewers and bool(self.reviewers[reviewer].actions)

    def as_verdicts(self, seed: int) -> pd.DataFrame:
        standings = ((self._placer.address(cell), self.standing(cell)) for cell in self.histories)
        return verdicts_table(standings, seed)

    def _enter(self, answers: Iterable[tuple[Cell, Answer]]) -> None:
        for cell, answer in answers:
            actions = self.reviewers[answer.action.reviewer].actions
            if not actions or actions[-1][0] != answer.action:
                actions.append((answer.action, []))
            actions[-1][1].append(cell)
            self.histories.setdefault(cell, []).append(answer)
            self._count(cell, answer, 1)
            self._settle(cell)

    def _count(self, cell: Cell, answer: Answer, step: int) -> None:
        reviewer = self.reviewers[answer.action.reviewer]
        if answer.value:
            reviewer.counts["imported" if answer.action.file else answer.how] += step
        else:
            reviewer.skipped[cell] += step

    def _settle(self, cell: Cell) -> None:
        """Bring everything that follows from the cell's history up to date."""
        standing, line = self.standing(cell), self.lines.find(cell)
        answers = standing.answers
        if line is not None:
            self.values[line] = standing.value
            self.actions[line] = max((answer.action.id for answer in answers), default=0)
            self.in_spot_check[line] = standing.in_spot_check
        elif answers:
            self.others[cell] = standing.value
            self._other_tags[cell[0]].add(cell[1])
        else:
            self.others.pop(cell, None)
        _mark(self.disputed, cell, standing.is_disputed)
        _mark(self.in_bulk, cell, bool(answers) and answers[0].how == "bulk")

        # Only a first answer, given without sight of another's, says anything about agreement.
        firsts: dict[str, int] = {}
        for answer in self.histories[cell]:
            if (
                answer.value
                and answer.how in ("spot", "chosen", "second")
                and not answer.action.file
            ):
                firsts.setdefault(answer.author, answer.value)
        is_single = line is not None and len(firsts) == len(answers) == 1
        _mark(self.answered_once, cell, is_single and answers[0].how != "settle")
        self.answered_twice.pop(cell, None)
        if len(firsts) > 1:
            self.answered_twice[cell] = len(set(firsts.values())) == 1


def _mark(cells: set[Cell], cell: Cell, belongs: bool) -> None:
    (cells.add if belongs else cells.discard)(cell)
