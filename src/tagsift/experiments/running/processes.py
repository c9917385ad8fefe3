"""Cells run in worker processes, the one portable way to outlive a crash and to stop a fit.

loky starts the processes, and kills each with its children. It cannot stop one task of a shared
executor, so each cell under way has an executor to itself.
"""

import math
import os
import re
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import NamedTuple

from loky import BrokenProcessPool, ProcessPoolExecutor
from scipy import sparse

from tagsift.experiments.cells import Cell, Outcome, join
from tagsift.experiments.running import worker
from tagsift.experiments.running.guard import set_up_worker

_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
_ENVIRONMENT = {
    **{f"{pool}_THREADS": "1" for pool in _THREAD_POOLS},
    "LOKY_MAX_CPU_COUNT": "1",
    "PYTHONUNBUFFERED": "1",
}


class RunSettings(NamedTuple):
    """What holds for every cell of a run."""

    # Seconds for each fold.
    time_limit: float | None
    # Where a user's own modules may be.
    search_path: list[str]


class WorkerPool:
    """Keeps idle executors, since a process takes seconds to start. Thread-safe."""

    def __init__(self) -> None:
        self._idle: list[ProcessPoolExecutor] = []
        self._closed = False
        weakref.finalize(self, _end_all, self._idle)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # Processes stay where they are: each Dask worker gets an empty pool of its own.
        return WorkerPool, ()

    def run(
        self, cell: Cell, settings: RunSettings, abandoned: Callable[[], bool] = bool
    ) -> Outcome:
        """Run a cell in an idle worker or a new one, and cut it short once it is `abandoned`."""
        try:
            executor = self._idle.pop()
        except IndexError:
            executor = ProcessPoolExecutor(
                1, initializer=set_up_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
            )
        outcome = join(_steps(executor, cell, settings, lambda: self._closed or abandoned()))
        outcome.time_limit = settings.time_limit
        if outcome.status in ("done", "refused"):
            self._idle.append(executor)
        else:
            executor.shutdown(kill_workers=True)
        if self._closed:
            _end_all(self._idle)
        return outcome

    def close(self) -> None:
        """End the idle workers now, and the busy ones within a moment."""
        self._closed = True
        _end_all(self._idle)


def _steps(
    executor: ProcessPoolExecutor, cell: Cell, settings: RunSettings, abandoned: Callable[[], bool]
) -> Iterator[Outcome]:
    loading = (cell.contender, sparse.issparse(cell.problem.data.X), settings.search_path)
    try:
        yield _await(executor.submit(worker.load, *loading), None, abandoned)
        for number in range(cell.problem.n_folds):
            # After a task, loky may collect garbage or replace the process. That is not timed.
            yield _await(executor.submit(worker.load, *loading), None, abandoned)
            fold = executor.submit(worker.run_fold, cell, number)
            yield _await(fold, settings.time_limit, abandoned)
    except BrokenProcessPool as error:
        code = re.search(r"exit codes of the workers are \{(.+)\}", str(error))
        how = f" with {code[1]}" if code else ""
        yield Outcome("failed", reason=f"Its process ended{how}: it crashed, or ran out of memory.")


def _await(step: Future[Outcome], limit: float | None, abandoned: Callable[[], bool]) -> Outcome:
    deadline = time.monotonic() + (limit or math.inf)
    while not wait([step], timeout=0.05).done:
        if time.monotonic() > deadline:
            return Outcome("timed out", reason=f"A fold took more than {limit:g} s.")
        if abandoned():
            return Outcome("failed", reason="The run was stopped.")
    return step.result()


def _end_all(executors: list[ProcessPoolExecutor]) -> None:
    with suppress(IndexError):
        while True:
            executors.pop().shutdown(kill_workers=True)
