"""Costly results on disk, so that nothing is computed or paid for twice.

SQLite keeps the file whole when a run is killed, and lets several runs share it.
"""

import hashlib
import os
import sqlite3
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_dir

from tagsift._errors import TagsiftWarning


class Cache:
    """Bytes under the digest of a text. The texts themselves are not kept.

    A cache that cannot be used costs one warning, not the run.
    """

    def __init__(self, kind: Literal["vector", "opinion"], name: str) -> None:
        folder = os.environ.get("TAGSIFT_CACHE") or user_cache_dir("tagsift")
        self.path = Path(folder, f"{name}.sqlite").expanduser()
        self._kind, self._is_usable = kind, True

    def read(self, texts: list[str]) -> dict[str, bytes]:
        """What is stored for any of `texts`."""
        if not (texts and self.path.exists()):
            return {}
        select = f"SELECT {self._kind} FROM {self._kind}s WHERE key = ?"
        found = self._run(select, ([_digest(text)] for text in texts))
        return {text: row[0] for text, row in zip(texts, found, strict=False) if row}

    def write(self, values: Mapping[str, bytes]) -> None:
        rows = ([_digest(text), value] for text, value in values.items())
        self._run(f"INSERT OR IGNORE INTO {self._kind}s VALUES (?, ?)", rows)

    def _run(self, statement: str, rows: Iterable[list[bytes]]) -> list[tuple[bytes] | None]:
        columns = f"key BLOB PRIMARY KEY, {self._kind} BLOB NOT NULL"
        try:
            if self._is_usable:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                    database.execute(f"CREATE TABLE IF NOT EXISTS {self._kind}s ({columns})")
                    database.execute("BEGIN")
                    return [database.execute(statement, row).fetchone() for row in rows]
        except (OSError, sqlite3.Error) as error:
            self._is_usable = False
            warnings.warn(
                f"The cache {self.path} cannot be used ({error}), so its {self._kind}s will be "
                "computed again next time. Delete it, or set TAGSIFT_CACHE to another folder.",
                TagsiftWarning,
                stacklevel=2,
            )
        return []


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
