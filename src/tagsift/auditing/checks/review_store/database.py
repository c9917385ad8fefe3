"""The SQLite file. Nothing in it is ever deleted: an undo only marks its action."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeAlias

from tagsift._errors import InputError

STORE = "review.sqlite"
VERSION = 1
_APPLICATION_ID = int.from_bytes(b"tags")

# How an answer came about: asked blind in the spot check, chosen by the queue, asked again of a
# second person, made on a row's own screen, in bulk, or to settle a disagreement.
How: TypeAlias = Literal["spot", "chosen", "second", "edit", "bulk", "settle"]

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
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


class Action(NamedTuple):
    """What one undo takes back."""

    id: int
    reviewer: str
    time: str
    file: str | None


class Address(NamedTuple):
    """A row and a tag, in terms that outlast a change of the data."""

    row: int
    id: str
    content: str
    copy: int
    tag: str
    given: bool


class Record(NamedTuple):
    action: Action
    how: How
    answer: int
    address: Address


def is_review_store(path: Path) -> bool:
    """Whether it is an SQLite file. Opening it says whose."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Store:
    """Every change is on the disk when its method returns. One thread at a time may use it."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        with self._reading():
            self._database = sqlite3.connect(path, check_same_thread=False)
            try:
                # With the default journal, unlike WAL, a copy of the one file holds every answer.
                self._database.execute("PRAGMA synchronous = EXTRA")
                if create and not self._pragma("page_count"):
                    self._database.executescript(_SCHEMA)
                self._check_format()
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def records(self) -> list[Record]:
        """The answers that were not undone, the oldest first."""
        with self._reading():
            lines = self._database.execute(
                "SELECT actions.id, reviewer, time, file, how, answer, row, answers.id, content, "
                "copy, tag, given FROM answers JOIN actions ON action = actions.id "
                "WHERE undone IS NULL ORDER BY answers.rowid"
            ).fetchall()
        return [Record(Action(*line[:4]), line[4], line[5], Address(*line[6:])) for line in lines]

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

    def settings(self) -> dict[str, float]:
        with self._reading():
            return dict(self._database.execute("SELECT name, value FROM settings"))

    def set(self, name: str, value: float | None) -> None:
        with self._committing() as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))

    def _pragma(self, name: str) -> int:
        return self._database.execute(f"PRAGMA {name}").fetchone()[0]

    def _check_format(self) -> None:
        if self._pragma("application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path} is not a store of tagsift review. Name another file.")
        if (version := self._pragma("user_version")) > VERSION:
            raise InputError(
                f"{self.path} is a review store of version {version}, and this tagsift reads up "
                f"to version {VERSION}. Upgrade tagsift."
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path} cannot be opened: {error}. Check the disk, or restore a copy."
            ) from None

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
