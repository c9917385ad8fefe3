"""Spread cells over this machine's cores or over a Dask cluster, and yield each as it ends."""

import multiprocessing
import os
import warnings
from collections.abc import Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import TypeAlias

from joblib import cpu_count

from tagsift._cluster import connect
from tagsift._errors import InputError, TagsiftWarning
from tagsift.experiments.cells import Cell, Contender, Outcome, Problem
from tagsift.experiments.running.processes import RunSettings, WorkerPool

Outcomes: TypeAlias = Generator[tuple[Cell, Outcome], None, None]


def run_here(cells: list[Cell], settings: RunSettings, jobs: int | None) -> Outcomes:
    pool = WorkerPool()
    # Each thread only waits on a worker process.
    threads = ThreadPoolExecutor(cpu_count() if jobs in (None, -1) else jobs)
    # A user's random.py in the current folder must not shadow Python's in the processes that loky
    # starts. Its resource trackers take no environment but ours.
    safe_path, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH", ""), "1"
    try:
        futures = {threads.submit(pool.run, cell, settings): cell for cell in cells}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
        threads.shutdown()
        os.environ["PYTHONSAFEPATH"] = safe_path


def run_on_cluster(
    cells: list[Cell], settings: RunSettings, jobs: int | None, scheduler: str
) -> Outcomes:
    with connect(scheduler, jobs) as client:
        import distributed

        if not client.nthreads():
            warnings.warn(f"{scheduler} has no workers yet. Waiting for one.", TagsiftWarning, 2)
        # Dask frees the pool, and so its processes, when this client goes, however it goes.
        pool = client.submit(WorkerPool, pure=False)
        with warnings.catch_warnings():
            # Unlike scattered data, a task's result comes back after its worker is lost.
            warnings.filterwarnings("ignore", "Sending large graph")
            problems = {
                problem: client.submit(_hold, problem, pure=False)
                for problem in dict.fromkeys(cell.problem for cell in cells)
            }
        futures = {
            client.submit(
                _run, pool, problems[cell.problem], cell.contender, settings, pure=False
            ): cell
            for cell in cells
        }
        for future in distributed.as_completed(futures):
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = Outcome("failed", reason="Dask workers died while running it.")
            except (CancelledError, ImportError, OSError) as error:
                raise InputError(
                    f"The cluster at {scheduler} could not go on ({error}). Check that it is up "
                    "and that its workers have tagsift, then run the same command to resume."
                ) from error
            yield futures.pop(future), outcome


def _hold(problem: Problem) -> Problem:
    return problem


def _run(
    pool: WorkerPool, problem: Problem, contender: Contender, settings: RunSettings
) -> Outcome:
    from distributed import get_worker

    # A daemon may have no children, lest they outlive it. Their guards see to that.
    multiprocessing.current_process().daemon = False
    # Dask cannot stop a task under way. It only marks it, when no client wants it any more.
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return pool.run(Cell(problem, contender), settings, lambda: task.state == "cancelled")
