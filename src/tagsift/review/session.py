"""A review under way: everything that a person can do to it."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock

import numpy as np

from tagsift._errors import InputError
from tagsift.auditing.checks import Checks, as_sources, read_checks
from tagsift.auditing.checks.review_store import STORE, Review, Store
from tagsift.auditing.checks.review_store.records import How, as_answers, unsampled
from tagsift.auditing.repair import judge
from tagsift.auditing.running import gather_evidence, noting_warnings
from tagsift.auditing.scores import Scores
from tagsift.auditing.second_opinion import check_can_ask
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource
from tagsift.auditing.writing import check_folder
from tagsift.judge import OTHER_TAGS
from tagsift.review import exchange
from tagsift.review.assessment import Assessment
from tagsift.review.contents import Contents
from tagsift.review.ledger import Ledger, Step
from tagsift.review.queue import Lease, Mode, Question, Queue
from tagsift.review.refitting import Refitter
from tagsift.review.search import Search, fold

# What is done on the command line is stored under this name, which no person can take.
COMMAND_LINE = ""
# Below this rise in tag F1 from another batch of cards, a review may stop; but never before this
# many rows, from which the judge has most to learn.
_LITTLE_GAIN, FEWEST_ROWS = 0.01, 100
# That advice stands until this share of the answers is undone, or of the rows is new.
_CHANGE_THAT_REOPENS = 0.2


class ConflictError(Exception):
    """The screen was behind the store, so nothing was changed."""


@contextmanager
def open_review(source: DataSource, settings: Settings, folder: Path) -> Iterator["Session"]:
    """Go on with the review in `folder`, or begin one. Files of `verified` answers are imported."""
    # Every fault in the options shows before the slow scoring.
    check_folder(folder, source, settings.input_paths)
    settings.rules_for(source)
    check_can_ask(source, settings)
    path = folder / STORE
    files = [f for f in map(Path, as_sources(settings.verified)) if f.resolve() != path.resolve()]
    imports = {str(file): read_checks([file], source, settings.seed) for file in files}
    with closing(Store(path, source)) as store:
        if "seed" not in store.settings:
            first = next(iter(imports.values()), None) or read_checks([], source, settings.seed)
            store.set("seed", first.seed)
        ledger = Ledger(store)
        for name, checks in imports.items():
            if lines := exchange.news(ledger, checks):
                ledger.add(secrets.token_hex(), COMMAND_LINE, lines, name)
        if settings.rules.drop_below not in (None, ledger.cut):
            ledger.set_cut(secrets.token_hex(), COMMAND_LINE, settings.rules.drop_below)
        with noting_warnings() as noted:
            scores = gather_evidence(source, settings, as_answers(ledger.standings))
        # From here on, the only cut is the store's.
        rules = replace(settings.rules, drop_below=None)
        settings = replace(settings, verified=[*files, path], rules=rules)
        with closing(Session(source, settings, scores, store, ledger, noted)) as session:
            yield session


class Session:
    """Its methods may be called from any thread. To read `ledger` or `queue`, hold `lock`.

    Each change names its `request`. One that comes again, since its reply was lost, does nothing.
    """

    def __init__(
        self,
        source: DataSource,
        settings: Settings,
        scores: Scores,
        store: Store,
        ledger: Ledger,
        warnings: list[str],
    ) -> None:
        self.source, self.data, self.settings = source, source.schema, settings
        self.scores, self.store, self.ledger, self.warnings = scores, store, ledger, warnings
        self.seed, self._rules = int(store.settings["seed"]), settings.rules_for(source)
        self.lock, self.storing = ledger.lock, Lock()
        self.names = {step.action.reviewer for step in ledger.steps.values()} - {COMMAND_LINE}
        self._undone: dict[int, Step] = {}
        self.fewest_rows = min(FEWEST_ROWS, source.n_rows // 2)
        self.given = store.rows.given
        self.queue = Queue(ledger, source, self.seed)
        self.search, self.contents = Search(self.data), Contents(self.data)
        self.refitter = Refitter(self._refit)

    @property
    def assessment(self) -> Assessment:
        """From the last refit, which may be a moment behind the answers."""
        return self.refitter.assessment

    @property
    def may_stop(self) -> bool:
        """Once said, it is not withdrawn by a forecast that moves."""
        n_read, n_rows = map(int, self.store.settings.get("enough", "0 0").split())
        least = 1 - _CHANGE_THAT_REOPENS
        return n_rows >= least * self.source.n_rows and len(self.ledger.read) >= least * n_read

    def close(self) -> None:
        self.refitter.close()

    def join(self, name: str, is_returning: bool) -> str:
        """The name as the store spells it."""
        with self.lock:
            same = [known for known in sorted(self.names) if fold(known) == fold(name)]
            if same and not is_returning:
                raise ConflictError(
                    f"The name {same[0]} is in use. If it is yours, choose it below. If not, add "
                    "a letter to yours."
                )
            self.names.add(name := same[0] if same and name not in same else name)
            return name

    def ask(self, reviewer: str, mode: Mode) -> Lease | None:
        with self.lock:
            return self.queue.next(reviewer, mode, self.assessment)

    def answer(
        self, request: str, reviewer: str, row: int, how: How, values: dict[int, int], seen: int
    ) -> Step:
        """`seen` is the version of the ledger from which the card was drawn."""
        if values.get(OTHER_TAGS):
            values = dict.fromkeys(self.given(row), -1) | values

        def add() -> Step:
            if how in ("edit", "settle") and self.ledger.changed_at.get(row, 0) > seen:
                last = self.ledger.history(row)[-1:]
                who = last[0].action.reviewer if last else "Somebody"
                verb = "settled" if last and last[0].how == "settle" else "changed"
                raise ConflictError(f"{who} has just {verb} this row. Look at it again.")
            return self.ledger.add(request, reviewer, self.queue.lines_for(row, how, values))

        step = self._once(request, add)
        with self.lock:
            self.queue.release(reviewer, row)
        is_saved = [(each.row, each.values) for each in step.answers[:1]] == [(row, values)]
        if not (is_saved and step.action.id in self.ledger.steps):
            raise ConflictError("This card has already been answered, perhaps in another window.")
        return step

    def answer_in_bulk(
        self, request: str, reviewer: str, rows: Iterable[int], tag: int, value: int, seen: int
    ) -> Step:
        """It leaves out what was answered one by one, or since the list was drawn."""

        def is_free(row: int) -> bool:
            said = [answer for answer in self.ledger.standing(row).answers if answer.on(tag)]
            is_unseen = bool(said) and self.ledger.changed_at[row] > seen
            return not is_unseen and all(answer.how == "bulk" for answer in said)

        def add() -> Step:
            if not (free := list(filter(is_free, dict.fromkeys(rows)))):
                raise ConflictError("Each of these rows has its own answer. Open one to change it.")
            return self.ledger.add(request, reviewer, [(row, "bulk", {tag: value}) for row in free])

        return self._once(request, add)

    def import_checks(self, request: str, reviewer: str, checks: Checks, name: str) -> Step:
        def add() -> Step:
            if not (lines := exchange.news(self.ledger, checks)):
                raise InputError(f"{name} has no answer that the review lacks.")
            return self.ledger.add(request, reviewer, lines, name)

        return self._once(request, add)

    def set_cut(self, request: str, reviewer: str, cut: float | None) -> Step:
        return self._once(request, lambda: self.ledger.set_cut(request, reviewer, cut))

    def undo(self, request: str, reviewer: str, mode: Mode, action: int | None = None) -> Step:
        """Take back an `action`, or else the reviewer's last. Its card is then asked again."""

        def take_back() -> Step:
            ledger = self.ledger
            step = ledger.last_step(reviewer) if action is None else ledger.steps.get(action)
            if step is None:
                raise ConflictError("There is nothing to undo.")
            ledger.undo(request, step)
            self._undone[step.action.id] = step
            if step.is_from_the_queue:
                _, row, how, values = step.answers[0]
                with self.lock:
                    self.queue.hand(reviewer, Question(how, row, min(values)), mode)
            return step

        return self._once(request, take_back)

    def _once(self, request: str, change: Callable[[], Step]) -> Step:
        with self.storing:
            if (action := self.store.action_of(request)) is None:
                step = change()
                self.refitter.ask(self.ledger.version)
                return step
            if known := self.ledger.steps.get(action) or self._undone.get(action):
                return known
            raise ConflictError("This was done before the review was restarted.")

    def _refit(self) -> Assessment:
        with self.lock:
            version, standings = self.ledger.version, dict(self.ledger.standings)
            steps = list(self.ledger.steps.values())
            cut, n_read, n_random = self.ledger.cut, len(self.ledger.read), self.queue.n_random
        rules = self._rules if cut is None else replace(self._rules, drop_below=cut)
        said = [answer for step in steps for answer in step.answers]
        review = Review(as_answers(standings), cut, unsampled(said, standings, self.source.n_rows))
        judgement = judge(self.scores, self.settings, review.answers, rules)
        assessment = Assessment.of(version, review, judgement)
        is_measured = n_random >= self.queue.n_first and n_read >= self.fewest_rows
        is_done = bool(np.all(assessment.pairs.row_drawn))
        if (is_done or (is_measured and assessment.forecast < _LITTLE_GAIN)) and not self.may_stop:
            with self.storing:
                self.store.set("enough", f"{n_read} {self.source.n_rows}")
        return assessment
