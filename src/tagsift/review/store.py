"""Writing the SQLite file. Nothing in it is ever deleted: an undo only marks its action."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tagsift._errors import InputError
from tagsift.auditing.checks.review_store.reading import APPLICATION_ID, VERSION, read_records
from tagsift.auditing.checks.review_store.records import Action, Address, How

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,      -- UTC, in ISO 8601
    file TEXT,               -- the name of the file, if the answers were imported
    undone TEXT              -- the time of the undo
);
CREATE TABLE answers (
    action INTEGER NOT NULL REFERENCES actions,
    how TEXT NOT NULL,
    answer INTEGER NOT NULL, -- 1 keep, -1 drop, 0 skipped
    row INTEGER NOT NULL,    -- from 1, at the time
    id TEXT NOT NULL,
    content TEXT NOT NULL,   -- a hash of the row's feature columns
    copy INTEGER NOT NULL,   -- which of the rows with this content, from 0
    tag TEXT NOT NULL,
    given INTEGER NOT NULL   -- whether the row had the tag
);
CREATE TABLE settings (name TEXT PRIMARY KEY, value);
COMMIT;
"""


class StoreError(OSError):
    """A change could not be committed, and nothing of it was."""


class Store:
    """Every change is on the disk when its method returns. One thread at a time may use it.

    `records` are the answers that it held when it was opened.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._database.execute("PRAGMA synchronous = FULL")
            if not self._database.execute("PRAGMA page_count").fetchone()[0]:
                self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{path} cannot be opened: {error}. Check the disk, or restore a copy."
            ) from None
        self.records, self.settings = read_records(path)
        # Unlike WAL, this leaves every answer in the one file. Unlike the default, it does not
        # wait for the disk to make and delete a journal each time.
        self._database.execute("PRAGMA journal_mode = PERSIST")

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self._database.execute("PRAGMA journal_mode = DELETE")
        self._database.close()

    def add(
        self, reviewer: str, answers: Iterable[tuple[How, int, Address]], file: str | None = None
    ) -> Action:
        time = _now()
        with self._committing() as database:
            values = reviewer, time, file
            id = database.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?, NULL)", values)
            action = Action(id.lastrowid or 0, *values)
            database.executemany(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((action.id, how, answer, *address) for how, answer, address in answers),
            )
        return action

    def undo(self, action: Action) -> None:
        with self._committing() as database:
            database.execute("UPDATE actions SET undone = ? WHERE id = ?", (_now(), action.id))

    def set(self, name: str, value: Any) -> None:
        with self._committing() as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))
        self.settings[name] = value

    @contextmanager
    def _committing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"{self.path} cannot be written: {error}. If the disk is full, free some space."
            ) from None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
