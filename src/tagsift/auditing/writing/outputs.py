"""The folder of an audit. Each part writes its own tables, and only a few rows come back."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.auditing.checks.reading import documents
from tagsift.auditing.judging import Findings, Judged
from tagsift.auditing.judging.verdicts import Verdicts
from tagsift.auditing.parts import Part, Parts, own_folder
from tagsift.auditing.report.rendering import render_report
from tagsift.auditing.writing import earlier, excerpts
from tagsift.auditing.writing.tables import Tables, part_tables, spot_check_table, write_table
from tagsift.data.folders.listing import is_parquet, refuse_writing_inside
from tagsift.data.folders.whole import CLEANED
from tagsift.storage import save_model

SPOT_CHECK, LABELLERS = "spot-check.csv", "labellers.csv"
REPORT, MODEL = "report.html", "model.tagsift"


def check_folder(folder: Path, parts: Parts, inputs: Sequence[Path] = ()) -> None:
    """Raise now whatever would stop the outputs from being written after the fit."""
    data_paths, suffix = parts.input_paths, "" if parts.on_cluster else ".csv"
    # These may be among the other `inputs`, since they are set aside before they are replaced.
    renewed = [f"tags{suffix}", f"suggestions{suffix}", SPOT_CHECK, MODEL]
    others = [REPORT, *filter(earlier.is_cleaned_copy, (p.name for p in folder.glob("cleaned.*")))]
    if parts.heading.votes is not None or parts.heading.annotations is not None:
        others += [LABELLERS, f"consensus{suffix}"]
    if data_paths and (parts.on_cluster or data_paths[0].is_dir()):
        refuse_writing_inside(folder, data_paths[0])
        others.append(CLEANED)
        for file in documents(folder / CLEANED):
            if not is_parquet(file):
                raise InputError(f"{file} would be lost. Move it, or choose another --out.")
    for path in map(folder.joinpath, renewed + others):
        refuse_overwriting(path, data_paths if path.name in renewed else [*data_paths, *inputs])
        if path.exists() and not (path.is_file() if path.suffix else path.is_dir()):
            raise InputError(f"{path} is in the way. Move it, or choose another --out.")
    with staged_folder(folder):
        pass


def write(
    findings: Findings, folder: Path, inputs: Sequence[Path] = (), tables: Tables | None = None
) -> list[Path]:
    """Write every output, all or none. `tables` are those of the only part, if already made."""
    judged, parts = findings.judged, findings.judged.scores.parts
    check_folder(folder, parts, inputs)
    # A stored model is never stale: it may have been loaded from this very folder.
    inputs = [*parts.input_paths, *inputs, *[folder / MODEL] * bool(judged.scores.scorer.model)]
    with staged_folder(folder, parts.input_paths) as stage:
        names, notes = _write_outputs(findings, stage.absolute(), tables)
        # A list of tag names is copied under its own name, and may be the input itself.
        for name in names:
            is_read = (folder / name).resolve() in map(Path.resolve, parts.input_paths)
            if is_read and earlier.same_content(stage / name, folder / name):
                (stage / name).unlink()
        # Last of all, so that what was typed while the audit ran is kept too.
        stale = earlier.make_way(folder, stage, notes, judged, inputs)
    for path in stale:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    return [folder / name for name in names]


def _write_outputs(
    findings: Findings, stage: Path, tables: Tables | None
) -> tuple[list[str], earlier.Notes]:
    """The names of the outputs, and the manifest's notes on the tables."""
    judged, parts, rows = findings.judged, findings.judged.scores.parts, findings.spot_check[0]
    take = excerpts.selection(parts, rows) if parts.on_cluster else None
    endings = [f"/{name}.csv" if parts.on_cluster else ".csv" for name in parts.part_names]
    with TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch:
        work = partial(_write_part, Path(scratch), tables, take)
        written = parts.map(work, judged.verdicts, endings, doing="Writing the tables")
        of_parts, pieces, taken = zip(*written, strict=True)
        cleaned = parts.join_cleaned(list(pieces), Path(scratch), stage)
    notes = {name: of_table for each in of_parts for name, of_table in each.items()}
    first, *others = dict.fromkeys(name.partition("/")[0] for name in notes)

    data, verdicts, at = parts.heading, judged.verdicts[0], rows
    if parts.on_cluster:
        shown, data, verdicts = excerpts.join(taken)
        at = shown.searchsorted(rows)
    small = {SPOT_CHECK: spot_check_table(data, at, findings), LABELLERS: findings.labellers}
    for name, table in small.items():
        if table is not None:
            write_table(table, stage / name)
            notes[name] = earlier.table_notes(table)
            others.append(name)
    page = render_report(findings, data, verdicts)
    (stage / REPORT).write_text(page, encoding="utf-8", errors="replace", newline="\n")
    return [first, *cleaned, *others, REPORT, *_write_model(judged, stage)], notes


def _write_part(
    scratch: Path,
    tables: Tables | None,
    take: Callable[[Part, Verdicts], excerpts.Excerpt] | None,
    part: Part,
    verdicts: Verdicts,
    ending: str,
) -> tuple[Any, ...]:
    """The notes on its tables, its piece of the cleaned copy, and the rows that it shows."""
    aside, notes = own_folder(scratch), {}
    for name, table in (tables or part_tables(part, verdicts)).items():
        write_table(table, aside / name)
        (path := scratch.parent / f"{name}{ending}").parent.mkdir(exist_ok=True)
        (aside / name).replace(path)
        notes[f"{name}{ending}"] = earlier.table_notes(table)
    return notes, part.write_cleaned(verdicts.kept(), aside), take and take(part, verdicts)


def _write_model(judged: Judged, stage: Path) -> list[str]:
    if judged.scores.scorer.estimator is None:
        return []
    model = copy(judged.scores.model)
    if hasattr(model, "judge_"):
        model.judge_ = judged.judge  # A review judges again without fitting again.
    try:
        save_model(model, stage / MODEL)
    except InputError as error:
        warnings.warn(f"No {MODEL} is written. {error}", TagsiftWarning, stacklevel=2)
        return []
    return [MODEL]
