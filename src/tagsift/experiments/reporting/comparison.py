"""The tables, tests and plots of a comparison of methods."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations
from pathlib import Path

import numpy as np

from tagsift._arrays import Array
from tagsift.data.noise import Noise
from tagsift.experiments.cells import Cell, Contender, Results, pool_repeats
from tagsift.experiments.measures import FIVE_METRICS, LABEL_METRICS, MEASURES, Estimate
from tagsift.experiments.reporting import outputs
from tagsift.experiments.reporting.plots import Lines, plot_critical_difference, plot_lines
from tagsift.experiments.reporting.tables import (
    MARKS,
    Entry,
    Figure,
    Table,
    bullets,
    escape_markdown,
    with_best,
    write_csv,
    write_text,
)
from tagsift.experiments.significance import LEVEL, friedman, rank, tally, winner

# The measures that get plots, a Friedman test and a table in the summary.
_MAIN = ["average_precision", *list(FIVE_METRICS)[:-1], "verdict_f1", "confidence_auc"]
_MAIN += LABEL_METRICS
_AMOUNTS = {
    "": "Candidates a row",
    "flip": "Chance that an absent tag is added",
    "extra": "False tags a row",
    "features": "False tags a row, by the features",
}
_SWEPT = ["average_precision", "verdict_f1"]


class Comparison:
    """The results of every contender on every problem."""

    def __init__(self, results: Results, time_limit: float | None = None) -> None:
        self.by_repeat, self.time_limit = results, time_limit
        self.results = results = pool_repeats(results)
        self.problems = list(dict.fromkeys(cell.problem for cell in results))
        self.contenders = list(dict.fromkeys(cell.contender for cell in results))
        self.measures = [measure for measure in MEASURES if self._having(measure)]
        self.main_measures = [measure for measure in _MAIN if measure in self.measures]
        ranks = {measure: self._ranks(measure) for measure in self.main_measures}
        self.tests = {name: friedman(each) for name, each in ranks.items() if each is not None}

    def write(self, folder: Path) -> None:
        tables, plots = folder / outputs.TABLES, folder / outputs.PLOTS
        # Even when empty, these replace what an earlier run left.
        tables.mkdir()
        plots.mkdir()
        outputs.write_raw_results(self.by_repeat, folder)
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
            escape_markdown(outputs.describe_run(self.by_repeat, self.time_limit)),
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
        """A column a contender, each tested against the first, above their mean ranks."""
        title, higher_is_better = MEASURES[measure]
        has_kinds = any(isinstance(problem.level, Noise) for problem in self.problems)
        labels = [contender.label for contender in self.contenders]
        table = Table(title, ["Data", "Noise" if has_kinds else "Candidates", *labels])
        pairs = [(self.contenders[0], contender) for contender in self.contenders]
        for problem in self.problems:
            outcomes = [self.results[Cell(problem, contender)] for contender in self.contenders]
            row = with_best([outputs.figure_or_status(each, measure) for each in outcomes], measure)
            for at, (entry, pair) in enumerate(zip(row, pairs, strict=True)):
                if isinstance(entry, Figure):
                    found = winner(self.results, problem, pair, measure)
                    row[at] = entry._replace(winner=found or 0)
            table.rows.append([problem.name, problem.level_label, *row])

        if any(len(outcome.folds) > 1 for outcome in self.results.values()):
            table.note = "Mean ± standard deviation over the folds. "
        table.note += f"{'Higher' if higher_is_better else 'Lower'} is better."
        if (ranks := self._ranks(measure)) is not None:
            table.footer.append(["Mean rank", "", *self._rank_entries(measure, ranks.mean(axis=0))])
        tallies = [tally(self.results, self.problems, pair, [measure]) for pair in pairs[1:]]
        if any(map(any, tallies)):
            counts = (str(each) if any(each) else "n/a" for each in tallies)
            table.footer.append(["Wins/ties/losses", "", "", *counts])
            table.note += (
                f" {MARKS[1]} marks a win of {labels[0]} over that method, and {MARKS[-1]} a loss. "
                f"{self._describe_test()}."
            )
        return table

    def _describe_test(self) -> str:
        tests = dict.fromkeys(
            "Corrected resampled t-test (Nadeau and Bengio) over all repeats"
            if cell.problem.is_redrawn
            else "With fixed folds and tags, paired t-test over each fold's mean"
            for cell in self.by_repeat
            if cell.problem.repeat
        )
        return ". ".join(f"{test} at {LEVEL}" for test in tests or ["Paired t-test over the folds"])

    def _mean(self, cell: Cell, measure: str) -> float:
        return self.results[cell].estimate(measure).mean

    def _having(self, measure: str) -> list[Contender]:
        cells = (cell for cell in self.results if not math.isnan(self._mean(cell, measure)))
        having = {cell.contender for cell in cells}
        return [contender for contender in self.contenders if contender in having]

    def _ranks(self, measure: str) -> Array | None:
        """Of shape (problems, contenders that have the measure), if there are two of each."""
        rows = []
        for problem in self.problems:
            cells = [Cell(problem, contender) for contender in self._having(measure)]
            done = [self._mean(cell, measure) for cell in cells if self.results[cell].folds]
            # To finish without this measure, as a cell stored without scores does, is no defeat.
            if done and not np.isnan(done).any():
                rows.append([self._mean(cell, measure) for cell in cells])
        return rank(np.array(rows), measure) if min(np.shape(rows)) > 1 else None

    def _rank_entries(self, measure: str, ranks: Array) -> list[Entry]:
        figures = {
            contender: Figure(mean, best=mean == ranks.min())
            for contender, mean in zip(self._having(measure), ranks, strict=True)
        }
        return [figures.get(contender, "n/a") for contender in self.contenders]

    def _test_tables(self) -> dict[str, Table]:
        tables = {"win_tie_loss": self._win_tie_loss()} if len(self.contenders) > 1 else {}
        return tables | ({"friedman": self._mean_ranks()} if self.tests else {})

    def _win_tie_loss(self) -> Table:
        first, *rivals = self.contenders
        lines = {FIVE_METRICS[name].title: [name] for name in FIVE_METRICS} | {
            "Total": list(FIVE_METRICS)
        }
        rows: list[list[Entry]] = [
            [title, *(str(tally(self.results, self.problems, (first, r), names)) for r in rivals)]
            for title, names in lines.items()
        ]
        return Table(
            f"Wins/ties/losses of {first.label}",
            ["Against", *(rival.label for rival in rivals)],
            rows,
            f"{self._describe_test()}, wherever both methods finished.",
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
            note="Rank 1 is best, and a method that did not finish ranks last. "
            f"If p is under {LEVEL}, ranks further apart than Nemenyi's critical difference "
            "differ. The test takes each data set and noise level as independent, which "
            "overstates the evidence of several levels of one set.",
        )
        for measure, test in self.tests.items():
            p_value, difference = f"{test.p_value:.2g}", Figure(test.critical_difference)
            row: list[Entry] = [
                MEASURES[measure].title,
                Figure(test.statistic),
                p_value,
                difference,
            ]
            table.rows.append(row + self._rank_entries(measure, test.ranks))
        return table

    def _plot(self, folder: Path) -> None:
        parameters = dict.fromkeys(name for each in self.contenders for name in each.parameters)
        for measure in self.main_measures:
            title = MEASURES[measure].title
            if test := self.tests.get(measure):
                labels = [contender.label for contender in self._having(measure)]
                stem = folder / f"critical_difference_{measure}"
                plot_critical_difference(stem, title, labels, test)
            for kind, amount in _AMOUNTS.items():
                if panels := self._against_noise(measure, kind):
                    stem = folder / "_".join(filter(None, ["noise", kind, measure]))
                    plot_lines(stem, panels, amount, title)
            for name in parameters if measure in _SWEPT else []:
                if panels := self._against_parameter(measure, name):
                    plot_lines(folder / f"sweep_{name}_{measure}", panels, name, title)

    def _against_noise(self, measure: str, wanted: str) -> Mapping[str, Lines]:
        points = []
        for (problem, contender), outcome in self.results.items():
            kind, amount = (
                problem.level if isinstance(problem.level, Noise) else ("", problem.level)
            )
            if kind == wanted:
                points.append((problem.name, contender.label, amount, outcome.estimate(measure)))
        return _panels(points)

    def _against_parameter(self, measure: str, name: str) -> Mapping[str, Lines]:
        points = []
        for (problem, contender), outcome in self.results.items():
            others = dict(contender.parameters)
            value = others.pop(name, None)
            line = Contender(contender.method, others).label
            points.append((problem.label, line, value, outcome.estimate(measure)))
        return _panels(points)


def _panels(points: Iterable[tuple[str, str, object, Estimate]]) -> Mapping[str, Lines]:
    """Group (panel, line, x, value) for plotting. A panel needs a line of two points."""
    panels: dict[str, dict[str, dict[float, Estimate]]] = defaultdict(lambda: defaultdict(dict))
    for panel, line, x, value in points:
        if isinstance(x, bool) or not isinstance(x, int | float):
            continue
        if math.isfinite(x) and not math.isnan(value.mean):
            panels[panel][line][x] = value
    return {title: lines for title, lines in panels.items() if max(map(len, lines.values())) > 1}
