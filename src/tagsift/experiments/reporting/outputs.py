"""What every grid of cells leaves in its output folder."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.experiments.cells import Cell, Outcome, Results
from tagsift.experiments.measures import MEASURES, Estimate, by_fold
from tagsift.experiments.reporting.tables import bullets, write_csv

CELLS, TABLES, PLOTS, SUMMARY = "cells", "tables", "plots", "summary.md"
_RESULTS, _FOLDS = "results.csv", "folds.csv"
_MARK = ".tagsift"


def claim_folder(out: Path, inputs: Iterable[Path]) -> None:
    """Find out before a long run, not after it, whether its outputs can go to `out`."""
    if out.is_file():
        raise InputError(f"{out} is a file, and a folder is needed. Choose another --out.")
    inputs, is_ours = list(inputs), (out / CELLS / _MARK).exists()
    for name in (TABLES, PLOTS, SUMMARY, _RESULTS, _FOLDS):
        refuse_overwriting(out / name, inputs)
        if (out / name).exists() and not is_ours:
            raise InputError(
                f"{out / name} would be replaced, and no earlier run wrote it. "
                "Move it, or choose another --out."
            )
    with staged_folder(out / CELLS) as stage:
        (stage / _MARK).touch()


def write_raw_results(results: Results, folder: Path) -> None:
    """One line a cell in ``results.csv``, and one line a fold in ``folds.csv``."""
    keys = ["data", "candidates", "method"]
    statistics = [f"{measure}{part}" for measure in MEASURES for part in ("", "_std")]
    cells: list[list[float | str]] = [[*keys, "scored_against", "status", *statistics, "reason"]]
    folds: list[list[float | str]] = [[*keys, "fold", *MEASURES]]
    for (problem, contender), outcome in results.items():
        key = [problem.name, problem.level_label, contender.label]
        figures = [part for measure in MEASURES for part in outcome.estimate(measure)]
        cells.append([*key, problem.scored_against, outcome.status, *figures, outcome.reason])
        columns = [by_fold(outcome.folds, measure) for measure in MEASURES]
        folds += [[*key, at + 1, *values] for at, values in enumerate(zip(*columns, strict=True))]
    write_csv(folder / _RESULTS, cells)
    write_csv(folder / _FOLDS, folds)


def cell_as_json(cell: Cell, outcome: Outcome) -> dict[str, Any]:
    problem, contender = cell
    taken = outcome.folds[0] if outcome.folds else {}
    return {
        "data": problem.name,
        "candidates": problem.level,
        "method": contender.label,
        "scored_against": problem.scored_against,
        "status": outcome.status,
        "reason": outcome.reason,
        "measured": {name: outcome.estimate(name)._asdict() for name in taken},
    }


def figure_or_status(outcome: Outcome, measure: str) -> Estimate | str:
    """A cell's figure, or why it has none."""
    if outcome.status != "done":
        return outcome.status
    value = outcome.estimate(measure)
    return "n/a" if math.isnan(value.mean) else value


def unfinished_cells(results: Results) -> str:
    """A Markdown section. Cells of one method that ended for one reason share a line."""
    places: dict[tuple[str, str, str], list[str]] = {}
    for (problem, contender), outcome in results.items():
        if outcome.status != "done":
            key = (contender.label, outcome.status, outcome.reason)
            places.setdefault(key, []).append(problem.label)
    lines = (
        f"{method} on {', '.join(problems)}: {status}. {reason}"
        for (method, status, reason), problems in places.items()
    )
    return bullets("Cells without a result", lines)


def warnings_of_methods(results: Results) -> str:
    """A Markdown section with a line for each method that warned."""
    warned: dict[str, list[list[str]]] = {}
    for (_, contender), outcome in results.items():
        if outcome.warnings:
            warned.setdefault(contender.label, []).append(outcome.warnings)
    lines = (
        f"{method}, in {len(cells)} of its cells. The first: {cells[0][0]}"
        for method, cells in warned.items()
    )
    return bullets("Warnings", lines)


def describe_run(results: Results, time_limit: float | None) -> str:
    """The folds, the seed and the time limit, in a sentence or two."""
    problem = next(iter(results)).problem
    total = problem.fold.max() + 1
    folds = f"{total} folds" if problem.n_folds == total else f"{problem.n_folds} of {total} folds"
    text = f"Cross-validation over {folds}, seed {problem.seed}, one core a cell."
    if time_limit is None:
        return text
    return (
        f"{text} Time limit: {time_limit:g} s a fold ({time_limit * problem.n_folds:g} s a cell)."
    )
