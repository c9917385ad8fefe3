"""The folder of an audit. Each part writes its own tables and its piece of the cleaned copy."""

import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.auditing.checks.reading import documents
from tagsift.auditing.findings import Findings
from tagsift.auditing.report.rendering import render_report
from tagsift.auditing.source import DataSource, Part, own_folder
from tagsift.auditing.writing import earlier
from tagsift.auditing.writing.csv_files import write_table
from tagsift.auditing.writing.tables import TableMaker, Tables
from tagsift.data.folders.listing import is_parquet, refuse_writing_inside
from tagsift.data.folders.whole import CLEANED
from tagsift.judge import Pairs
from tagsift.storage import save_model

ROW_CHECK, SPOT_CHECK = "row-check.csv", "spot-check.csv"
MERGES, LABELLERS = "merges.csv", "labellers.csv"
PATTERNS, PROBLEMS = "patterns.csv", "problems.csv"
REPORT, MODEL = "report.html", "model.tagsift"


def check_folder(folder: Path, source: DataSource, inputs: Sequence[Path] = ()) -> None:
    """Raise now whatever would stop the outputs from being written after the fit."""
    data_paths = [path for path in source.input_paths if path.name != MERGES]
    tags, suggestions, consensus = (
        source.table_files(table)[0].partition("/")[0]
        for table in ("tags", "suggestions", "consensus")
    )
    # These may be among the other `inputs`, since they are set aside before they are replaced.
    renewed = [tags, suggestions, ROW_CHECK, SPOT_CHECK, MODEL]
    others = [REPORT, PATTERNS, PROBLEMS]
    others += [*filter(earlier.is_cleaned_copy, (p.name for p in folder.glob("cleaned.*")))]
    if source.schema.votes is not None or source.schema.annotations is not None:
        others += [LABELLERS, consensus]
    if data_paths and (tags == "tags" or data_paths[0].is_dir()):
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


def write(findings: Findings, folder: Path, tables: Tables | None = None) -> list[Path]:
    """Write every output, all or none. `tables` are those of the only part, if already made."""
    source, settings = findings.source, findings.settings
    check_folder(folder, source, settings.input_paths)
    # A stored model is never stale: it may have been loaded from this very folder.
    stored = [] if settings.scorer.stored is None else [folder / MODEL]
    inputs = [*source.input_paths, *settings.input_paths, *stored]
    with staged_folder(folder, source.input_paths) as stage:
        names, notes = _write_outputs(findings, stage.absolute(), tables)
        for name in list(names):
            # A list of tag names is copied under its own name, and may be the input itself. The
            # merges that the user edited are an input too, and outweigh new proposals.
            is_read = (folder / name).resolve() in map(Path.resolve, source.input_paths)
            if is_read and (name == MERGES or earlier.same_content(stage / name, folder / name)):
                (stage / name).unlink()
        # Last of all, so that what was typed while the audit ran is kept too.
        stale = earlier.make_way(folder, stage, notes, findings, inputs)
    for path in stale:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    return [folder / name for name in names]


def _write_outputs(
    findings: Findings, stage: Path, tables: Tables | None
) -> tuple[list[str], earlier.Notes]:
    """The names of the outputs, and the manifest's notes on the tables."""
    source = findings.source
    with TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch:
        writer = _PartWriter(Path(scratch), TableMaker.of(findings), tables)
        endings = source.parts.beside(source.table_files(""))
        written = source.parts.map(writer, findings.judgement.pairs, endings)
        of_parts, pieces = zip(*written.collect("Writing the tables"), strict=True)
        cleaned = source.join_cleaned(list(pieces), Path(scratch), stage)
    notes = {name: of_table for each in of_parts for name, of_table in each.items()}
    names = [*cleaned, *dict.fromkeys(name.partition("/")[0] for name in notes)]

    small = {f"{name}.csv": sheet for name, sheet in findings.sheets.items()}
    small |= {PATTERNS: findings.patterns, PROBLEMS: findings.problems}
    small |= {MERGES: findings.merges, LABELLERS: findings.labellers}
    for name, table in small.items():
        if table is not None and len(table):
            write_table(table, stage / name)
            notes[name] = earlier.table_notes(table)
            names.append(name)
    page = render_report(findings)
    (stage / REPORT).write_text(page, encoding="utf-8", errors="replace", newline="\n")
    return [*names, REPORT, *_write_model(findings, stage)], notes


@dataclass(frozen=True)
class _PartWriter:
    scratch: Path
    make_tables: TableMaker
    tables: Tables | None

    def __call__(self, part: Part, pairs: Pairs, ending: str) -> tuple[earlier.Notes, list[Path]]:
        """The notes on the part's tables, and its piece of the cleaned copy."""
        aside, notes = own_folder(self.scratch), {}
        for name, table in (self.tables or self.make_tables(part, pairs)).items():
            write_table(table, aside / name)
            (path := self.scratch.parent / f"{name}{ending}").parent.mkdir(exist_ok=True)
            (aside / name).replace(path)
            notes[f"{name}{ending}"] = earlier.table_notes(table)
        return notes, part.write_cleaned(pairs.matrix(pairs.kept.astype(np.int8)), aside)


def _write_model(findings: Findings, stage: Path) -> list[str]:
    if findings.settings.scorer.estimator is None:
        return []
    try:
        save_model(findings.model, stage / MODEL)
    except InputError as error:
        warnings.warn(f"No {MODEL} is written. {error}", TagsiftWarning, stacklevel=2)
        return []
    return [MODEL]
