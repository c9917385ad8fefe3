"""Run many cells safely: store each as it ends, and reuse those whose inputs are unchanged."""

import math
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from sklearn.utils.validation import has_fit_parameter

from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.experiments.cells import Cell, Outcome
from tagsift.experiments.measures import METRICS
from tagsift.experiments.running.checksums import data_checksum, source_checksum, version_of
from tagsift.experiments.running.dispatch import Outcomes, run_here, run_on_cluster
from tagsift.experiments.running.processes import RunSettings
from tagsift.experiments.running.store import CellStore, Inputs
from tagsift.migrations.cells import versions_that_matter


@dataclass(frozen=True)
class Runner:
    """Where cells are stored, and how they are run."""

    folder: Path
    # Seconds for each fold. The first fold to pass it ends its cell.
    time_limit: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    log: Callable[[str], None] = lambda line: None

    def __post_init__(self) -> None:
        if self.time_limit is not None and not 0 < self.time_limit < math.inf:
            raise InputError(f"--time-limit {self.time_limit:g}: give a number of seconds above 0.")
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs {self.jobs}: give a number of cores from 1, or -1 for all.")

    def run(self, cells: Iterable[Cell]) -> dict[Cell, Outcome]:
        """The outcome of each cell, in the order given."""
        store, inputs = CellStore(self.folder), _inputs(list(cells))
        checksum_now = cache(source_checksum)

        def is_current(cell: Cell, outcome: Outcome) -> bool:
            ran_with = versions_that_matter(cell.contender.method, outcome.versions)
            versions = {name: version_of(name) for name in ran_with}
            sources = {name: checksum_now(name) for name in outcome.sources}
            return (versions, sources) == (ran_with, outcome.sources)

        results: dict[Cell, Outcome] = {}
        for cell in inputs:
            for outcome in store.find(inputs[cell], cell.contender.parameters):
                if outcome.settles(self.time_limit) and is_current(cell, outcome):
                    results.setdefault(cell, outcome)
        waiting = [cell for cell in inputs if cell not in results]
        self.log(f"Results: {len(results)} stored, {len(waiting)} to run.")
        _warn_of_missing_measures(results.values())
        if waiting:
            self.folder.mkdir(parents=True, exist_ok=True)
            with closing(self._outcomes(waiting)) as outcomes:
                for cell, outcome in track(outcomes, "Running the methods", len(waiting)):
                    if not is_current(cell, outcome):
                        _warn_of_other_code(cell)
                    results[cell] = store.put(inputs[cell], outcome, _about(cell))
                    self.log(f"[{len(results)}/{len(inputs)}] {cell.label}: {_describe(outcome)}")
        return {cell: results[cell] for cell in inputs}

    def _outcomes(self, cells: list[Cell]) -> Outcomes:
        settings = RunSettings(
            self.time_limit, [str(Path(folder).resolve()) for folder in sys.path]
        )
        if self.scheduler is None:
            return run_here(cells, settings, self.jobs)
        return run_on_cluster(cells, settings, self.jobs, self.scheduler)


def _inputs(cells: list[Cell]) -> dict[Cell, Inputs]:
    """What each cell's result rests on, apart from code."""
    checksums = {problem: data_checksum(problem) for problem in {cell.problem for cell in cells}}
    inputs: dict[Cell, Inputs] = {}
    for cell in cells:
        problem, contender = cell
        estimator = contender.build(problem.seed)
        # A default that is an object may print its address. It counts as code.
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
        }
        if has_fit_parameter(estimator, "label_names"):
            inputs[cell]["label_names"] = problem.data.label_names
        if contender.grid:
            inputs[cell]["grid"] = {name: repr(values) for name, values in contender.grid.items()}
    return inputs


def _warn_of_missing_measures(reused: Iterable[Outcome]) -> None:
    lacking = [METRICS.keys() - outcome.folds[0].keys() for outcome in reused if outcome.folds]
    if any(lacking):
        message = (
            f"{sum(map(bool, lacking))} results were stored without their scores, so they lack "
            f"{', '.join(sorted(set().union(*lacking)))}. To compute them, choose another --out."
        )
        warnings.warn(message, TagsiftWarning, stacklevel=3)


def _warn_of_other_code(cell: Cell) -> None:
    message = (
        f"{cell.contender.method} ran with other code than is here: a file was edited, or a "
        "worker has other versions. Its results are reused only with the code that ran."
    )
    warnings.warn(message, TagsiftWarning, stacklevel=3)


def _about(cell: Cell) -> dict[str, object]:
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    return {**cell.problem.as_json(), "finished": finished}


def _describe(outcome: Outcome) -> str:
    if outcome.status != "done":
        return f"{outcome.status}. {outcome.reason}"
    precision, seconds = (outcome.estimate(name).mean for name in ("average_precision", "seconds"))
    return f"average precision {precision:.3f}, {seconds:.2f} s a fold"
