"""From the SQLite file to a table of verdicts."""

import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift._spreadsheets import guard
from tagsift.auditing.checks.files import FORMAT_NAME, FORMAT_VERSION, spot_check_format
from tagsift.auditing.checks.review_store.placing import Placer, spent_spot_check
from tagsift.auditing.checks.review_store.records import (
    VERDICT_WORDS,
    Action,
    Address,
    Answer,
    Standing,
)
from tagsift.auditing.wording import plural
from tagsift.data.dataset import Dataset

STORE = "review.sqlite"
VERSION, APPLICATION_ID = 1, int.from_bytes(b"tags")
_COLUMNS = ["row", "id", "tag", "verdict", "kind", "format", "reviewer", "time"]
_STANDING = """
SELECT row, answers.id, content, copy, tag, given, actions.id, reviewer, time, file, how, answer
FROM answers JOIN actions ON action = actions.id WHERE undone IS NULL ORDER BY answers.rowid
"""


def is_review_store(path: Path) -> bool:
    """Whether it is an SQLite file. Reading it says whose."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_records(path: Path) -> tuple[list[tuple[Address, Answer]], dict[str, Any]]:
    """The answers that were not undone, the oldest first; and the settings."""
    try:
        with closing(sqlite3.connect(path)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise InputError(f"{path} is not a store of tagsift review. Name another file.")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise InputError(
                    f"{path} is a review store of version {version}, and this tagsift reads up "
                    f"to version {VERSION}. Upgrade tagsift."
                )
            lines = database.execute(_STANDING).fetchall()
            settings = dict(database.execute("SELECT name, value FROM settings"))
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} cannot be opened: {error}. Check the disk, or restore a copy."
        ) from None
    return [(Address(*at[:6]), Answer(Action(*at[6:10]), *at[10:])) for at in lines], settings


def read_review_store(path: Path, data: Dataset | None) -> pd.DataFrame:
    """The answers that stand, on the rows of `data`. Without it, on the rows that they named."""
    records, settings = read_records(path)
    if data is not None:
        placer = Placer(data)
        placed, unplaced = placer.place(records)
        records = [(placer.address(cell), answer) for cell, answer in placed]
        _warn(path, len(unplaced), "answer", "that no longer match the data", "lists")
        for caution in spent_spot_check(unplaced):
            warnings.warn(f"{path}: {caution}", TagsiftWarning, stacklevel=2)
    histories = defaultdict(list)
    for address, answer in records:
        histories[address].append(answer)
    standings = {address: Standing.of(history) for address, history in histories.items()}
    n_disputed = sum(standing.is_disputed for standing in standings.values())
    _warn(path, n_disputed, "tag", "on which reviewers disagree", "settles")
    table = verdicts_table(standings.items(), settings.get("seed", 0))
    return table.assign(id=table["id"].map(guard), tag=table["tag"].map(guard))


def verdicts_table(standings: Iterable[tuple[Address, Standing]], seed: int) -> pd.DataFrame:
    """A line for each tag with an undisputed answer. `seed` is that of the spot check."""
    stamps = {False: f"{FORMAT_NAME}-{FORMAT_VERSION}", True: spot_check_format(seed)}
    lines = [
        (
            address.row,
            address.id,
            address.tag,
            VERDICT_WORDS[standing.value],
            "given" if address.given else "suggested",
            stamps[standing.in_spot_check],
            guard(standing.answers[-1].author),
            standing.answers[-1].action.time,
        )
        for address, standing in standings
        if standing.value
    ]
    return pd.DataFrame(sorted(lines), columns=_COLUMNS, dtype=object)


def _warn(path: Path, count: int, noun: str, fault: str, remedy: str) -> None:
    if count:
        message = f"{path}: left out {plural(count, noun)} {fault}. tagsift review {remedy} them."
        warnings.warn(message, TagsiftWarning, stacklevel=2)
