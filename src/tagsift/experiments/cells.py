"""A cell of an experiment is one method on one problem, over the problem's folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from tagsift._arrays import Array
from tagsift.data.dataset import Dataset
from tagsift.experiments.measures import Estimate, by_fold, estimate
from tagsift.methods.registry import make_method

Status: TypeAlias = Literal["done", "timed out", "refused", "failed"]


@dataclass(eq=False)
class Problem:
    """A data set at one level of noise, with its folds. Every method meets the same one."""

    name: str
    data: Dataset
    # Each row's fold, from 0. The first `n_folds` of them are held out in turn.
    fold: Array
    n_folds: int
    seed: int
    # Candidates a row after adding false tags; None for the tags as given.
    level: int | None = None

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


@dataclass(eq=False)
class Contender:
    """A method, by its name or as ``module:Class``, with parameters."""

    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        return f"{self.method} ({settings})" if settings else self.method

    def build(self, seed: int) -> Any:
        # Cells run side by side, so each keeps to one core.
        return make_method(self.method, self.parameters, seed=seed, jobs=1)


class Cell(NamedTuple):
    problem: Problem
    contender: Contender

    @property
    def label(self) -> str:
        return f"{self.contender.label} on {self.problem.label}"


@dataclass
class Outcome:
    """How a cell ended. Only one that is done has folds."""

    status: Status
    folds: list[dict[str, float]] = field(default_factory=list)
    reason: str = ""
    warnings: list[str] = field(default_factory=list)
    time_limit: float | None = None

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
