"""The SQLite file. No answer in it is ever deleted: an undo only marks its action."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagsift._errors import InputError
from tagsift.auditing.checks.finding_rows import TEXT_LENGTH, Match, RememberedRow, find_rows
from tagsift.auditing.checks.review_store.placing import REASONS, StoredAnswer, Value, place
from tagsift.auditing.checks.review_store.records import Action, Answer, How
from tagsift.auditing.checks.row_keys import row_keys
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.wording import row_texts
from tagsift.data.dataset import Dataset
from tagsift.judge import OTHER_TAGS
from tagsift.migrations import review_store as version_1

STORE = "review.sqlite"
VERSION, APPLICATION_ID = 2, int.from_bytes(b"tags")
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE IF NOT EXISTS actions (
    id INTEGER PRIMARY KEY,
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,      -- UTC, in ISO 8601
    file TEXT,               -- the name of the file, if the answers were imported
    undone TEXT,             -- the time of the undo
    request TEXT,            -- names the request that made it, so that a repeat is known
    undo_request TEXT,
    n_rows INTEGER           -- that the data had
);
CREATE UNIQUE INDEX requests ON actions (request);
CREATE TABLE rows (          -- as they were when they were answered
    row INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    id TEXT NOT NULL,
    number INTEGER NOT NULL, -- from 1
    text TEXT NOT NULL,
    tags TEXT NOT NULL       -- in JSON
);
CREATE TABLE answers (
    action INTEGER NOT NULL REFERENCES actions,
    row INTEGER NOT NULL REFERENCES rows,
    how TEXT NOT NULL,
    tag TEXT,                -- NULL for all the tags that the action does not name on this row
    answer INTEGER NOT NULL, -- 1 true, -1 false, 0 skipped
    given INTEGER NOT NULL   -- whether the row had the tag
);
CREATE TABLE cuts (action INTEGER PRIMARY KEY REFERENCES actions, cut REAL);
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value);
"""


class StoreError(OSError):
    """A change could not be committed, and nothing of it was."""


class Content(NamedTuple):
    """What was not undone, the oldest first."""

    answers: list[Answer]
    unplaced: list[tuple[StoredAnswer, str]]  # with the reason why each fits the data no longer
    cautions: list[str]
    cuts: dict[Action, float | None]


class Rows:
    """What the store remembers of each row of a data set."""

    def __init__(self, data: Dataset) -> None:
        self.data, self._given = data, sparse.csr_array(data.candidates != 0)
        self._keys, self._texts = row_keys(data), row_texts(data, TEXT_LENGTH)

    def given(self, row: int) -> list[int]:
        return self._given.indices[slice(*self._given.indptr[row : row + 2])].tolist()

    def line(self, row: int) -> tuple[str, str, int, str, str]:
        data = self.data
        tags = json.dumps(sorted(data.label_names[tag] for tag in self.given(row)))
        # A text that was read from JSON may hold half of a character.
        text = self._texts[row].encode(errors="replace").decode()
        return self._keys[row], data.ids[row], int(data.row_numbers[row]), text, tags


class Store:
    """Every change is on the disk when its method returns. One thread at a time may use it.

    `content` is what it held when it was opened. With `as_copy`, it works on a copy in memory.
    """

    def __init__(self, path: Path, source: DataSource, as_copy: bool = False) -> None:
        self.path, self._source = path, source
        self._database = sqlite3.connect(":memory:")
        try:
            if as_copy:
                with closing(sqlite3.connect(path)) as original:
                    original.backup(self._database)
            else:
                self._database.close()
                self._database = sqlite3.connect(path, check_same_thread=False)
            self._bring_up_to_date()
            self.settings = dict(self._database.execute("SELECT name, value FROM settings"))
            self.content = self._read()
        except BaseException as error:
            self._database.close()
            if not isinstance(error, sqlite3.DatabaseError):
                raise
            raise InputError(f"{path} cannot be opened: {error}. {_remedy(error)}") from None

    def close(self) -> None:
        """Leave a single file, unless another program still reads it."""
        with suppress(sqlite3.Error):
            self._database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        self._database.close()

    def action_of(self, request: str) -> int | None:
        """The action that a request has made or undone."""
        query = "SELECT max(id) FROM actions WHERE :request IN (request, undo_request)"
        return self._database.execute(query, {"request": request}).fetchone()[0]

    def add(
        self,
        request: str,
        reviewer: str,
        answers: Sequence[tuple[int, How, dict[int, int]]],
        file: str | None = None,
    ) -> Action:
        names = self._source.tag_names
        with self._committing():
            action, lines = self._add_action(request, reviewer, file), []
            for row, how, values in answers:
                stored, given = self._add_row(self.rows.line(row)), self.rows.given(row)
                lines += [
                    (action.id, stored, how, None if t == OTHER_TAGS else names[t], v, t in given)
                    for t, v in values.items()
                ]
            self._database.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", lines)
        return action

    def add_cut(self, request: str, reviewer: str, cut: float | None) -> Action:
        with self._committing():
            action = self._add_action(request, reviewer)
            self._database.execute("INSERT INTO cuts VALUES (?, ?)", (action.id, cut))
        return action

    def undo(self, request: str, action: Action) -> None:
        with self._committing():
            change = "UPDATE actions SET undone = ?, undo_request = ? WHERE id = ?"
            self._database.execute(change, (_now(), request, action.id))

    def set(self, name: str, value: int | str) -> None:
        with self._committing():
            self._database.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))
        self.settings[name] = value

    @cached_property
    def rows(self) -> Rows:
        return Rows(self._source.schema)

    def _bring_up_to_date(self) -> None:
        application, version, n_pages = (
            self._database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count")
        )
        if n_pages and application != APPLICATION_ID:
            raise InputError(f"{self.path} is not a store of tagsift review. Name another file.")
        if version > VERSION:
            raise InputError(
                f"{self.path} is a review store of version {version}, and this tagsift reads up "
                f"to version {VERSION}. Upgrade tagsift."
            )
        if version < VERSION:
            script = version_1.BEFORE + _SCHEMA + version_1.AFTER if version else _SCHEMA
            self._database.executescript(f"BEGIN; {script} COMMIT;")
        # With a write-ahead log, readers do not block saving. Each commit is also copied to the
        # main file, so that a copy of that file alone has every answer.
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 1; PRAGMA synchronous = FULL"
        )
        if waiting := version_1.waiting_answers(self._database):
            self._give_keys(waiting)

    def _give_keys(self, waiting: list[version_1.OldAnswer]) -> None:
        positions = version_1.find_old_rows(waiting, self._source.parts.map(_with_start))
        found = {old: at for old, at in zip(waiting, positions, strict=True) if at is not None}
        if not (index := sorted(set(found.values()))):
            return
        rows = Rows(self._source.rows_at(np.array(index)))
        with self._database:
            stored = {row: self._add_row(rows.line(at)) for at, row in enumerate(index)}
            self._database.executemany(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)",
                [(a.action, stored[at], a.how, a.tag, a.value, a.given) for a, at in found.items()],
            )
            version_1.forget(self._database, list(found))

    def _read(self) -> Content:
        read, tags = self._database.execute, {n: at for at, n in enumerate(self._source.tag_names)}
        standing = read("SELECT id, reviewer, time, file, n_rows FROM actions WHERE undone IS NULL")
        actions = {line[0]: Action(*line) for line in standing}
        rows = {}
        for row, key, row_id, number, text, names in read("SELECT * FROM rows"):
            given = frozenset(tags[name] for name in json.loads(names) if name in tags)
            rows[row] = RememberedRow(key, row_id, number, text, given)
        values = defaultdict(list)
        for action, row, how, *value in read("SELECT * FROM answers ORDER BY action, rowid"):
            if action in actions:
                values[action, row, how].append(Value(*value))
        stored = [StoredAnswer(actions[a], rows[r], how, v) for (a, r, how), v in values.items()]
        found = find_rows([answer.row for answer in stored], self._source) if stored else []
        answers, unplaced, cautions = place(stored, found, self._source)
        for old in version_1.waiting_answers(self._database):
            if old.action in actions and old.value:
                row, said = RememberedRow("", old.id, old.number), [Value(old.tag, old.value, True)]
                answer = StoredAnswer(actions[old.action], row, "unknown", said)
                unplaced.append((answer, REASONS[Match.GONE]))
        cuts = {actions[id]: cut for id, cut in read("SELECT * FROM cuts") if id in actions}
        return Content(answers, unplaced, cautions, cuts)

    def _add_action(self, request: str, reviewer: str, file: str | None = None) -> Action:
        values = reviewer, _now(), file, self._source.n_rows
        change = (
            "INSERT INTO actions (reviewer, time, file, n_rows, request) VALUES (?, ?, ?, ?, ?)"
        )
        return Action(self._database.execute(change, (*values, request)).lastrowid or 0, *values)

    def _add_row(self, line: tuple[str, str, int, str, str]) -> int | None:
        change = "INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?)"
        return self._database.execute(change, line).lastrowid

    @contextmanager
    def _committing(self) -> Iterator[None]:
        try:
            with self._database:
                yield
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{self.path} cannot be written: {error}. {_remedy(error)}") from None


def _with_start(part: Part) -> tuple[int, Dataset]:
    return part.start, part.read_records()


def _remedy(error: sqlite3.DatabaseError) -> str:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
        return "Close the other program that has it open."
    return "If the disk is full, free some space. If the file is damaged, restore a copy."


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
