"""The folder of an audit. Each part writes its own tables, and only a few rows come back."""

import shutil
import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import check_output_file, refuse_overwriting, staged_folder
from tagsift.auditing.checks.reading import is_document
from tagsift.auditing.judging import Findings, Judged
from tagsift.auditing.judging.verdicts import Verdicts
from tagsift.auditing.parts import Part, Parts, own_folder
from tagsift.auditing.report.rendering import render_report
from tagsift.auditing.writing import earlier, excerpts
from tagsift.auditing.writing.tables import part_tables, spot_check_table, write_table
from tagsift.data.folders.listing import is_parquet, refuse_writing_inside
from tagsift.data.folders.whole import CLEANED
from tagsift.storage import save_model

SPOT_CHECK, LABELLERS = "spot-check.csv", "labellers.csv"
REPORT, MODEL = "report.html", "model.tagsift"

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class _Written:
    tables: dict[str, earlier.Notes]  # by their paths in the folder
    checked: pd.DataFrame
    cleaned: list[Path]
    excerpt: excerpts.Excerpt


def check_folder(folder: Path, parts: Parts, inputs: Sequence[Path] = ()) -> None:
    """Raise now whatever would stop the outputs from being written after the fit."""
    data_paths = parts.input_paths
    # The tables may be `inputs`, since they are set aside before they are replaced.
    for name in ("tags", "suggestions"):
        if parts.on_cluster:
            _check_output_folder(folder / name, data_paths)
        else:
            check_output_file(folder / f"{name}.csv", data_paths)
    for name in (SPOT_CHECK, MODEL):
        check_output_file(folder / name, data_paths)
    inputs = [*data_paths, *inputs]
    check_output_file(folder / REPORT, inputs)
    has_votes = parts.heading.votes is not None or parts.heading.annotations is not None
    for name in (LABELLERS, "consensus.csv") if has_votes else ():
        check_output_file(folder / name, inputs)
    for cleaned in folder.glob("cleaned.*"):
        if ".earlier-" not in cleaned.name:
            refuse_overwriting(cleaned, inputs)
    if parts.on_cluster or any(map(Path.is_dir, data_paths[:1])):
        refuse_writing_inside(folder, data_paths[0])
        _check_output_folder(folder / CLEANED, inputs)
        for file in filter(is_document, (folder / CLEANED).rglob("*")):
            if not is_parquet(file):
                raise InputError(f"{file} would be lost. Move it, or choose another --out.")
    with staged_folder(folder):
        pass


def write(
    findings: Findings, folder: Path, inputs: Sequence[Path] = (), tables: Tables | None = None
) -> list[Path]:
    """Write every output, all or none. `tables` are those of the only part, if already made."""
    scores = findings.judged.scores
    parts, data_paths = scores.parts, scores.parts.input_paths
    check_folder(folder, parts, inputs)
    # A stored model is never stale: it may have been loaded from this very folder.
    inputs = [*data_paths, *inputs, *[folder / MODEL] * (scores.scorer.model is not None)]
    with staged_folder(folder, data_paths) as stage:
        names, notes, used = _write_outputs(findings, stage.absolute(), tables)
        # A list of tag names is copied under its own name, and may be the input itself.
        for name in names:
            is_read = (folder / name).resolve() in map(Path.resolve, data_paths)
            if is_read and earlier.same_content(stage / name, folder / name):
                (stage / name).unlink()
        earlier.write_manifest(stage, notes)
        # Last of all, so that what was typed while the audit ran is kept too.
        stale = earlier.EarlierOutputs(folder, parts, used, inputs).make_way(stage)
    for path in stale:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    return [folder / name for name in names]


def _write_outputs(
    findings: Findings, stage: Path, tables: Tables | None
) -> tuple[list[str], dict[str, earlier.Notes], pd.DataFrame]:
    """The names of the outputs, the notes on the tables, and the checks that they hold."""
    judged, parts = findings.judged, findings.judged.scores.parts
    rows, tags = findings.spot_check
    with TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch:
        work = partial(
            _write_part, stage, Path(scratch), excerpts.Selection.of(parts, rows), tables
        )
        endings = [f"/{name}.csv" if parts.on_cluster else ".csv" for name in parts.part_names]
        written = list(parts.map(work, judged.verdicts, endings, doing="Writing the tables"))
        cleaned = parts.join_cleaned([each.cleaned for each in written], Path(scratch), stage)
    notes = {path: of_table for each in written for path, of_table in each.tables.items()}
    first, *others = dict.fromkeys(path.partition("/")[0] for path in notes)
    names = [first, *cleaned, *others, SPOT_CHECK]

    shown = excerpts.join([each.excerpt for each in written])
    answers, at = judged.checks.at(rows, tags), np.searchsorted(shown.rows, rows)
    sheet = spot_check_table(shown.data, at, tags, answers, judged.checks.seed)
    write_table(sheet, stage / SPOT_CHECK)
    notes[SPOT_CHECK] = earlier.table_notes(sheet)
    if findings.labellers is not None:
        write_table(findings.labellers, stage / LABELLERS)
        names.append(LABELLERS)
    page = render_report(findings, shown.data, shown.verdicts)
    (stage / REPORT).write_text(page, encoding="utf-8", errors="replace", newline="\n")
    names += [REPORT, *_write_model(judged, stage)]
    return names, notes, pd.concat(each.checked for each in written)


def _write_part(
    stage: Path,
    scratch: Path,
    selection: excerpts.Selection,
    tables: Tables | None,
    part: Part,
    verdicts: Verdicts,
    ending: str,
) -> _Written:
    aside, part, notes = own_folder(scratch), part.opened(), {}
    if tables is None:
        data = part.read_tags()
        # The consensus also shows each row's text.
        tables = part_tables(data if data.votes is None else part.read(), verdicts)
    for name, table in tables.items():
        write_table(table, aside / name)
        (stage / f"{name}{ending}").parent.mkdir(exist_ok=True)
        (aside / name).replace(stage / f"{name}{ending}")
        notes[f"{name}{ending}"] = earlier.table_notes(table)
    answered = (tables[name] for name in ("tags", "suggestions"))
    checked = pd.concat(
        table.loc[table["checked"] != "", ["row", "id", "tag"]] for table in answered
    )
    cleaned = part.write_cleaned(verdicts.kept(), aside)
    return _Written(notes, checked, cleaned, selection.take(part, verdicts))


def _write_model(judged: Judged, stage: Path) -> list[str]:
    model: Any = judged.scores.model
    if judged.scores.scorer.estimator is None:
        return []
    if hasattr(model, "judge_"):
        # A review judges again without fitting again.
        model = copy(model)
        model.judge_ = judged.judge
    try:
        save_model(model, stage / MODEL)
    except InputError as error:
        warnings.warn(f"No {MODEL} is written. {error}", TagsiftWarning, stacklevel=2)
        return []
    return [MODEL]


def _check_output_folder(path: Path, inputs: Sequence[Path]) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is in the way. Move it, or choose another --out.")
    refuse_overwriting(path, inputs)
