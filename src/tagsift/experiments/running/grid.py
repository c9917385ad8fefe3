"""Run many cells safely: store each as it ends, and reuse those whose inputs are unchanged."""

import math
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.experiments.cells import Cell, Outcome
from tagsift.experiments.running.checksums import CodeReader, data_checksum
from tagsift.experiments.running.dispatch import Answers, run_here, run_on_cluster
from tagsift.experiments.running.processes import Orders
from tagsift.experiments.running.store import CellStore


@dataclass(frozen=True)
class Runner:
    """Where cells are stored, and how they are run."""

    folder: Path
    # Seconds for each fold. The first fold to pass it ends its cell.
    time_limit: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    tell: Callable[[str], None] = lambda line: None

    def __post_init__(self) -> None:
        if self.time_limit is not None and not 0 < self.time_limit < math.inf:
            raise InputError(f"--time-limit {self.time_limit:g}: give a number of seconds above 0.")
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs {self.jobs}: give a number of cores from 1, or -1 for all.")

    def run(self, cells: Iterable[Cell]) -> dict[Cell, Outcome]:
        """The outcome of each cell, in the order given."""
        store, inputs = CellStore(self.folder), _inputs(list(cells))
        stored = {cell: store.get(inputs[cell]) for cell in inputs}
        results = {
            cell: outcome
            for cell, outcome in stored.items()
            if outcome and outcome.settles(self.time_limit)
        }
        waiting = [cell for cell in inputs if cell not in results]
        self.tell(f"{len(inputs)} cells: {len(results)} stored, {len(waiting)} to run.")
        if waiting:
            self.folder.mkdir(parents=True, exist_ok=True)
            with closing(self._answers(waiting)) as answers:
                for cell, (outcome, code) in track(answers, "Running cells", len(waiting)):
                    store.put(_as_run(cell, inputs[cell], code), outcome, _about(cell))
                    results[cell] = outcome
                    self.tell(f"[{len(results)}/{len(inputs)}] {cell.label}: {_news(outcome)}")
        return {cell: results[cell] for cell in inputs}

    def _answers(self, cells: list[Cell]) -> Answers:
        orders = Orders(self.time_limit, [str(Path(folder).resolve()) for folder in sys.path])
        if self.scheduler is None:
            return run_here(cells, orders, self.jobs)
        return run_on_cluster(cells, orders, self.jobs, self.scheduler)


def _inputs(cells: list[Cell]) -> dict[Cell, dict[str, Any]]:
    """Everything that each cell's result rests on."""
    checksums = {problem: data_checksum(problem) for problem in {cell.problem for cell in cells}}
    code, inputs = CodeReader(), {}
    for cell in cells:
        problem, contender = cell
        estimator = contender.build(problem.seed)
        # A default that is an object may print its address. The source checksum covers it.
        plain = {
            name: value
            for name, value in estimator.get_params().items()
            if isinstance(value, str | int | float | None)
        }
        parameters = {**plain, **contender.parameters}
        inputs[cell] = {
            "method": contender.method,
            "parameters": {name: repr(value) for name, value in sorted(parameters.items())},
            "seed": problem.seed,
            "folds": problem.n_folds,
            "data_checksum": checksums[problem],
            **code.identify(cell, estimator),
        }
    return inputs


def _as_run(cell: Cell, inputs: dict[str, Any], code: dict[str, Any] | None) -> dict[str, Any]:
    """A result is filed under the code that made it, even if that is not what was expected."""
    actual = inputs | (code or {})
    if actual != inputs:
        message = (
            f"{cell.contender.method} ran with other code than this run began with: a file was "
            "edited, or a worker has other versions. Its cells are stored under the code that ran."
        )
        warnings.warn(message, TagsiftWarning, stacklevel=2)
    return actual


def _about(cell: Cell) -> dict[str, Any]:
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    return {"data": cell.problem.name, "candidates": cell.problem.level, "finished": finished}


def _news(outcome: Outcome) -> str:
    if outcome.status != "done":
        return f"{outcome.status}. {outcome.reason}"
    precision, seconds = (outcome.estimate(name).mean for name in ("average_precision", "seconds"))
    return f"average precision {precision:.3f}, {seconds:.2f} s a fold"
