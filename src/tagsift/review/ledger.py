"""The answers of a review in memory, always as the store has them."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tagsift.auditing.checks.review_store import Store
from tagsift.auditing.checks.review_store.records import Action, Answer, How, Standing
from tagsift.judge import OTHER_TAGS, Drawn

_NO_ANSWER = Standing([], {}, [])


class Step(NamedTuple):
    """An action with its answers. It has none if it moved the cut."""

    action: Action
    answers: list[Answer]

    @property
    def is_from_the_queue(self) -> bool:
        hows = [answer.how for answer in self.answers[:1] if not self.action.file]
        return any(how in ("random", "chosen", "second", "picked") for how in hows)


class Ledger:
    """A change reaches the store first, and memory only once it is committed there.

    One thread at a time may change it. Others hold `lock` to read it, and never wait for the disk.
    """

    def __init__(self, store: Store) -> None:
        self._store, self.lock = store, threading.RLock()
        self.version = 0  # counts the changes since the start
        self.changed_at: dict[int, int] = {}  # the version in which each row last changed
        self.steps: dict[int, Step] = {}  # those that were not undone, by their action's id
        self.histories: defaultdict[int, list[Answer]] = defaultdict(list)
        self.standings: dict[int, Standing] = {}
        self._cuts = dict(store.content.cuts)

        # Rows, by where they stand.
        self.disputed: set[int] = set()
        self.read: set[int] = set()  # answered one by one
        self.random_rows: set[int] = set()
        self.random_tags: set[int] = set()
        self.skipped: set[int] = set()  # drawn at random, and left unanswered

        self._enter([*self._cuts], store.content.answers)

    @property
    def cut(self) -> float | None:
        """None leaves it to the judge."""
        return self._cuts[max(self._cuts)] if self._cuts else None

    def standing(self, row: int) -> Standing:
        return self.standings.get(row, _NO_ANSWER)

    def history(self, row: int) -> list[Answer]:
        return self.histories.get(row, [])

    def last_step(self, reviewer: str) -> Step | None:
        return next(
            (s for s in reversed(self.steps.values()) if s.action.reviewer == reviewer), None
        )

    def add(
        self,
        request: str,
        reviewer: str,
        lines: Sequence[tuple[int, How, dict[int, int]]],
        file: str | None = None,
    ) -> Step:
        """Commit answers as one action. Each line has a row, a way of asking, and its values."""
        action = self._store.add(request, reviewer, lines, file)
        self._enter([], [Answer(action, *line) for line in lines])
        return self.steps[action.id]

    def set_cut(self, request: str, reviewer: str, cut: float | None) -> Step:
        action = self._store.add_cut(request, reviewer, cut)
        with self.lock:
            self._cuts[action] = cut
            self._enter([action], [])
        return self.steps[action.id]

    def undo(self, request: str, step: Step) -> None:
        self._store.undo(request, step.action)
        with self.lock:
            del self.steps[step.action.id]
            self._cuts.pop(step.action, None)
            for answer in step.answers:
                self.histories[answer.row].remove(answer)
            self._update({answer.row for answer in step.answers})

    def _enter(self, cuts: list[Action], answers: list[Answer]) -> None:
        with self.lock:
            for action in sorted({*cuts, *(answer.action for answer in answers)}):
                self.steps[action.id] = Step(action, [])
            for answer in answers:
                self.steps[answer.action.id].answers.append(answer)
                self.histories[answer.row].append(answer)
            self._update({answer.row for answer in answers})

    def _update(self, rows: Iterable[int]) -> None:
        """Work out all that follows from these rows' histories."""
        self.version += 1
        for row in rows:
            history = self.histories[row]
            standing = self.standings[row] = Standing.of(history)
            self.changed_at[row] = self.version
            random = [
                tag for tag, agreed in standing.agreed.items() if agreed[1] == Drawn.AT_RANDOM
            ]
            asked = [tag for answer in history if answer.how == "random" for tag in answer.values]
            for group, belongs in [
                (self.disputed, bool(standing.disputed)),
                (self.read, any(answer.how != "bulk" for answer in standing.answers)),
                (self.random_rows, OTHER_TAGS in random),
                (self.random_tags, bool(random)),
                (self.skipped, not all(map(standing.covers, asked))),
            ]:
                (group.add if belongs else group.discard)(row)
