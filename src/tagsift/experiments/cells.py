"""A cell of an experiment is one method on one problem, over the problem's folds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from sklearn.base import BaseEstimator

from tagsift._arrays import Array
from tagsift.data.dataset import Dataset
from tagsift.data.noise import Noise
from tagsift.experiments.measures import Estimate, by_fold, estimate
from tagsift.experiments.scoring import Predictions
from tagsift.experiments.tuning import Grid, describe_choice
from tagsift.methods.registry import METHODS, make_method

Status: TypeAlias = Literal["done", "timed out", "refused", "failed"]
# The false tags to add: up to a number of candidates a row, of another kind, or none.
Level: TypeAlias = int | Noise | None


@dataclass(eq=False)
class Problem:
    """A data set at one level of noise, with its folds. Every method meets the same one."""

    name: str
    data: Dataset
    # Each row's fold, from 0, or -1 if it is always trained on. The first `n_folds` are held out.
    fold: Array
    n_folds: int
    seed: int | None
    level: Level = None
    # Which draw of the folds and the false tags this is, from 0.
    repeat: int = 0
    # With the user's own folds and no added tags, a repeat changes only the methods' seeds.
    is_redrawn: bool = True

    def __post_init__(self) -> None:
        # Workers need the rows, not the file that they came from.
        self.data = replace(self.data, source=None)

    @property
    def scored_against(self) -> str:
        return "candidates" if self.data.truth is None else "truth"

    @property
    def level_label(self) -> str:
        return "given" if self.level is None else str(self.level)

    @property
    def label(self) -> str:
        return self.name if self.level is None else f"{self.name}-{self.level_label}"

    def as_json(self) -> dict[str, object]:
        if isinstance(self.level, Noise):
            return {"data": self.name, "candidates": None, "noise": str(self.level)}
        return {"data": self.name, "candidates": self.level, "noise": None}


@dataclass(eq=False)
class Contender:
    """A method, by its name or as ``module:Class``, with fixed parameters and those to tune."""

    method: str
    parameters: Mapping[str, object] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    # What tables call it, if not its method and parameters.
    name: str = ""

    @property
    def label(self) -> str:
        settings = describe_choice(self.parameters)
        return self.name or (f"{self.method} ({settings})" if settings else self.method)

    @property
    def is_built_in(self) -> bool:
        return self.method in METHODS

    def build(self, seed: int | None) -> BaseEstimator:
        # Cells run side by side, so each keeps to one core.
        return make_method(self.method, self.parameters, seed=seed, jobs=1)


class Cell(NamedTuple):
    problem: Problem
    contender: Contender

    @property
    def label(self) -> str:
        repeat = f", repeat {self.problem.repeat + 1}" if self.problem.repeat else ""
        return f"{self.contender.label} on {self.problem.label}{repeat}"


@dataclass
class Outcome:
    """How a cell ended. Only one that is done has folds."""

    status: Status
    folds: list[dict[str, float]] = field(default_factory=list)
    reason: str = ""
    warnings: list[str] = field(default_factory=list)
    time_limit: float | None = None
    # For each fold, the tuned parameters as text.
    chosen: list[dict[str, str]] = field(default_factory=list)
    # For each fold, the name of the file that holds its test scores, or "" if none does.
    score_files: list[str] = field(default_factory=list)
    # The code that ran: versions of libraries, and checksums of the user's own modules.
    versions: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    # For each fold, until they are stored.
    predictions: list[Predictions] = field(default_factory=list)

    def estimate(self, measure: str) -> Estimate:
        return estimate(by_fold(self.folds, measure))

    def settles(self, time_limit: float | None) -> bool:
        """Whether this stored outcome makes a run under `time_limit` needless.

        A failure never does: its cause, such as a lack of memory, may have gone.
        """
        if self.status == "timed out" and time_limit and self.time_limit:
            return time_limit <= self.time_limit
        return self.status == "done"


Results: TypeAlias = Mapping[Cell, Outcome]


def join(parts: Iterable[Outcome]) -> Outcome:
    """The folds of several outcomes as one. It ends with the first that is not done."""
    whole = Outcome("done")
    for part in parts:
        whole.versions |= part.versions
        whole.sources |= part.sources
        if part.status != "done":
            return replace(part, versions=whole.versions, sources=whole.sources)
        whole.warnings = list(dict.fromkeys(whole.warnings + part.warnings))
        whole.folds += part.folds
        whole.chosen += part.chosen
        whole.score_files += part.score_files
        whole.predictions += part.predictions
    return whole


def pool_repeats(results: Results) -> Results:
    """Under each cell of the first repeat, the folds of all its repeats."""
    repeats: dict[tuple[str, Level, Contender], list[Cell]] = {}
    for cell in results:
        repeats.setdefault((cell.problem.name, cell.problem.level, cell.contender), []).append(cell)
    return {cells[0]: join(results[cell] for cell in cells) for cells in repeats.values()}
