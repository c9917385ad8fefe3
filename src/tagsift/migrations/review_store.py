"""The review store of version 1, from 0.2.0. It knew each row by a digest of its content.

Its answers wait in the table ``answers_1`` until their rows are found, and can be given keys.
"""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagsift._parts import Parts
from tagsift.data.dataset import Dataset

# To run before and after the tables of version 2 are made.
BEFORE = """
ALTER TABLE answers RENAME TO answers_1;
ALTER TABLE actions ADD COLUMN request TEXT;
ALTER TABLE actions ADD COLUMN undo_request TEXT;
ALTER TABLE actions ADD COLUMN n_rows INTEGER;
UPDATE answers_1 SET how = 'random' WHERE how = 'spot';
UPDATE answers_1 SET how = 'unknown'
    WHERE how = 'chosen' AND action IN (SELECT id FROM actions WHERE file IS NOT NULL);
"""
AFTER = """
INSERT INTO actions (reviewer, time)
    SELECT '', strftime('%Y-%m-%dT%H:%M:%S+00:00') FROM settings WHERE name = 'cut';
INSERT INTO cuts SELECT (SELECT max(id) FROM actions), value FROM settings WHERE name = 'cut';
DELETE FROM settings WHERE name IN ('cut', 'written');
"""


class OldAnswer(NamedTuple):
    """A line of ``answers_1``."""

    line: int
    action: int
    how: str
    value: int
    number: int
    id: str
    content: str
    copy: int  # which of the rows with this content, and with or without the tag, from 0
    tag: str
    given: bool


class _Row(NamedTuple):
    position: int
    id: str
    content: str
    tags: set[str]


class _Seen(NamedTuple):
    """What one part has to say."""

    rows: list[_Row]  # those with an id or a content that an answer names
    counts_from: set[int | None]  # if the ids count the rows: from where, or None as the file does
    contents: set[str]  # two at the most


def waiting_answers(database: sqlite3.Connection) -> list[OldAnswer]:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'answers_1'").fetchone():
        return []
    return [OldAnswer(*line) for line in database.execute("SELECT rowid, * FROM answers_1")]


def forget(database: sqlite3.Connection, answers: list[OldAnswer]) -> None:
    database.executemany("DELETE FROM answers_1 WHERE rowid = ?", [(a.line,) for a in answers])


def find_old_rows(answers: list[OldAnswer], parts: Parts[tuple[int, Dataset]]) -> list[int | None]:
    """The position of each answer's row, as 0.2.0 found it. Each part comes with its start."""
    wanted = {answer.id for answer in answers}, {answer.content for answer in answers}
    seen = list(parts.map(partial(_look, *wanted)).collect("Finding the rows of old answers"))
    by_id, by_content = defaultdict(list), defaultdict(list)
    for row in (row for part in seen for row in part.rows):
        by_id[row.id].append(row)
        by_content[row.content].append(row)
    # Ids that count the rows in order may have been counted afresh, and name other rows.
    is_count = set.intersection(*(part.counts_from for part in seen))
    trusts_ids = not is_count or len(set.union(*(part.contents for part in seen))) == 1

    def find(answer: OldAnswer) -> _Row | None:
        named, same = by_id[answer.id], by_content[answer.content]
        if trusts_ids and len(named) <= 1:
            if named and named[0].content == answer.content:
                return named[0]
            # The row was edited or is gone, unless its id only counted the rows at the time.
            if not (answer.id == str(answer.number) or (answer.id.isdecimal() and same)):
                return named[0] if named else None
        if len(same) > 1:
            same = [row for row in same if (answer.tag in row.tags) == answer.given]
        return same[answer.copy] if answer.copy < len(same) else None

    return [None if row is None else row.position for row in map(find, answers)]


def _look(ids: set[str], contents: set[str], part: tuple[int, Dataset]) -> _Seen:
    start, data = part
    digests, tags = content_digests(data), sparse.csr_array(data.candidates != 0)
    rows = [
        _Row(start + at, id, digest, {data.label_names[tag] for tag in tags[[at]].indices})
        for at, (id, digest) in enumerate(zip(data.ids, digests, strict=True))
        if id in ids or digest in contents
    ]
    first = int(data.ids[0]) if data.ids and data.ids[0].isdecimal() else 0
    counters = {first - start: range(first, first + len(digests)), None: data.row_numbers.tolist()}
    counts_from = {key for key, numbers in counters.items() if data.ids == list(map(str, numbers))}
    return _Seen(rows, counts_from, set(list(set(digests))[:2]))


def content_digests(data: Dataset) -> list[str]:
    """For each row, a hash of its feature columns as they were read."""
    return [
        hashlib.blake2b(b"\0".join(parts), digest_size=8).hexdigest()
        for parts in zip(*_columns(data), strict=True)
    ]


def _columns(data: Dataset) -> list[Iterator[bytes]]:
    if data.records is None or not data.kinds:
        return [_features(data)]
    numbers = sorted(name for name, kind in data.kinds.items() if kind == "number")
    columns = [map(np.ndarray.tobytes, data.records[numbers].to_numpy("<f8"))]
    return columns + [_cells(data, name) for name in sorted(data.kinds.keys() - numbers)]


def _cells(data: Dataset, name: str) -> Iterator[bytes]:
    assert data.records is not None
    cells = data.records[name].tolist()
    if data.kinds[name] == "embedding":
        return (np.asarray(cell, "<f4").tobytes() for cell in cells)
    if data.kinds[name] == "image" and data.input_paths:
        # The data and its pictures may move together.
        folder = str(data.input_paths[0].absolute().parent)
        cells = [cell.removeprefix(folder) for cell in cells]
    return (str(cell).encode("utf-8", "replace") for cell in cells)


def _features(data: Dataset) -> Iterator[bytes]:
    if not sparse.issparse(data.X):
        return (row.astype("<f4").tobytes() for row in data.X)
    X = sparse.csr_array(data.X).sorted_indices()
    entries = np.rec.fromarrays([X.indices, X.data], formats=["<i8", "<f4"])
    return (row.tobytes() for row in np.split(entries.view(np.ndarray), X.indptr[1:-1]))
