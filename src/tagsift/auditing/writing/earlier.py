"""Nothing of the user's is lost: an audit replaces only what an audit wrote and nobody touched.

A hidden manifest beside the outputs says what they were. Anything else that is in the way is
kept under another name.
"""

import filecmp
import hashlib
import json
import shutil
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift._spreadsheets import guard
from tagsift.auditing.checks.files import Line, parse_verdicts
from tagsift.auditing.parts import Parts
from tagsift.auditing.spellings import could_be
from tagsift.auditing.wording import plural
from tagsift.data.tables import read_cells

MANIFEST, _VERSION = ".tagsift-outputs.json", 1
_ANSWERED = ("tags", "suggestions", "spot-check")
_LITTER = (".DS_Store", "~$", ".~lock")

Notes = dict[str, Any]


def table_notes(table: pd.DataFrame) -> Notes:
    """What the manifest needs to tell later what was typed in a table."""
    has_checks = "checked" in table and bool((table["checked"] != "").any())
    return {"has_checks": has_checks, "verdicts": _verdict_sums(table)}


def write_manifest(stage: Path, notes: dict[str, Notes]) -> None:
    """`notes` are those of the tables, by their paths within `stage`."""
    files = {}
    for path in sorted(filter(Path.is_file, stage.rglob("*"))):
        name = path.relative_to(stage).as_posix()
        files[name] = {"state": _state(path, name), **notes.get(name, {})}
    manifest = json.dumps({"version": _VERSION, "files": files}, indent=1)
    (stage / MANIFEST).write_text(manifest, encoding="utf-8")


@dataclass(frozen=True)
class EarlierOutputs:
    """What is in `folder` now. `used` has the ``row``, ``id`` and ``tag`` of this run's checks."""

    folder: Path
    parts: Parts
    used: pd.DataFrame
    inputs: Sequence[Path]

    def make_way(self, stage: Path) -> list[Path]:
        """Copy into `stage` whatever its entries would destroy. Return what is then stale."""
        recorded = _read_manifest(self.folder)
        new = {entry.name for entry in stage.iterdir()} - {MANIFEST}
        listed = {name.partition("/")[0] for name in recorded}
        stale = []
        for entry in sorted(self.folder.iterdir()):
            if entry.name in new:
                self._keep_what_matters(entry, recorded, stage)
            elif self._is_input(entry):
                continue
            elif entry.name in listed:
                self._keep_what_matters(entry, recorded, stage)
                stale.append(entry)
            elif _could_pass_for_output(entry.name):
                _warn(f"{entry} is left as it was: it is not from this audit.")
        return stale

    def _keep_what_matters(self, entry: Path, recorded: dict[str, Notes], stage: Path) -> None:
        files = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
        files = [file for file in files if file.is_file() and not file.name.startswith(_LITTER)]
        notes = {file: recorded.get(self._name(file), {}) for file in files}
        changed = {file for file in files if not self._is_replaceable(file, notes[file], stage)}
        typed: dict[Path, _Typed] = {}
        if entry.name.removesuffix(".csv") in _ANSWERED:
            tables = [file for file in files if file in changed or notes[file].get("has_checks")]
            typed = dict(zip(tables, self.parts.map_files(_typed_in, tables), strict=True))
        unused = {file: _count_unused(each.lines or [], self.used) for file, each in typed.items()}
        is_input = self._is_input(entry)
        kept = sorted(changed | {file for file in typed if unused[file] or is_input})
        if not kept:
            return
        message = f"The earlier {entry} is kept as {self._copy(entry, kept, stage)}."
        if any(each.lines is None for each in typed.values()):
            _warn(f"{message} It could not be read as a table of checks.")
        elif any(notes[f].get("verdicts") not in (None, each.sums) for f, each in typed.items()):
            _warn(f"{message} Its verdicts were changed, but answers belong under 'checked'.")
        elif n_unused := sum(unused.values()):
            checks = plural(n_unused, "check")
            _warn(f"{message} This run did not use {checks} in it: pass it with --verified.")
        elif not any(each.lines for each in typed.values()):
            _warn(f"{message} It was edited, or no audit of this release wrote it.")

    def _is_replaceable(self, file: Path, notes: Notes, stage: Path) -> bool:
        name = self._name(file)
        return notes.get("state") == _state(file, name) or same_content(file, stage / name)

    def _copy(self, entry: Path, files: list[Path], stage: Path) -> Path:
        """To ``tags.earlier-1.csv`` and so on, unless one of those holds the same already."""
        stem, dot, suffix = entry.name.partition(".")
        within = [file.relative_to(entry) for file in files]
        for number in count(1):
            copy = entry.with_name(f"{stem}.earlier-{number}{dot}{suffix}")
            if all(same_content(entry / name, copy / name) for name in within):
                break
            if not (copy.exists() or (stage / copy.name).exists()):
                for name in within:
                    (stage / copy.name / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(entry / name, stage / copy.name / name)
                    # What was private stays private.
                    (stage / copy.name / name).chmod((entry / name).stat().st_mode | 0o600)
                break
        return copy

    def _name(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()

    def _is_input(self, entry: Path) -> bool:
        return any(path.resolve().is_relative_to(entry.resolve()) for path in self.inputs)


def same_content(path: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(path, other, shallow=False)


@dataclass(frozen=True)
class _Typed:
    """The answers in a table, and its `_verdict_sums`. Neither, if it cannot be read."""

    lines: list[Line] | None = None
    sums: list[int] | None = None


def _typed_in(path: Path) -> _Typed:
    try:
        cells = read_cells(path)
        return _Typed(parse_verdicts(cells, str(path)).lines, _verdict_sums(cells))
    except InputError:
        return _Typed()


def _verdict_sums(table: pd.DataFrame) -> list[int] | None:
    """They change if a verdict is typed over, but not if the lines are sorted."""
    if not {"row", "verdict"} <= set(table.columns):
        return None
    rows = pd.to_numeric(table["row"], errors="coerce")
    return [int(rows[table["verdict"] == verdict].sum()) for verdict in ("drop", "unsure", "keep")]


def _count_unused(lines: list[Line], used: pd.DataFrame) -> int:
    by_row, by_id = defaultdict(list), defaultdict(list)
    for row, id, tag in used[["row", "id", "tag"]].itertuples(index=False) if lines else ():
        by_row[str(row)].append(tag)
        by_id[guard(id)].append(tag)
    return sum(
        not any(could_be(line.tag, tag) for tag in by_id.get(line.id) or by_row[line.row])
        for line in lines
    )


def _read_manifest(folder: Path) -> dict[str, Notes]:
    """If it is missing, damaged or from a later release, every file counts as the user's."""
    with suppress(OSError, ValueError):
        match json.loads((folder / MANIFEST).read_bytes()):
            case {"version": 1, "files": dict(files)}:
                return {name: notes for name, notes in files.items() if isinstance(notes, dict)}
    return {}


def _state(path: Path, name: str) -> str:
    """The parts of a folder may be too large to read twice more."""
    if "/" in name:
        return f"{path.stat().st_size} bytes at {path.stat().st_mtime_ns}"
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _could_pass_for_output(name: str) -> bool:
    is_copy = name.partition(".")[0] == "cleaned" and ".earlier-" not in name
    return is_copy or name == "model.tagsift"


def _warn(message: str) -> None:
    warnings.warn(message, TagsiftWarning, stacklevel=2)
