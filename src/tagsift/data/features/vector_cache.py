"""Vectors on disk, under a text or a picture's digest, so that nothing is encoded twice.

SQLite keeps the file whole when a run is killed, and lets several runs share it.
"""

import hashlib
import os
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import TagsiftWarning, import_extra

_FORMAT_VERSION = 2
_READ_ROWS = 500


class VectorCache:
    """One file for each encoder. A cache that cannot be used costs a warning, not the run."""

    def __init__(self, encoder_checksum: str, first_checksum: str | None = None) -> None:
        """Version 1 had checksums that missed some settings. Give one only if it missed none."""
        self._path = _cache_folder() / f"vectors-v{_FORMAT_VERSION}-{encoder_checksum}.sqlite"
        self._database: sqlite3.Connection | None = None
        with self._giving_up_on_failure():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
            )
            earlier = self._path.with_name(f"vectors-v1-{first_checksum}.sqlite")
            if earlier.is_file() and not self._database.execute("SELECT 1 FROM vectors").fetchone():
                # If the earlier file is damaged, its texts are simply encoded again.
                with suppress(sqlite3.Error), self._database:
                    self._database.execute("ATTACH ? AS v1", [str(earlier)])
                    self._database.execute("INSERT OR IGNORE INTO vectors SELECT * FROM v1.vectors")

    def read(self, texts: Iterable[str]) -> dict[str, Array]:
        """The vectors of those texts that have one."""
        text_of = {_key(text): text for text in texts}
        keys, found = list(text_of), {}
        if self._database is not None:
            with self._giving_up_on_failure():
                for start in range(0, len(keys), _READ_ROWS):
                    some = keys[start : start + _READ_ROWS]
                    query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(some))})"
                    for key, vector in self._database.execute(query, some):
                        found[text_of[key]] = np.frombuffer(vector, "<f4")
        return found

    def write(self, vectors: Mapping[str, Array]) -> None:
        rows = [(_key(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        if self._database is not None:
            with self._giving_up_on_failure(), self._database:
                self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.close()
            warnings.warn(
                f"The cache {self._path} cannot be used ({error}), so its vectors will be computed "
                "again next time. Delete it, or set TAGSIFT_CACHE to another folder.",
                TagsiftWarning,
                stacklevel=2,
            )


def _cache_folder() -> Path:
    if chosen := os.environ.get("TAGSIFT_CACHE"):
        return Path(chosen).expanduser()
    return import_extra("platformdirs", "encoder", "An encoder").user_cache_path("tagsift")


def _key(text: str) -> bytes:
    """The texts themselves are not kept."""
    return hashlib.blake2b(text.encode("utf-8"), digest_size=16).digest()
