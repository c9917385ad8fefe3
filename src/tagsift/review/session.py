"""A review under way: everything that a person can do to it."""

from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Literal

import numpy as np

from tagsift._errors import InputError
from tagsift.auditing.checks.review_store.placing import Cell, spent_spot_check
from tagsift.auditing.checks.review_store.records import Answer, How
from tagsift.review.evidence import Evidence
from tagsift.review.auditor import Auditor, Opinion
from tagsift.review.ledger import Answers, Ledger
from tagsift.review.queue import Question, Queue, Wish
from tagsift.review.refitting import Refitter
from tagsift.review.search import Search
from tagsift.review.store import Store


class Session:
    """Its methods may be called from any thread. To read `ledger` or `queue`, hold `lock`."""

    def __init__(self, auditor: Auditor, store: Store, cut: float | None = None) -> None:
        self.auditor, self.data, self.folder = auditor, auditor.data, store.path.parent
        self._store, self._cut = store, cut
        self.ledger = Ledger(self.data, auditor.lines, store)
        self.lock, self._storing, self._writing = self.ledger.lock, Lock(), Lock()
        self.cautions = spent_spot_check(self.ledger.unplaced)
        self.queue = Queue(self.ledger, auditor.spot_check)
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
            return self.queue.next(reviewer, wish, self.opinion)

    def answer(self, reviewer: str, cell: Cell, value: int, how: How | None = None) -> None:
        """Without `how`, this is the reply to the queue's question. A `value` of 0 skips it."""
        with self._storing:
            with self.lock:
                asked = self.queue.how_asked(reviewer, cell)
            self._add(reviewer, [(cell, how or asked, value)])
        if how is None:
            with self.lock:
                self.queue.release(reviewer)

    def answer_in_bulk(self, reviewer: str, rows: Iterable[int], tag: int, value: int) -> int:
        """Returns how many it answered. Tags that somebody answered one by one are left."""
        with self._storing:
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
        with self._storing:
            undone = self.ledger.undo(reviewer)
        with self.lock:
            for cell, answer in undone[:1]:
                if answer.how in ("spot", "chosen", "second") and not answer.action.file:
                    self.queue.hand(reviewer, Question(cell, answer.how), wish)
                self.refitter.ask()
            return undone

    def import_verdicts(self, reviewer: str, path: Path, name: str) -> int:
        """Returns how many of the file's verdicts were new."""
        checks = self.auditor.read(path)
        is_random = checks.is_random & (checks.seed == self.auditor.seed)
        cells = zip(checks.rows.tolist(), checks.tags.tolist(), strict=True)
        with self._storing:
            answers = [
                (cell, how, value)
                for cell, value, is_spot in zip(
                    cells, checks.answers.tolist(), is_random, strict=True
                )
                for how in self._news(cell, value, is_spot, cell in checks.revised)
            ]
            self._add(reviewer, answers, name)
        return len({cell for cell, _, _ in answers})

    def try_cut(self, cut: float | None) -> Opinion:
        answers, chosen = self._state()
        return self.auditor.judge(answers, chosen if cut is None else cut)

    def set_cut(self, cut: float) -> None:
        with self._storing:
            self._store.set("cut", cut)
            self._cut = cut
        self.refitter.ask()

    def write_outputs(self) -> list[Path]:
        with self._writing:
            answers, cut = self._state()
            paths = self.auditor.write(answers, cut, self.folder)
            with self._storing:
                self._store.set("written", self.auditor.digest(answers, cut))
            return paths

    def outputs(self) -> Literal["unwritten", "stale", "current"]:
        """Whether the cleaned copy that this review last wrote has every answer, and the cut."""
        if "written" not in self._store.settings:
            return "unwritten"
        is_current = self._store.settings["written"] == self.auditor.digest(*self._state())
        return "current" if is_current else "stale"

    def _news(self, cell: Cell, value: int, is_spot: bool, is_revised: bool) -> list[How]:
        """What a file's line adds. It may come again, or repeat what a report had from here."""
        standing = self.ledger.standing(cell)
        said = {
            answer.how for answer in self.ledger.histories.get(cell, []) if answer.value == value
        }
        news: list[How] = []
        if is_spot and not standing.in_spot_check:
            news.append("spot")
        if is_revised and "revise" not in said:
            news.append("revise")
        is_known = standing.value == value or said - {"bulk"}
        return news or ([] if is_known else ["chosen"])

    def _add(
        self, reviewer: str, answers: list[tuple[Cell, How, int]], file: str | None = None
    ) -> None:
        self.ledger.add(reviewer, answers, file)
        self.refitter.ask()

    def _state(self) -> tuple[Answers, float | None]:
        with self.lock:
            return self.ledger.answers(), self._cut
