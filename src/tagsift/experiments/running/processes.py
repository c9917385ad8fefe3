"""Cells run in worker processes, the one portable way to outlive a crash and to stop a fit."""

import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from tagsift.experiments.cells import Cell, Outcome
from tagsift.experiments.running.guard import kill_tree

_ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
} | {"LOKY_MAX_CPU_COUNT": "1"}
_WATCH_SECONDS = 0.05


class Orders(NamedTuple):
    """What holds for every cell of a run."""

    # Seconds for each fold.
    time_limit: float | None
    # Where a user's own modules may be.
    search_path: list[str]


class Answer(NamedTuple):
    outcome: Outcome
    # The identity of the code that ran, if it got as far as loading.
    code: dict[str, Any] | None


class WorkerPool:
    """Keeps worker processes between cells, since one takes seconds to start. Thread-safe."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._closed = False
        weakref.finalize(self, _close_all, self._idle)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # Processes stay where they are: each Dask worker gets an empty pool of its own.
        return WorkerPool, ()

    def run(self, cell: Cell, orders: Orders, abandoned: Callable[[], bool] = bool) -> Answer:
        """Run a cell in an idle worker or a new one, and cut it short once it is `abandoned`."""
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker()
        answer = worker.run(cell, orders, lambda: self._closed or abandoned())
        if worker.is_sound:
            self._idle.append(worker)
        else:
            worker.close()
        if self._closed:
            _close_all(self._idle)
        return answer

    def close(self) -> None:
        """End the idle workers now, and the busy ones within a moment."""
        self._closed = True
        _close_all(self._idle)


class _Worker:
    def __init__(self) -> None:
        self._process = _start("worker", stdout=subprocess.PIPE)
        self._handle = psutil.Process(self._process.pid)
        self._guard = _start("guard", str(self._process.pid), stderr=subprocess.DEVNULL)
        self._deadline = float("inf")
        self._code: dict[str, Any] | None = None
        self._timed_out = False
        self.is_sound = True

    def run(self, cell: Cell, orders: Orders, abandoned: Callable[[], bool]) -> Answer:
        finished = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(finished, abandoned), daemon=True)
        self._deadline, self._code = float("inf"), None
        watcher.start()
        try:
            outcome = self._converse(cell, orders)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.is_sound = False
            outcome = self._explain_death(orders)
        finally:
            finished.set()
            watcher.join()
        outcome.time_limit = orders.time_limit
        return Answer(outcome, self._code)

    def close(self) -> None:
        kill_tree(self._handle)
        self._guard.kill()
        for process in (self._process, self._guard):
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()
            process.wait()

    def _converse(self, cell: Cell, orders: Orders) -> Outcome:
        pickle.dump((orders.search_path, cell), self._process.stdin, pickle.HIGHEST_PROTOCOL)
        self._process.stdin.flush()
        outcome = Outcome("done")
        while len(outcome.folds) < cell.problem.n_folds:
            kind, content = pickle.load(self._process.stdout)
            if kind == "code":
                self._code = content
            elif kind == "fold":
                scores, warnings = content
                outcome.folds.append(scores)
                outcome.warnings = list(dict.fromkeys(outcome.warnings + warnings))
            else:
                return Outcome(kind, reason=content)
            # The clock starts after the imports, and again with each fold.
            self._deadline = time.monotonic() + (orders.time_limit or float("inf"))
        return outcome

    def _watch(self, finished: threading.Event, abandoned: Callable[[], bool]) -> None:
        while not finished.wait(_WATCH_SECONDS):
            self._timed_out = time.monotonic() > self._deadline
            if self._timed_out or abandoned():
                self.is_sound = False
                kill_tree(self._handle)
                return

    def _explain_death(self, orders: Orders) -> Outcome:
        if self._timed_out:
            return Outcome("timed out", reason=f"A fold took more than {orders.time_limit:g} s.")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        reason = f"Its process ended with status {self._process.returncode}"
        return Outcome("failed", reason=f"{reason}: it crashed, or ran out of memory.")


def _start(module: str, *arguments: str, **pipes: Any) -> Any:
    # -P keeps a user's random.py or numpy.py in the current folder from shadowing the real one.
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]
    environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **pipes)


def _close_all(workers: list[_Worker]) -> None:
    with suppress(IndexError):
        while True:
            workers.pop().close()
