"""Vectors on disk, under a text or a picture's digest, so that nothing is encoded twice.

SQLite keeps the file whole when a run is killed, and lets several runs share it.
"""

import hashlib
import os
import sqlite3
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
from platformdirs import user_cache_dir

from tagsift._arrays import Array
from tagsift._errors import TagsiftWarning

Vectors = dict[str, Array]
_CREATE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"


def cached_vectors(
    texts: Iterable[str],
    encode: Callable[[list[str]], Iterable[Vectors]],
    checksum: str,
    other_caches: Iterable[str] = (),
) -> Vectors:
    """Stored vectors, and those that `encode` yields for the other texts, batch by batch.

    `other_caches` names further files that hold the same vectors. They are only read.
    """
    # The texts themselves are not kept.
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    current, vectors = _Database(f"vectors-v2-{checksum}"), Vectors()
    for database in (current, *map(_Database, other_caches)):
        wanted = {text: [key] for text, key in keys.items() if text not in vectors}
        if wanted and database.path.exists():
            found = database.run("SELECT vector FROM vectors WHERE key = ?", wanted.values())
            pairs = zip(wanted, found, strict=False)
            vectors |= {text: np.frombuffer(row[0], "<f4") for text, row in pairs if row}
    for batch in encode([text for text in keys if text not in vectors]):
        rows = [[keys[text], vector.astype("<f4").tobytes()] for text, vector in batch.items()]
        current.run("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        vectors |= batch
    return vectors


class _Database:
    """A cache that cannot be used costs one warning, not the run."""

    def __init__(self, name: str) -> None:
        folder = os.environ.get("TAGSIFT_CACHE") or user_cache_dir("tagsift")
        self.path, self._is_usable = Path(folder, f"{name}.sqlite").expanduser(), True

    def run(self, statement: str, rows: Iterable[list[bytes]]) -> list[tuple | None]:
        try:
            if self._is_usable:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                    database.execute(_CREATE)
                    database.execute("BEGIN")
                    return [database.execute(statement, row).fetchone() for row in rows]
        except (OSError, sqlite3.Error) as error:
            self._is_usable = False
            warnings.warn(
                f"The cache {self.path} cannot be used ({error}), so its vectors will be computed "
                "again next time. Delete it, or set TAGSIFT_CACHE to another folder.",
                TagsiftWarning,
                stacklevel=2,
            )
        return []
