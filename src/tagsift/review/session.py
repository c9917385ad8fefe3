"""A review under way: everything that a person can do to it."""

import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tagsift._errors import InputError
from tagsift.auditing.checks.review_store.placing import Cell
from tagsift.auditing.checks.review_store.records import Answer, How
from tagsift.auditing.report.evidence import Evidence
from tagsift.review.auditor import Auditor, Opinion
from tagsift.review.ledger import Answers, Ledger
from tagsift.review.queue import Question, Queue, Wish
from tagsift.review.refitting import Refitter
from tagsift.review.search import Search
from tagsift.review.store import Store


class Session:
    """Its methods may be called from any thread. To read the `ledger`, hold `lock`."""

    def __init__(self, auditor: Auditor, store: Store, cut: float | None = None) -> None:
        self.auditor, self.data, self.folder = auditor, auditor.data, store.path.parent
        self.lock, self._writing = threading.RLock(), threading.Lock()
        self._store, self._cut = store, cut
        self.ledger = Ledger(self.data, auditor.lines, store)
        self._queue = Queue(self.ledger, auditor.spot_check)
        self._tags = {name: tag for tag, name in enumerate(self.data.label_names)}
        self.search = Search(self.data, auditor.lines)
        self.evidence = Evidence(self.data)
        # Its first search is slow.
        self.evidence.similar(np.zeros(1, int))
        self.refitter = Refitter(auditor, self._state)

    @property
    def opinion(self) -> Opinion:
        """From the last refit, which may be a moment behind the answers."""
        return self.refitter.opinion

    def close(self) -> None:
        self.refitter.close()

    def tag(self, name: str) -> int:
        if name not in self._tags:
            raise InputError(f"The data has no tag {name!r}. Choose one of its tags.")
        return self._tags[name]

    def row(self, row: int) -> int:
        if not 0 <= row < len(self.data.ids):
            raise InputError(f"The data has no row at index {row}. Load the page again.")
        return row

    def ask(self, reviewer: str, wish: Wish) -> Question | None:
        with self.lock:
            return self._queue.next(reviewer, wish, self.opinion)

    def answer(self, reviewer: str, cell: Cell, value: int, how: How | None = None) -> None:
        """Without `how`, this is the reply to the queue's question. A `value` of 0 skips it."""
        with self.lock:
            self._add(reviewer, [(cell, how or self._queue.how_asked(reviewer, cell), value)])
            if how is None:
                self._queue.release(reviewer)

    def answer_in_bulk(self, reviewer: str, rows: Iterable[int], tag: int, value: int) -> int:
        """Returns how many it answered. Tags that somebody answered one by one are left."""
        with self.lock:
            cells = [(row, tag) for row in dict.fromkeys(rows)]
            standings = map(self.ledger.standing, cells)
            answers: list[tuple[Cell, How, int]] = [
                (cell, "bulk", value)
                for cell, standing in zip(cells, standings, strict=True)
                if all(answer.how == "bulk" for answer in standing.answers)
            ]
            self._add(reviewer, answers)
            return len(answers)

    def undo(self, reviewer: str, wish: Wish) -> list[tuple[Cell, Answer]]:
        """An answer to a question of the queue is asked for again."""
        with self.lock:
            undone = self.ledger.undo(reviewer)
            for cell, answer in undone[:1]:
                if answer.how in ("spot", "chosen", "second") and not answer.action.file:
                    self._queue.hand(reviewer, Question(cell, answer.how), wish)
                self.refitter.ask()
            return undone

    def import_verdicts(self, reviewer: str, path: Path) -> int:
        """Returns how many of the file's verdicts were new."""
        checks = self.auditor.read(path)
        is_random = checks.is_random & (checks.seed == self.auditor.seed)
        columns = (checks.rows, checks.tags, checks.answers, is_random)
        with self.lock:
            answers: list[tuple[Cell, How, int]] = [
                ((row, tag), "spot" if is_spot else "chosen", value)
                for row, tag, value, is_spot in zip(*(c.tolist() for c in columns), strict=True)
                if self._is_news((row, tag), value, is_spot, path.name)
            ]
            self._add(reviewer, answers, path.name)
            return len(answers)

    def try_cut(self, cut: float | None) -> Opinion:
        answers, chosen = self._state()
        return self.auditor.judge(answers, chosen if cut is None else cut)

    def set_cut(self, cut: float) -> None:
        with self.lock:
            self._store.set("cut", cut)
            self._cut = cut
        self.refitter.ask()

    def write_outputs(self) -> list[Path]:
        with self._writing:
            return self.auditor.write(*self._state(), self.folder)

    def _is_news(self, cell: Cell, value: int, is_spot: bool, file: str) -> bool:
        """A file may come again, or hold what this very review exported."""
        standing = self.ledger.standing(cell)
        said = [a.value for a in self.ledger.histories.get(cell, []) if a.action.file == file]
        is_known = standing.value == value and standing.in_spot_check >= is_spot
        return not is_known and said[-1:] != [value]

    def _add(
        self, reviewer: str, answers: list[tuple[Cell, How, int]], file: str | None = None
    ) -> None:
        self.ledger.add(reviewer, answers, file)
        self.refitter.ask()

    def _state(self) -> tuple[Answers, float | None]:
        with self.lock:
            return self.ledger.answers(), self._cut
