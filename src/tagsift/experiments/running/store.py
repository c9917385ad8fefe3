"""Finished cells on disk: a JSON file named after its inputs, and an .npz of scores a fold."""

import hashlib
import json
import math
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import staged_folder
from tagsift.experiments.cells import Outcome
from tagsift.experiments.measures import METRICS
from tagsift.experiments.scoring import Predictions

FORMAT, VERSION = "tagsift-cell", 2
# Not Sift and MILI, which were rebuilt, nor a user's estimator, whose code cannot be checked.
# Take a method out when its results change.
_UNCHANGED_SINCE_FORMAT_1 = {
    *("particle-vls", "particle-map", "pml-lc", "pml-fp", "fpml", "pml-lrs", "drama", "muser"),
    *("pml-ni", "br", "ml-knn", "clr", "lift"),
}
_DAMAGE = (ValueError, KeyError, TypeError)


class CellStore:
    """Maps the inputs of a cell, a dict of plain values, to its outcome."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, inputs: dict[str, Any]) -> Outcome | None:
        """The stored outcome, with any measures that are newer than it. Damage counts as none."""
        path = self._path(inputs)
        if not path.exists():
            return None
        try:
            outcome = _parse(path, inputs)
            for fold, file in zip(outcome.folds, outcome.score_files, strict=False):
                if METRICS.keys() - fold.keys():
                    fold |= _read_scores(self.folder / file).measures() | fold
        except InputError:
            raise
        except (*_DAMAGE, FileNotFoundError, EOFError, BadZipFile):
            warnings.warn(f"{path} is damaged, so its cell runs again.", TagsiftWarning, 2)
            return None
        return outcome

    def in_format_1(self, inputs: dict[str, Any], given: Collection[str]) -> list[Outcome | None]:
        """The same cell's outcomes in format 1, which named a file after its code too.

        A method may have gained parameters since. Their defaults keep its results, so only
        those that the user has `given` must be there.
        """
        if inputs["method"] not in _UNCHANGED_SINCE_FORMAT_1:
            return []
        return [
            self.get(old)
            for old in self._format_1_inputs
            if all(old.get(key) == value for key, value in inputs.items() if key != "parameters")
            and old["parameters"].items() <= inputs["parameters"].items()
            and old["parameters"].keys() >= set(given)
        ]

    def put(self, inputs: dict[str, Any], outcome: Outcome, about: dict[str, Any]) -> Outcome:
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
    def _format_1_inputs(self) -> list[dict[str, Any]]:
        found = []
        for path in sorted(self.folder.glob("*.json")):
            with suppress(*_DAMAGE):
                record = json.loads(path.read_bytes())
                if record["version"] == 1 and self._path(record["inputs"]) == path:
                    found.append(record["inputs"])
        return found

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
    if record["version"] == 1:
        # For tagsift's own version, `_UNCHANGED_SINCE_FORMAT_1` stands in.
        outcome.versions = {k: v for k, v in inputs["versions"].items() if k != "tagsift"}
    return outcome


def _read_scores(path: Path) -> Predictions:
    with np.load(path) as stored:
        return Predictions(*(stored[name] for name in Predictions._fields))


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
