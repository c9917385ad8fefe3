"""What every grid of cells leaves in its output folder."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.experiments.cells import Cell, Outcome, Results, pool_repeats
from tagsift.experiments.measures import MEASURES, Estimate
from tagsift.experiments.reporting.tables import bullets, write_csv
from tagsift.experiments.tuning import INNER_FOLDS, describe_choice

CELLS, TABLES, PLOTS, SUMMARY = "cells", "tables", "plots", "summary.md"
_RESULTS, _FOLDS = "results.csv", "folds.csv"
_MARK = ".tagsift"
_KEYS = ["data", "candidates", "method"]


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
    columns = [f"{measure}{part}" for measure in MEASURES for part in ("", "_std")]
    yield [*_KEYS, "scored_against", "status", *columns, "reason"]
    for cell, outcome in results.items():
        figures = [part for measure in MEASURES for part in outcome.estimate(measure)]
        yield [*_key(cell), cell.problem.scored_against, outcome.status, *figures, outcome.reason]


def _lines_of_folds(results: Results) -> Iterator[list[float | str]]:
    yield [*_KEYS, "fold", *MEASURES, "repeat", "chosen", "scores"]
    for cell, outcome in results.items():
        folds = zip(outcome.folds, outcome.chosen, outcome.score_files, strict=True)
        for number, (fold, chosen, file) in enumerate(folds, start=1):
            figures = [fold.get(measure, math.nan) for measure in MEASURES]
            about = [describe_choice(chosen), f"{CELLS}/{file}" if file else ""]
            yield [*_key(cell), number, *figures, cell.problem.repeat + 1, *about]


def _key(cell: Cell) -> list[str]:
    return [cell.problem.name, cell.problem.level_label, cell.contender.label]


def cell_as_json(cell: Cell, outcome: Outcome) -> dict[str, object]:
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
    return bullets("Methods that did not finish", lines)


def warnings_of_methods(results: Results) -> str:
    """A Markdown section with a line for each method that warned."""
    warned: dict[str, list[list[str]]] = {}
    for (_, contender), outcome in results.items():
        if outcome.warnings:
            warned.setdefault(contender.label, []).append(outcome.warnings)
    lines = (
        f"{method}, in {len(cells)} of its results. The first warning: {cells[0][0]}"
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
    text += f", seed {problems[0].seed}, each method on one core."
    if tuned := dict.fromkeys(cell.contender.label for cell in results if cell.contender.grid):
        text += f" Tuned by {INNER_FOLDS} inner folds, on candidates alone: {', '.join(tuned)}."
    return text if time_limit is None else f"{text} Time limit: {time_limit:g} s a fold."
