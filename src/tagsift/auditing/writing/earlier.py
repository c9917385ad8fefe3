"""Nothing of the user's is lost: an audit replaces only what an audit wrote and nobody touched.

A hidden manifest beside the outputs says what they were. Anything else that is in the way is
kept under another name.
"""

import filecmp
import hashlib
import json
import shutil
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypedDict, cast

import numpy as np
import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks import read_checks
from tagsift.auditing.checks.reading import documents
from tagsift.auditing.findings import Findings
from tagsift.auditing.wording import plural
from tagsift.data.tables import read_cells
from tagsift.judge import OTHER_TAGS
from tagsift.migrations.sheets import manifest_files

MANIFEST = ".tagsift-outputs.json"
_VERSION = 2
_ANSWERED = ("tags", "suggestions", "row-check", "spot-check")
_NOT_OURS = "It was edited, or no audit of this release wrote it."
_ADVICE = {
    "merges.csv": "If you chose merges in it, pass it with --merge.",
    "report.html": (
        "If you answered in it and did not save, open it, save your verdicts, and pass them with "
        "--verified."
    ),
}


class Note(TypedDict, total=False):
    state: str
    has_checks: bool
    verdicts: list[int]


Notes = dict[str, Note]  # on each file, by its path within the folder


def table_notes(table: pd.DataFrame) -> Note:
    """What the manifest needs to tell later what was typed in a table."""
    answers = table.filter(["checked", "true_tags"])
    notes = Note(has_checks=bool((answers != "").any(axis=None)))
    if {"row", "verdict"} <= set(table.columns):
        # These sums change if a verdict is typed over, but not if the lines are sorted.
        sums = pd.to_numeric(table["row"], errors="coerce").groupby(table["verdict"]).sum()
        notes["verdicts"] = [int(sums.get(verdict, 0)) for verdict in ("drop", "unsure", "keep")]
    return notes


def make_way(
    folder: Path, stage: Path, notes: Notes, findings: Findings, inputs: Sequence[Path]
) -> list[Path]:
    """Add to `stage` a manifest, and copies of what it would destroy. Return what is then stale."""
    recorded, new, stale = _read_manifest(folder), {entry.name for entry in stage.iterdir()}, []
    listed = {name.partition("/")[0] for name in recorded}
    if findings.checks.are_all_in_a_store:
        notes = {name: note | Note(has_checks=False) for name, note in notes.items()}
    _write_manifest(stage, notes)
    for entry in sorted(folder.iterdir()):
        is_input = any(path.resolve().is_relative_to(entry.resolve()) for path in inputs)
        if entry.name in new or (entry.name in listed and not is_input):
            _keep_what_matters(entry, recorded, stage, findings)
            stale += [entry] * (entry.name not in new)
        elif entry.name == "review.sqlite" and not is_input:
            _warn(f"This audit did not use the answers in {entry}. Pass it with --verified.")
        elif (is_cleaned_copy(entry.name) or entry.name == "model.tagsift") and not is_input:
            _warn(f"{entry} is left as it was: it is not from this audit.")
    return stale


def is_cleaned_copy(name: str) -> bool:
    return name.partition(".")[0] == "cleaned" and ".earlier-" not in name


def same_content(path: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(path, other, shallow=False)


def _keep_what_matters(entry: Path, recorded: Notes, stage: Path, findings: Findings) -> None:
    notes, changed = dict[Path, Note](), []
    for file in documents(entry) if entry.is_dir() else filter(Path.is_file, [entry]):
        name = file.relative_to(entry.parent).as_posix()
        notes[file] = recorded.get(name, {})
        if notes[file].get("state") != _state(file, name) and not same_content(file, stage / name):
            changed.append(file)
    advice = _ADVICE.get(entry.name, _NOT_OURS) if changed else None
    if entry.name.removesuffix(".csv") in _ANSWERED:
        typed = [file for file in notes if file in changed or notes[file].get("has_checks")]
        advice = (
            _advice({file: notes[file] for file in typed}, changed, findings) if typed else None
        )
        changed = typed if advice else changed
    if changed:
        copy = _copy(entry, changed, stage)
        if advice:
            _warn(f"The earlier {entry} is kept as {copy}. {advice}")


def _advice(tables: dict[Path, Note], changed: list[Path], findings: Findings) -> str | None:
    """None if all that was typed in the `tables`, which come with their notes, has been used."""
    try:
        with warnings.catch_warnings(action="ignore"):
            checks = read_checks(list(tables), findings.source)
    except InputError:
        return "It could not be read as checks of this data."
    for file in changed:
        sums = tables[file].get("verdicts")
        if sums and sums != table_notes(read_cells(file)).get("verdicts"):
            return "Its verdicts were changed, but answers belong under 'checked'."
    typed = checks.answers
    unused = typed[findings.checks.answers.at(typed.rows, typed.tags) != typed.values]
    is_whole = np.isin(unused.rows, typed.rows[typed.tags == OTHER_TAGS])
    if n_unused := len(np.unique(unused.rows[is_whole])) + int((~is_whole).sum()):
        return f"This run did not use {plural(n_unused, 'check')} in it: pass it with --verified."
    if checks.n_skipped:
        return f"The new one lacks {plural(checks.n_skipped, 'answer')} whose row has changed."
    return None if len(typed) else _NOT_OURS


def _copy(entry: Path, files: list[Path], stage: Path) -> Path:
    """To ``tags.earlier-1.csv`` and so on, unless one of those holds the same already."""
    stem, dot, suffix = entry.name.partition(".")
    within = [file.relative_to(entry) for file in files]
    for number in count(1):
        copy = entry.with_name(f"{stem}.earlier-{number}{dot}{suffix}")
        if all(same_content(entry / name, copy / name) for name in within):
            return copy
        if not (copy.exists() or (stage / copy.name).exists()):
            break
    for name in within:
        (stage / copy.name / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(entry / name, stage / copy.name / name)
        # What was private stays private.
        (stage / copy.name / name).chmod((entry / name).stat().st_mode | 0o600)
    return copy


def _write_manifest(stage: Path, notes: Notes) -> None:
    names = [file.relative_to(stage).as_posix() for file in documents(stage)]
    files = {name: {"state": _state(stage / name, name), **notes.get(name, {})} for name in names}
    manifest = {"version": _VERSION, "files": files}
    (stage / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")


def _read_manifest(folder: Path) -> Notes:
    """If it is missing, damaged or from a later release, every file counts as the user's."""
    with suppress(OSError, ValueError):
        match json.loads((folder / MANIFEST).read_bytes()):
            case {"version": int(version), "files": dict(files)} if version <= _VERSION:
                files = files if version == _VERSION else manifest_files(files)
                return {name: cast(Note, on) for name, on in files.items() if isinstance(on, dict)}
    return {}


def _state(path: Path, name: str) -> str:
    """The parts of a folder may be too large to read twice more."""
    if "/" in name:
        return f"{path.stat().st_size} bytes at {path.stat().st_mtime_ns}"
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _warn(message: str) -> None:
    warnings.warn(message, TagsiftWarning, stacklevel=2)
