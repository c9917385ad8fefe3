"""The steps of a cell, as a worker process takes them. Each gives an outcome, and never raises."""

import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from tagsift._errors import InputError, MissingExtraError
from tagsift.experiments.cells import Cell, Contender, Outcome
from tagsift.experiments.running.checksums import loaded_code, source_checksum, version_of
from tagsift.experiments.scoring import score_fold

# Python imports a module once, so a later edit to its file is not what runs.
_checksum_when_loaded = cache(source_checksum)


def load(contender: Contender, is_sparse: bool, search_path: list[str]) -> Outcome:
    """Import and compile the method's code, which no time limit covers."""

    def step() -> Outcome:
        sys.path += [folder for folder in search_path if folder not in sys.path]
        contender.build(seed=0)
        if contender.is_built_in:
            warm_up(contender.method, is_sparse)
        return Outcome("done")

    return _attempt(step, contender)


@cache
def warm_up(method: str, is_sparse: bool) -> None:
    """Fit a method on a toy problem, once a process, so that no real fit pays for compiling."""
    values = np.random.default_rng(0).random((40, 40))
    values *= values > (0.95 if is_sparse else 0)
    X = sparse.csr_array(values) if is_sparse else values
    # Some rows have one tag alone, so that no method can skip its solver for want of two classes.
    tags = np.tile([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]], (10, 1))
    # What goes wrong here says nothing of the user's data, and the real fit will report its own.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        Contender(method).build(seed=0).fit(X, tags).predict(X)


def run_fold(cell: Cell, number: int) -> Outcome:
    problem, contender = cell

    def step() -> Outcome:
        with warnings.catch_warnings(record=True) as caught:
            estimator, is_test = contender.build(problem.seed), problem.fold == number
            result = score_fold(
                estimator, problem.data, is_test, grid=contender.grid, seed=problem.seed
            )
        return Outcome(
            "done",
            [result.measures],
            warnings=[str(warning.message) for warning in caught],
            chosen=[{name: repr(value) for name, value in result.chosen.items()}],
            predictions=[result.predictions],
        )

    return _attempt(step, contender)


def _attempt(step: Callable[[], Outcome], contender: Contender) -> Outcome:
    try:
        outcome = step()
    except (InputError, MissingExtraError) as error:
        outcome = Outcome("refused", reason=str(error))
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        outcome = Outcome("failed", reason=f"{type(error).__name__}: {error} ({where})")
    libraries, modules = loaded_code(contender)
    outcome.versions = {name: version_of(name) for name in libraries}
    outcome.sources = {name: _checksum_when_loaded(name) for name in modules}
    return outcome
