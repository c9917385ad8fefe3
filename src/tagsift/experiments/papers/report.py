"""A paper's tables, with the published figures beside the measured ones."""

from pathlib import Path
from statistics import fmean

from tagsift.experiments.cells import Cell, Results
from tagsift.experiments.measures import FIVE_METRICS, MEASURES, Estimate
from tagsift.experiments.papers.comparability import (
    INCOMPARABLE_METHODS,
    OF_METHODS,
    why_not_comparable,
)
from tagsift.experiments.papers.published import Row, particle_sets, particle_wins
from tagsift.experiments.papers.reproduction import PAPERS_THRESHOLD, SWEPT_METHOD, Reproduction
from tagsift.experiments.protocol import tags_per_row
from tagsift.experiments.reporting import outputs
from tagsift.experiments.reporting.plots import plot_lines
from tagsift.experiments.reporting.tables import (
    Entry,
    Figure,
    Table,
    bullets,
    escape_markdown,
    with_best,
    write_text,
)
from tagsift.experiments.significance import LEVEL, tally

_MARK = "†"


class ReproductionReport:
    def __init__(self, plan: Reproduction, results: Results, time_limit: float | None) -> None:
        self.plan, self.paper, self.results, self.time_limit = plan, plan.paper, results, time_limit
        self.objections = {
            row: objection
            for row in plan.problems
            if (objection := why_not_comparable(plan.paper, row, plan.found[row.data].data))
        }

    def write(self, folder: Path) -> None:
        tables, plots = folder / outputs.TABLES, folder / outputs.PLOTS
        plots.mkdir()
        outputs.write_raw_results(self.results, folder)
        for measure, number in self.paper.tables.items():
            self._full_table(measure).write(tables, f"table{number}_{measure}")
        for name, table in self._other_tables().items():
            table.write(tables, name)
        if panels := self._sweep_panels():
            plot_lines(plots / "figure2_threshold", panels, "Threshold", "Average precision")
        write_text(folder / outputs.SUMMARY, self.summary())

    def summary(self) -> str:
        """Everything on one Markdown page, without the deviations."""
        files = ", ".join(path.name for path in self.plan.input_paths)
        others = self._other_tables()
        first = [others.pop("table2_data_sets")] if "table2_data_sets" in others else []
        tables = [*first, *map(self._compact_table, self.paper.tables), *others.values()]
        parts = [
            f"## {self.paper.citation}",
            f"{outputs.describe_run(self.results, self.time_limit)} Methods run at their "
            f"defaults, unless said below, on folds and false tags drawn anew. "
            f"Files: {escape_markdown(files)}.",
            *(table.markdown() for table in tables),
            bullets(f"Rows that are not comparable ({_MARK})", self._objection_lines()),
            bullets("How the methods may differ from the paper's", self._method_lines()),
            outputs.unfinished_cells(self.results),
            bullets("Data sets that did not run", _grouped(self.plan.missing)),
        ]
        return "\n\n".join(filter(None, parts))

    def as_json(self) -> dict[str, object]:
        cells = {cell: outputs.cell_as_json(cell, each) for cell, each in self.results.items()}
        for row, problem in self.plan.problems.items():
            for method, contender in self.plan.contenders.items():
                published = {
                    measure: self._published(row, method, measure)._asdict()
                    for measure in self.paper.tables
                }
                extra = {"published": published, "not_comparable": self._why_not(row, method)}
                cells[Cell(problem, contender)] |= extra
        return {"cells": list(cells.values()), "missing": self.plan.missing}

    def _measured(self, row: Row, method: str, measure: str) -> Estimate | str:
        cell = Cell(self.plan.problems[row], self.plan.contenders[method])
        return outputs.figure_or_status(self.results[cell], measure)

    def _published(self, row: Row, method: str, measure: str) -> Estimate:
        return self.paper.figures[measure, row, self.plan.contenders[method].method]

    def _row_name(self, row: Row) -> list[Entry]:
        return [
            f"{row.data} {_MARK}" if row in self.objections else row.data,
            f"{row.candidates:g}",
        ]

    def _title(self, measure: str) -> str:
        better = "higher" if MEASURES[measure].higher_is_better else "lower"
        title = MEASURES[measure].title.lower()
        return f"Table {self.paper.tables[measure]}: {title} ({better} is better)"

    def _full_table(self, measure: str) -> Table:
        methods = list(self.plan.contenders)
        note = "Mean ± standard deviation over five folds. The best of each line is in bold."
        if self.objections:
            note += f" {_MARK} Not comparable. {' '.join(self._objection_lines())}"
        note += "".join(f" {m}: {OF_METHODS[m]}" for m in methods if m in INCOMPARABLE_METHODS)
        table = Table(self._title(measure), ["Data", "Candidates", "Source", *methods], note=note)
        for row in self.plan.problems:
            sources: dict[str, list[Estimate | str]] = {
                "measured": [self._measured(row, method, measure) for method in methods],
                "published": [self._published(row, method, measure) for method in methods],
            }
            for source, values in sources.items():
                table.rows.append([*self._row_name(row), source, *with_best(values, measure)])
        return table

    def _compact_table(self, measure: str) -> Table:
        def both(row: Row, method: str) -> str:
            published = self._published(row, method, measure)
            return f"{_short(self._measured(row, method, measure))} ({_short(published)})"

        methods = list(self.plan.contenders)
        return Table(
            f"{self._title(measure)}, measured (published)",
            ["Data", "Candidates", *methods],
            [[*self._row_name(r), *(both(r, m) for m in methods)] for r in self.plan.problems],
        )

    def _other_tables(self) -> dict[str, Table]:
        tables = {"differences": self._differences()}
        if self.paper.name == "particle":
            tables = {
                "table2_data_sets": self._data_sets(),
                "table5_win_tie_loss": self._win_tie_loss(),
                "figure2_threshold": self._sweep(),
                **tables,
            }
        return {name: table for name, table in tables.items() if table.rows}

    def _data_sets(self) -> Table:
        header = ["Data", "Rows", "Features", "Labels", "Candidates a row", "True tags a row"]
        table = Table("Table 2: the data sets, measured (published)", header)
        for name in dict.fromkeys(row.data for row in self.plan.problems):
            levels = [
                problem.data for row, problem in self.plan.problems.items() if row.data == name
            ]
            data = levels[0]
            measured = [
                *data.X.shape,
                len(data.label_names),
                " ".join(f"{round(tags_per_row(level.candidates), 2):g}" for level in levels),
                f"{tags_per_row(data.truth):.2f}",
            ]
            pairs = zip(measured, particle_sets()[name].values(), strict=True)
            shown = (f"{here} ({published})" for here, published in pairs)
            table.rows.append([name, *shown])
        return table

    def _win_tie_loss(self) -> Table:
        contenders, problems = self.plan.contenders, list(self.plan.problems.values())
        published = particle_wins()
        rivals = [name for name in next(iter(published.values())) if name in contenders]
        table = Table(
            "Table 5: wins/ties/losses against each rival, measured (published)",
            ["Variant", "Metric", *rivals],
            note=f"Paired t-test at {LEVEL}. The measured counts are over the {len(problems)} rows "
            "above, where both methods finished. The published ones are over "
            f"{len(self.paper.rows)} rows.",
        )
        for (variant, measure), printed in published.items():
            if variant not in contenders or not rivals:
                continue
            measures = list(FIVE_METRICS) if measure == "total" else [measure]
            row: list[Entry] = [
                variant,
                "Total" if measure == "total" else FIVE_METRICS[measure].title,
            ]
            for rival in rivals:
                pair = contenders[variant], contenders[rival]
                row.append(f"{tally(self.results, problems, pair, measures)} ({printed[rival]})")
            table.rows.append(row)
        return table

    def _sweep_figures(self, row: Row) -> dict[float, Estimate | str]:
        return {
            threshold: outputs.figure_or_status(self.results[cell], "average_precision")
            for threshold, cell in self.plan.sweep[row].items()
        }

    def _published_in_sweep(self, row: Row) -> Estimate:
        return self.paper.figures["average_precision", row, SWEPT_METHOD]

    def _sweep(self) -> Table:
        thresholds = [f"{at:g}" for at in next(iter(self.plan.sweep.values()), [])]
        table = Table(
            f"Figure 2: measured average precision of {SWEPT_METHOD} by threshold",
            ["Data", "Candidates", *thresholds, f"Published at {PAPERS_THRESHOLD}"],
            note="The published value is from the paper's Table 4. Its curves were not digitised.",
        )
        for row in self.plan.sweep:
            values = [*self._sweep_figures(row).values(), self._published_in_sweep(row)]
            means = (value if isinstance(value, str) else Figure(value.mean) for value in values)
            table.rows.append([*self._row_name(row), *means])
        return table

    def _sweep_panels(self) -> dict[str, dict[str, dict[float, Estimate]]]:
        panels = {}
        for row in self.plan.sweep:
            figures = self._sweep_figures(row).items()
            if points := {at: value for at, value in figures if isinstance(value, Estimate)}:
                caveat = " (not comparable)" if row in self.objections else ""
                published = {PAPERS_THRESHOLD: self._published_in_sweep(row)}
                title = self.plan.problems[row].label + caveat
                panels[title] = {"measured": points, "published (Table 4)": published}
        return panels

    def _differences(self) -> Table:
        table = Table(
            "Where measured and published differ: average precision, measured minus published",
            ["Method", "Comparable", "Rows", "Within deviations", "Mean gap", "Largest gap", "At"],
            note="Over the rows that finished. A row is within deviations if its gap is at most "
            "the sum of the measured and the published standard deviation.",
        )
        for comparable in (True, False):
            for method in self.plan.contenders:
                rows = [
                    row
                    for row in self.plan.problems
                    if comparable == (self._why_not(row, method) is None)
                ]
                if gaps := self._gaps(rows, method, "average_precision"):
                    table.rows.append([method, "yes" if comparable else "no", *gaps])
        return table

    def _gaps(self, rows: list[Row], method: str, measure: str) -> list[Entry]:
        gaps, within = {}, 0
        for row in rows:
            here = self._measured(row, method, measure)
            there = self._published(row, method, measure)
            if isinstance(here, Estimate):
                gaps[self.plan.problems[row].label] = here.mean - there.mean
                within += abs(here.mean - there.mean) <= here.std + there.std
        if not gaps:
            return []
        at = max(gaps, key=lambda label: abs(gaps[label]))
        return [str(len(gaps)), str(within), Figure(fmean(gaps.values())), Figure(gaps[at]), at]

    def _why_not(self, row: Row, method: str) -> str | None:
        of_method = OF_METHODS[method] if method in INCOMPARABLE_METHODS else None
        return self.objections.get(row, of_method)

    def _objection_lines(self) -> list[str]:
        return _grouped({row.data: objection for row, objection in self.objections.items()})

    def _method_lines(self) -> list[str]:
        return _grouped(
            {name: OF_METHODS[name] for name in self.plan.contenders if name in OF_METHODS}
        )


def _short(value: Estimate | str) -> str:
    return value if isinstance(value, str) else f"{value.mean:.3f}".removeprefix("0")


def _grouped(remarks: dict[str, str]) -> list[str]:
    """One line a remark, after the names that it is about."""
    names: dict[str, list[str]] = {}
    for name, remark in remarks.items():
        names.setdefault(remark, []).append(name)
    return [f"{', '.join(about)}: {remark}" for remark, about in names.items()]
