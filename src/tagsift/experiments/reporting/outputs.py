"""What every grid of cells leaves in its output folder."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.experiments.cells import Cell, Outcome, Results, pool_repeats
from tagsift.experiments.measures import LABEL_METRICS, MEASURES, Estimate
from tagsift.experiments.reporting.tables import bullets, write_csv
from tagsift.experiments.tuning import INNER_FOLDS, describe_choice

CELLS, TABLES, PLOTS, SUMMARY = "cells", "tables", "plots", "summary.md"
_RESULTS, _FOLDS = "results.csv", "folds.csv"
_MARK = ".tagsift"
_KEYS = ["data", "candidates", "method"]
# A released column keeps its position, so later measures come after all the others.
_COLUMNS = [name for name in MEASURES if name not in LABEL_METRICS], list(LABEL_METRICS)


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
    write_csv(folder / _RESULTS, _lines_of_cells(pool_repeats(results)))
    write_csv(folder / _FOLDS, _lines_of_folds(results))


def _lines_of_cells(results: Results) -> Iterator[list[float | str]]:
    earlier, later = (
        [f"{measure}{part}" for measure in group for part in ("", "_std")] for group in _COLUMNS
    )
    yield [*_KEYS, "scored_against", "status", *earlier, "reason", *later]
    for cell, outcome in results.items():
        before, after = (
            [part for measure in group for part in outcome.estimate(measure)] for group in _COLUMNS
        )
        status = [cell.problem.scored_against, outcome.status]
        yield [*_key(cell), *status, *before, outcome.reason, *after]


def _lines_of_folds(results: Results) -> Iterator[list[float | str]]:
    measures = list(chain(*_COLUMNS))
    yield [*_KEYS, "fold", *measures, "repeat", "chosen", "scores"]
    for cell, outcome in results.items():
        folds = zip_longest(outcome.folds, outcome.chosen, outcome.score_files)
        for number, (fold, chosen, file) in enumerate(folds, start=1):
            figures = [fold.get(measure, math.nan) for measure in measures]
            about = [describe_choice(chosen or {}), f"{CELLS}/{file}" if file else ""]
            yield [*_key(cell), number, *figures, cell.problem.repeat + 1, *about]


def _key(cell: Cell) -> list[str]:
    return [cell.problem.name, cell.problem.level_label, cell.contender.label]


def cell_as_json(cell: Cell, outcome: Outcome) -> dict[str, Any]:
    taken = outcome.folds[0] if outcome.folds else {}
    return {
        **cell.problem.as_json(),
        "method": cell.contender.label,
        "scored_against": cell.problem.scored_against,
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
    problems_of: dict[tuple[str, str, str], list[str]] = {}
    for (problem, contender), outcome in results.items():
        if outcome.status != "done":
            key = (contender.label, outcome.status, outcome.reason)
            problems_of.setdefault(key, []).append(problem.label)
    lines = (
        f"{method} on {', '.join(problems)}: {status}. {reason}"
        for (method, status, reason), problems in problems_of.items()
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
    """The folds, the repeats, the seed, the tuning and the time limit, in a few sentences."""
    problems = [cell.problem for cell in results]
    counts = sorted({problem.n_folds for problem in problems})
    text = f"Cross-validation over {' or '.join(map(str, counts))} folds"
    text = "One split into training and test rows" if counts == [1] else text
    if repeats := max(problem.repeat for problem in problems):
        text += f", repeated {repeats + 1} times"
    text += f", seed {problems[0].seed}, one core a cell."
    if tuned := dict.fromkeys(cell.contender.label for cell in results if cell.contender.grid):
        text += f" Tuned by {INNER_FOLDS} inner folds, on candidates alone: {', '.join(tuned)}."
    return text if time_limit is None else f"{text} Time limit: {time_limit:g} s a fold."
