"""The tables, tests and plots of a comparison of methods."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from tagsift.experiments.cells import Cell, Contender, Results
from tagsift.experiments.measures import MEASURES, METRICS, Estimate
from tagsift.experiments.reporting import outputs
from tagsift.experiments.reporting.plots import plot_critical_difference, plot_lines
from tagsift.experiments.reporting.tables import (
    Entry,
    Figure,
    Table,
    bullets,
    with_best,
    write_csv,
    write_text,
)
from tagsift.experiments.significance import LEVEL, Friedman, friedman, rank, tally

# The measures that get plots, a Friedman test and a place in the summary.
_MAIN = ["average_precision", *list(METRICS)[:-1], "verdict_f1", "confidence_auc"]
_SWEPT = ["average_precision", "verdict_f1"]


class Comparison:
    """The results of every contender on every problem."""

    def __init__(self, results: Results, time_limit: float | None = None) -> None:
        self.results, self.time_limit = results, time_limit
        self.problems = list(dict.fromkeys(cell.problem for cell in results))
        self.contenders = list(dict.fromkeys(cell.contender for cell in results))
        self.measures = [measure for measure in MEASURES if self._having(measure)]
        self.main_measures = [measure for measure in _MAIN if measure in self.measures]
        tests = {measure: self._friedman(measure) for measure in self.main_measures}
        self.tests = {measure: test for measure, test in tests.items() if test}

    def write(self, folder: Path) -> None:
        tables, plots = folder / outputs.TABLES, folder / outputs.PLOTS
        # Even when empty, these replace what an earlier run left.
        tables.mkdir()
        plots.mkdir()
        outputs.write_raw_results(self.results, folder)
        for measure in self.measures:
            self.table(measure).write(tables, measure)
        tests = self._test_tables()
        for name, table in tests.items():
            table.write(tables, name)
        if len(self.contenders) > 1:
            write_csv(tables / "win_tie_loss_all_pairs.csv", self._all_pairs())
        self._plot(plots)

        shown = [measure for measure in [*_MAIN, "seconds"] if measure in self.measures]
        write_text(
            folder / outputs.SUMMARY,
            "## Comparison",
            outputs.describe_run(self.results, self.time_limit),
            self.caveats(),
            *(table.markdown() for table in [*map(self.table, shown), *tests.values()]),
            outputs.warnings_of_methods(self.results),
        )

    def caveats(self) -> str:
        """Markdown sections on what a reader must know before the figures."""
        noisy = (problem.label for problem in self.problems if problem.data.truth is None)
        parts = [
            bullets("Scored against noisy tags, for lack of truth", noisy),
            outputs.unfinished_cells(self.results),
        ]
        return "\n\n".join(filter(None, parts))

    def table(self, measure: str) -> Table:
        title, higher_is_better = MEASURES[measure]
        better = "Higher" if higher_is_better else "Lower"
        table = Table(
            title,
            ["Data", "Candidates", *(contender.label for contender in self.contenders)],
            note=f"Mean ± standard deviation over the folds. {better} is better.",
        )
        for problem in self.problems:
            outcomes = [self.results[Cell(problem, contender)] for contender in self.contenders]
            values = [outputs.figure_or_status(outcome, measure) for outcome in outcomes]
            table.rows.append([problem.name, problem.level_label, *with_best(values, measure)])
        return table

    def _mean(self, cell: Cell, measure: str) -> float:
        return self.results[cell].estimate(measure).mean

    def _having(self, measure: str) -> list[Contender]:
        cells = (cell for cell in self.results if not math.isnan(self._mean(cell, measure)))
        having = {cell.contender for cell in cells}
        return [contender for contender in self.contenders if contender in having]

    def _friedman(self, measure: str) -> Friedman | None:
        contenders = self._having(measure)
        means = np.array(
            [[self._mean(Cell(row, each), measure) for each in contenders] for row in self.problems]
        )
        means = means[~np.isnan(means).all(axis=1)]
        return friedman(rank(means, measure)) if min(means.shape) > 1 else None

    def _test_tables(self) -> dict[str, Table]:
        tables = {"win_tie_loss": self._win_tie_loss()} if len(self.contenders) > 1 else {}
        return tables | ({"friedman": self._mean_ranks()} if self.tests else {})

    def _win_tie_loss(self) -> Table:
        first, *rivals = self.contenders
        lines = {METRICS[name].title: [name] for name in METRICS} | {"Total": list(METRICS)}
        rows: list[list[Entry]] = [
            [title, *(str(tally(self.results, self.problems, (first, r), names)) for r in rivals)]
            for title, names in lines.items()
        ]
        return Table(
            f"Wins/ties/losses of {first.label}",
            ["Against", *(rival.label for rival in rivals)],
            rows,
            f"Paired t-test over the folds at {LEVEL}, on each data set and noise level that both "
            "methods finished.",
        )

    def _all_pairs(self) -> list[list[float | str]]:
        rows: list[list[float | str]] = [["measure", "method", "against", "wins", "ties", "losses"]]
        for measure in self.main_measures:
            for pair in permutations(self._having(measure), 2):
                counts = tally(self.results, self.problems, pair, [measure])
                rows.append([measure, pair[0].label, pair[1].label, *counts])
        return rows

    def _mean_ranks(self) -> Table:
        labels = [contender.label for contender in self.contenders]
        table = Table(
            "Friedman test and mean ranks",
            ["Measure", "Chi-squared", "p", "Critical difference", *labels],
            note=f"Rank 1 is best, and a cell without a result ranks last. If p is under {LEVEL}, "
            "ranks further apart than Nemenyi's critical difference differ. The test takes each "
            "data set and noise level as independent, which overstates the evidence of several "
            "levels of one set.",
        )
        for measure, test in self.tests.items():
            ranks = {
                contender: Figure(mean, best=mean == test.ranks.min())
                for contender, mean in zip(self._having(measure), test.ranks, strict=True)
            }
            verdict = (
                Figure(test.statistic),
                f"{test.p_value:.2g}",
                Figure(test.critical_difference),
            )
            by_contender = (ranks.get(contender, "n/a") for contender in self.contenders)
            table.rows.append([MEASURES[measure].title, *verdict, *by_contender])
        return table

    def _plot(self, folder: Path) -> None:
        parameters = dict.fromkeys(name for each in self.contenders for name in each.parameters)
        for measure in self.main_measures:
            title = MEASURES[measure].title
            if test := self.tests.get(measure):
                labels = [contender.label for contender in self._having(measure)]
                stem = folder / f"critical_difference_{measure}"
                plot_critical_difference(stem, title, labels, test)
            if panels := self._against_noise(measure):
                plot_lines(folder / f"noise_{measure}", panels, "Candidates a row", title)
            for name in parameters if measure in _SWEPT else []:
                if panels := self._against_parameter(measure, name):
                    plot_lines(folder / f"sweep_{name}_{measure}", panels, name, title)

    def _against_noise(self, measure: str) -> dict[str, Any]:
        return _panels(
            (problem.name, contender.label, problem.level, outcome.estimate(measure))
            for (problem, contender), outcome in self.results.items()
        )

    def _against_parameter(self, measure: str, name: str) -> dict[str, Any]:
        points = []
        for (problem, contender), outcome in self.results.items():
            others = dict(contender.parameters)
            value = others.pop(name, None)
            line = Contender(contender.method, others).label
            points.append((problem.label, line, value, outcome.estimate(measure)))
        return _panels(points)


def _panels(points: Iterable[tuple[str, str, Any, Estimate]]) -> dict[str, Any]:
    """Group (panel, line, x, value) for plotting. A panel needs a line of two points."""
    panels: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for panel, line, x, value in points:
        if type(x) in (int, float) and math.isfinite(x) and not math.isnan(value.mean):
            panels[panel][line][x] = value
    return {title: lines for title, lines in panels.items() if max(map(len, lines.values())) > 1}
