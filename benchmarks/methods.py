"""Rank every method on the 13 cases by average precision, F1 of verdicts and time.

Each finished cell is stored under --out, so the same command resumes a run that was stopped.
"""

import math
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

from benchmarks.cases import CASES, load_case, parser
from tagsift import Dataset
from tagsift._files import staged_folder
from tagsift.cli._terminal import plain_failures, tell
from tagsift.experiments.cells import Cell, Problem
from tagsift.experiments.planning import make_contenders
from tagsift.experiments.reporting import outputs
from tagsift.experiments.reporting.comparison import Comparison
from tagsift.experiments.reporting.tables import Figure, Table
from tagsift.experiments.running.grid import Runner
from tagsift.experiments.significance import rank
from tagsift.methods.registry import METHODS


def ranking(comparison: Comparison) -> Table:
    """One line a method, by its mean rank in average precision over all cases.

    Cases differ in difficulty, so a mean over those that a method happened to finish would
    flatter it. Each mean is therefore over one set of cases, the same for all methods.
    """
    precision, f1, seconds = (
        _means(comparison, measure)
        for measure in ("average_precision", "verdict_f1", "cpu_seconds")
    )
    finished = ~np.isnan(precision)
    # A method that finished nothing would leave no case in common.
    common = finished[:, finished.any(axis=0)].all(axis=1)
    everywhere = np.ones_like(common)
    ranks = rank(precision, "average_precision").mean(axis=0)
    fastest = np.fmin.reduce(seconds, axis=1, keepdims=True)

    scopes = {f"all {len(common)}": everywhere}
    if common.any() and not common.all():
        scopes[f"common {common.sum()}"] = common
    header = ["Method", "Cases finished", "Mean AP rank"]
    header += [f"{what}, {scope}" for scope in scopes for what in ("AP", "F1", "Time")]
    table = Table("Methods on the suite", header, note=_note(comparison, common))
    for at in np.argsort(ranks, kind="stable"):
        row = [comparison.contenders[at].label, str(finished[:, at].sum()), f"{ranks[at]:.1f}"]
        for cases in scopes.values():
            if not finished[cases, at].all():
                row += ["unfinished"] * 3
                continue
            verdicts = fmean(f1[cases, at])
            row += [
                Figure(fmean(precision[cases, at])),
                "no verdicts" if math.isnan(verdicts) else Figure(verdicts),
                f"{geometric_mean((seconds / fastest)[cases, at]):.1f}x",
            ]
        table.rows.append(row)
    return table


def _means(comparison: Comparison, measure: str) -> np.ndarray:
    cells = [[Cell(row, each) for each in comparison.contenders] for row in comparison.problems]
    return np.array([[comparison.results[c].estimate(measure).mean for c in row] for row in cells])


def _note(comparison: Comparison, common: np.ndarray) -> str:
    note = (
        f"{outputs.describe_run(comparison.results, comparison.time_limit)} AP is average "
        "precision, and F1 is that of the verdicts. Time is CPU time to fit and predict, as a "
        "multiple of each case's fastest method (geometric mean). A case that a method did not "
        "finish ranks last."
    )
    if common.any() and not common.all():
        names = [case.name for case, has in zip(comparison.problems, common, strict=True) if has]
        note += f" The common cases: {', '.join(names)}."
    return note


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--out", type=Path, default=Path("out/methods"))
    arguments.add_argument("--methods", default=",".join(METHODS), help="names, with commas")
    arguments.add_argument("--cases", nargs="+", choices=CASES, default=CASES, metavar="CASE")
    arguments.add_argument(
        "--folds", type=int, choices=range(1, 6), default=5, help="the first N of the five"
    )
    arguments.add_argument("--time-limit", type=float, help="seconds for each fold of a cell")
    arguments.add_argument("--jobs", type=int, help="cells at once; default: one a core")
    options = arguments.parse_args()

    runner = Runner(options.out / outputs.CELLS, options.time_limit, options.jobs, tell=tell)
    contenders = make_contenders(options.methods.split(","), {})
    outputs.claim_folder(options.out, [])
    problems = []
    for name in options.cases:
        X, candidates, truth, fold = load_case(options.data, name)
        problems.append(Problem(name, Dataset(X, candidates, truth), fold, options.folds, seed=0))

    results = runner.run(Cell(problem, each) for problem in problems for each in contenders)
    comparison = Comparison(results, options.time_limit)
    table = ranking(comparison)
    with staged_folder(options.out) as stage:
        comparison.write(stage)
        table.write(stage / outputs.TABLES, "ranking")
    print(table.markdown(), comparison.caveats(), sep="\n\n")


if __name__ == "__main__":
    with plain_failures():
        main()
