"""The cells of a paper's experiments, on the data sets that a user has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagsift._errors import InputError
from tagsift.experiments.cells import Cell, Contender, Problem
from tagsift.experiments.papers.public_sets import SETS, Found, find_sets
from tagsift.experiments.papers.published import Paper, Row, read_paper
from tagsift.experiments.protocol import Resampling, draw_problems

FOLDS = 5
# PARTICLE's Figure 2 sweeps the threshold of this variant. Its tables use 0.9, the default.
SWEPT_METHOD, PAPERS_THRESHOLD = "particle-vls", 0.9
_THRESHOLDS = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5)
# The paper gives CLR, LIFT and PARTICLE one base learner. This is the default of the last two.
_LEARNER_OF_PARTICLE = {"C": 1.0, "scale": "range"}
# With many candidates a row its objective wanders, and would use all 100 rounds for nothing.
_RULE_OF_MILI = {"rule": "paper", "max_iter": 10}


@dataclass
class Reproduction:
    paper: Paper
    found: dict[str, Found]
    # For each set, or row of a set, that cannot run: why, and what to do.
    missing: dict[str, str]
    problems: dict[Row, Problem]
    # By label. Two may be readings of one published method.
    contenders: dict[str, Contender]
    # Figure 2's cells, by row and threshold.
    sweep: dict[Row, dict[float, Cell]]

    @property
    def cells(self) -> list[Cell]:
        grid = [Cell(p, c) for p in self.problems.values() for c in self.contenders.values()]
        swept = [cell for cells in self.sweep.values() for cell in cells.values()]
        return list(dict.fromkeys(grid + swept))

    @property
    def input_paths(self) -> list[Path]:
        return [path for found in self.found.values() for path in found.paths]


def plan_reproduction(
    name: str, folder: Path, sets: Sequence[str] = (), methods: Sequence[str] = (), seed: int = 0
) -> Reproduction:
    """Find the paper's data under `folder`. Without `sets` or `methods`, all of them run."""
    paper = read_paper(name)
    chosen = _chosen(methods, paper.methods, "--methods")
    contenders = {each.label: each for method in chosen for each in _contenders(method)}
    found, missing = find_sets(folder, _chosen(sets, paper.sets, "--sets"))
    problems = {}
    for row in paper.rows:
        if row.data in found:
            try:
                problems[row] = _problem(row, found[row.data], seed)
            except InputError as error:
                missing[f"{row.data} at {row.candidates:g} candidates"] = str(error)
    if not problems:
        lines = "".join(f"\n  {data}: {advice}" for data, advice in missing.items())
        raise InputError(f"{folder} holds none of these data sets of the paper:{lines}")
    has_sweep = name == "particle" and SWEPT_METHOD in contenders
    sweep = _sweep(problems, contenders[SWEPT_METHOD]) if has_sweep else {}
    return Reproduction(paper, found, missing, problems, contenders, sweep)


def _contenders(method: str) -> list[Contender]:
    if method == "clr":
        return [Contender(method, _LEARNER_OF_PARTICLE, name=method)]
    if method == "mili":
        return [Contender(method), Contender(method, _RULE_OF_MILI, name="mili (rule=paper)")]
    return [Contender(method)]


def _problem(row: Row, found: Found, seed: int) -> Problem:
    level = None if SETS[row.data].is_real else int(row.candidates)
    return draw_problems(row.data, found.data, level, Resampling(FOLDS, seed=seed))[0]


def _sweep(problems: dict[Row, Problem], default: Contender) -> dict[Row, dict[float, Cell]]:
    """Each data set at its lowest level of noise, under each threshold."""
    contenders = {at: Contender(default.method, {"threshold": at}) for at in _THRESHOLDS}
    contenders[PAPERS_THRESHOLD] = default
    lowest: dict[str, Row] = {}
    for row in problems:
        lowest.setdefault(row.data, row)
    return {
        row: {at: Cell(problems[row], contender) for at, contender in contenders.items()}
        for row in lowest.values()
    }


def _chosen(wanted: Sequence[str], offered: list[str], option: str) -> list[str]:
    def plain(name: str) -> str:
        return name.lower().replace("-", "_")

    for name in wanted:
        if plain(name) not in map(plain, offered):
            raise InputError(f"{option} {name}: this paper has only {', '.join(offered)}.")
    return [name for name in offered if not wanted or plain(name) in map(plain, wanted)]
