"""Finished cells on disk: one JSON file each, named after everything that its result rests on."""

import hashlib
import json
import math
import re
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import staged_file
from tagsift.experiments.cells import Outcome

FORMAT, VERSION = "tagsift-cell", 1


class CellStore:
    """Maps the inputs of a cell, a dict of plain values, to its outcome."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, inputs: dict[str, Any]) -> Outcome | None:
        """The stored outcome. A damaged file counts as none."""
        path = self._path(inputs)
        if not path.exists():
            return None
        try:
            return _parse(path, inputs)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            warnings.warn(f"{path} is damaged, so its cell runs again.", TagsiftWarning, 2)
            return None

    def put(self, inputs: dict[str, Any], outcome: Outcome, about: dict[str, Any]) -> None:
        """Store an outcome. `about` is for the reader, and plays no part in finding it again."""
        folds = [
            {name: None if math.isnan(value) else value for name, value in fold.items()}
            for fold in outcome.folds
        ]
        content = {"inputs": inputs, "outcome": asdict(outcome) | {"folds": folds}}
        record = {"format": FORMAT, "version": VERSION, "about": about, **content}
        record["checksum"] = _digest(content)
        with staged_file(self._path(inputs)) as path:
            path.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    def _path(self, inputs: dict[str, Any]) -> Path:
        method = re.sub(r"[^a-z0-9]+", "-", inputs["method"].lower())[:40]
        return self.folder / f"{method}-{_digest(inputs)[:20]}.json"


def _parse(path: Path, inputs: dict[str, Any]) -> Outcome:
    record = json.loads(path.read_text(encoding="utf-8"))
    if record["format"] == FORMAT and record["version"] > VERSION:
        raise InputError(
            f"{path} is in cell format {record['version']}, and this tagsift reads format "
            f"{VERSION}. Upgrade tagsift, or choose another --out."
        )
    if record["checksum"] != _digest({"inputs": inputs, "outcome": record["outcome"]}):
        raise ValueError("The checksum does not match.")
    outcome = Outcome(**record["outcome"])
    outcome.folds = [
        {name: math.nan if value is None else value for name, value in fold.items()}
        for fold in outcome.folds
    ]
    return outcome


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
