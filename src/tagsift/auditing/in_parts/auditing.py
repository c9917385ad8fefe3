"""The audit of a folder. Workers write the tables, and only counts and a few rows come back."""

import shutil
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from tagsift._arrays import Array
from tagsift._blocks import results, row_blocks, tasks
from tagsift._files import staged_folder
from tagsift.auditing.in_parts import excerpts
from tagsift.auditing.in_parts.fitting import OpenFolder, each_on_workers
from tagsift.auditing.in_parts.writing import Assignment, assemble, part_names, write_part
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.judging.summary import Summary, label_table, summarise
from tagsift.auditing.judging.truth import against_truth
from tagsift.auditing.report.rendering import render_report
from tagsift.auditing.running import noting_warnings
from tagsift.auditing.writing import outputs
from tagsift.auditing.writing.outputs import MODEL, REPORT, SUGGESTION_PARTS, TAG_PARTS
from tagsift.auditing.writing.tables import suggestions_table, tags_table
from tagsift.data.folders.layout import draw_rows
from tagsift.data.folders.whole import CLEANED, check_cleanable, start_cleaned
from tagsift.storage import save_model

_SCORED_ROWS = 300_000
_RESULTS = {
    "confidence": "confidence_",
    "credible": "credible_labels_",
    "unsure": "unsure_",
    "suggestions": "suggestions_",
}


@dataclass(frozen=True)
class _Totals:
    counts: Counts
    changes: dict[str, int]
    beside_truth: Array
    excerpts: list[excerpts.Excerpt]


def audit_folder(
    source: OpenFolder, estimator: Any, out: Path, verdict_paths: Sequence[Path]
) -> tuple[Summary, list[Path]]:
    """Fit a clone of a `Sift`, and write its audit in `out`, all or none. Return what it wrote."""
    check_cleanable(source.folder, source.layout.roles.tags)
    outputs.check_folder(out, source.input_paths, verdict_paths, in_parts=True)
    verified = source.read_verified(verdict_paths)
    model, cautions = noting_warnings(partial(source.fit, clone(estimator), verified))
    judged, unaided = _results_of(model), {}
    if verified is not None:
        judged["verified"] = verified
        with warnings.catch_warnings(action="ignore"):
            unaided = _results_of(source.fit(clone(estimator)))

    with staged_folder(out, source.input_paths) as stage:
        totals = _write_parts(source, stage.absolute(), judged, unaided)
        by_tag = label_table(totals.counts, model.label_names_, model.noise_rate_)
        summary = summarise(
            totals.counts,
            by_tag,
            method=type(model).__name__,
            probabilities=True,
            changes=totals.changes or None,
            truth=against_truth(totals.beside_truth),
            warnings=cautions,
        )
        data, shown = excerpts.join(totals.excerpts, source.heading)
        name = source.folder.path.resolve().name
        page = render_report(summary, totals.counts, by_tag, data, shown, name=name, in_parts=True)
        outputs.write_report(page, stage)
        save_model(model, stage / MODEL)
        companions = _copy_tag_names(source, stage, out)
        # Last of all, so that checks typed meanwhile are kept too. Every checked row is shown.
        names = data.row_numbers, data.ids, data.label_names
        for folder, table in [
            (TAG_PARTS, tags_table(shown.given, *names)),
            (SUGGESTION_PARTS, suggestions_table(shown.missing, *names)),
        ]:
            outputs.set_aside_parts(out / folder, table, each_on_workers)
    written = [TAG_PARTS, CLEANED, *companions, SUGGESTION_PARTS, REPORT, MODEL]
    return summary, [out / name for name in written]


def _results_of(model: Any) -> dict[str, Any]:
    return {name: getattr(model, attribute) for name, attribute in _RESULTS.items()}


def _write_parts(
    source: OpenFolder, stage: Path, judged: dict[str, Any], unaided: dict[str, Any]
) -> _Totals:
    folder, scratch = source.folder, stage / "scratch"
    for made in (stage / TAG_PARTS, stage / SUGGESTION_PARTS, scratch):
        made.mkdir()
    by_file = start_cleaned(folder, stage / CLEANED)
    wanted = excerpts.quotas(folder), draw_rows(folder, _SCORED_ROWS)
    jobs = map(Assignment, folder.parts, part_names(len(folder.parts)), *wanted)
    write = partial(write_part, source.layout, stage, scratch)
    pending = tasks(write, jobs, _by_part(judged, source), _by_part(unaided, source))

    counts, changes, scored, shown, pieces = None, Counter[str](), [], [], []
    for found in results(pending, "Writing the tables"):
        counts = found.counts if counts is None else counts + found.counts
        changes.update(found.changes)
        scored.append(found.beside_truth)
        shown.append(found.excerpt)
        pieces.append(found.cleaned)
    assert counts is not None

    remaining = iter(pieces)
    firsts = [parts[0] for parts in by_file]
    groups = [[next(remaining) for _ in parts] for parts in by_file]
    files = list(results(tasks(partial(assemble, scratch), firsts, groups), "Joining the copy"))
    for part, file in zip(firsts, files, strict=True):
        file.replace(stage / CLEANED / part.file.name)
    shutil.rmtree(scratch)
    return _Totals(counts, dict(changes), np.hstack(scored), shown)


def _by_part(arrays: dict[str, Any], source: OpenFolder) -> list[dict[str, Any]]:
    blocks = {name: row_blocks(array, source.lengths) for name, array in arrays.items()}
    return [{name: blocks[name][at] for name in blocks} for at in range(len(source.folder.parts))]


def _copy_tag_names(source: OpenFolder, stage: Path, out: Path) -> list[str]:
    """Tags that are numbers mean nothing without their list, which may be in `out` already."""
    if (names := source.layout.vocabulary.file) is None:
        return []
    if not outputs.same_content(names, out / "labels.txt"):
        shutil.copyfile(names, stage / "labels.txt")
    return ["labels.txt"]
