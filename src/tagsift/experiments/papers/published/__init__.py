"""The figures that the two papers print. None of them was measured by tagsift.

In ``*_results.csv`` an entry is a mean and a standard deviation over five folds.
"""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tagsift.experiments.measures import Estimate


class Row(NamedTuple):
    """A row of a paper's tables: a data set at a mean number of candidates."""

    data: str
    candidates: float


@dataclass(frozen=True)
class Paper:
    name: str
    citation: str
    methods: list[str]
    rows: list[Row]
    # The number of the table that gives each measure.
    tables: Mapping[str, str]
    # By measure, row and method.
    figures: Mapping[tuple[str, Row, str], Estimate]

    @property
    def sets(self) -> list[str]:
        return list(dict.fromkeys(row.data for row in self.rows))


_CITATIONS = {
    "particle": "Fang and Zhang, Partial Multi-Label Learning via Credible Label Elicitation, "
    "AAAI 2019",
    "mili": "Gong, Yuan and Bao, Understanding Partial Multi-label Learning via Mutual "
    "Information, NeurIPS 2021",
}


@cache
def read_paper(name: str) -> Paper:
    """The results tables of ``"particle"`` or ``"mili"``."""
    lines = _read(f"{name}_results")
    methods = list(lines[0])[4:]
    figures = {
        (line["measure"], Row(line["data"], float(line["candidates"])), method): Estimate(
            *map(float, line[method].split())
        )
        for line in lines
        for method in methods
    }
    rows = list(dict.fromkeys(row for _, row, _ in figures))
    tables = {line["measure"]: line["table"] for line in lines}
    return Paper(name, _CITATIONS[name], methods, rows, tables, figures)


def particle_sets() -> dict[str, dict[str, str]]:
    """PARTICLE's Table 2: each data set's sizes."""
    return {line.pop("data"): line for line in _read("particle_sets")}


def particle_wins() -> dict[tuple[str, str], dict[str, str]]:
    """PARTICLE's Table 5: by variant and measure, the wins/ties/losses against each rival."""
    return {(line.pop("method"), line.pop("measure")): line for line in _read("particle_wins")}


def _read(name: str) -> list[dict[str, str]]:
    text = files(__name__).joinpath(f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
