"""Finished cells on disk: a JSON file named after its inputs, and an .npz of scores a fold."""

import hashlib
import json
import math
import re
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import staged_folder
from tagsift.experiments.cells import Outcome
from tagsift.experiments.measures import METRICS
from tagsift.experiments.scoring import Predictions
from tagsift.migrations import cells as migrations

FORMAT, VERSION = "tagsift-cell", 2
# All that a cell's result rests on apart from code, as plain values.
Inputs: TypeAlias = dict[str, object]
_DAMAGE = (ValueError, KeyError, TypeError)


class CellStore:
    """Maps the inputs of a cell to its outcome."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, inputs: Inputs) -> Outcome | None:
        """The stored outcome, with any measures that are newer than it. Damage counts as none."""
        path = self._path(inputs)
        if not path.exists():
            return None
        try:
            outcome = _parse(path, inputs)
            for fold, file in zip(outcome.folds, outcome.score_files, strict=False):
                if file and METRICS.keys() - fold.keys():
                    fold |= _read_scores(self.folder / file).measures() | fold
        except InputError:
            raise
        except (*_DAMAGE, FileNotFoundError, EOFError, BadZipFile):
            warnings.warn(f"{path} is damaged, so its result is computed again.", TagsiftWarning, 2)
            return None
        return outcome

    def find(self, inputs: Inputs, given: Collection[str]) -> list[Outcome]:
        """The outcomes of this cell in any format. `given` names the user's own parameters."""
        names = [inputs]
        for record in self._earlier_records:
            with suppress(*_DAMAGE):
                if migrations.is_same_cell(record, inputs, given):
                    names.append(record["inputs"])
        return [outcome for outcome in map(self.get, names) if outcome]

    def put(self, inputs: Inputs, outcome: Outcome, about: dict[str, object]) -> Outcome:
        """Store an outcome, and return it as `get` would. `about` is only for the reader."""
        path, predictions = self._path(inputs), outcome.predictions
        files = [f"{path.stem}-{number + 1}.npz" for number in range(len(predictions))]
        outcome = replace(outcome, score_files=files, predictions=[])
        folds = [
            {name: None if math.isnan(value) else value for name, value in fold.items()}
            for fold in outcome.folds
        ]
        fields = asdict(outcome) | {"folds": folds}
        del fields["predictions"]
        content = {"inputs": inputs, "outcome": fields}
        record = {"format": FORMAT, "version": VERSION, "about": about, **content}
        record["checksum"] = _digest(content)
        with staged_folder(self.folder) as stage:
            for file, fold in zip(files, predictions, strict=True):
                np.savez_compressed(stage / file, version=VERSION, **fold._asdict())
            (stage / path.name).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        return outcome

    @cached_property
    def _earlier_records(self) -> list[dict[str, Any]]:
        found = []
        for path in sorted(self.folder.glob("*.json")):
            with suppress(*_DAMAGE):
                record = json.loads(path.read_bytes())
                if record["version"] < VERSION and self._path(record["inputs"]) == path:
                    found.append(record)
        return found

    def _path(self, inputs: Inputs) -> Path:
        method = re.sub(r"[^a-z0-9]+", "-", str(inputs["method"]).lower())[:40]
        return self.folder / f"{method}-{_digest(inputs)[:20]}.json"


def _parse(path: Path, inputs: Inputs) -> Outcome:
    record = json.loads(path.read_text(encoding="utf-8"))
    if record["format"] == FORMAT and record["version"] > VERSION:
        raise InputError(
            f"{path} is a result in format {record['version']}, and this tagsift reads format "
            f"{VERSION}. Upgrade tagsift, or choose another --out."
        )
    if record["checksum"] != _digest({"inputs": inputs, "outcome": record["outcome"]}):
        raise ValueError("The checksum does not match.")
    migrations.upgrade(record)
    outcome = Outcome(**record["outcome"])
    outcome.folds = [
        {name: math.nan if value is None else value for name, value in fold.items()}
        for fold in outcome.folds
    ]
    return outcome


def _read_scores(path: Path) -> Predictions:
    with np.load(path) as stored:
        return Predictions(*(stored[name] for name in Predictions._fields))


def _digest(content: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
