"""Medians of several runs, and the peak of memory."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

from benchmarks.cases import parser

MOST_RUNS = 5
ENOUGH_SECONDS = 12  # after which slow work is not run again


class Timing(NamedTuple):
    seconds: float
    gigabytes: float  # the whole process at its peak


def timing_parser(description: str | None) -> argparse.ArgumentParser:
    arguments = parser(description)
    arguments.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    return arguments


def timed(
    work: Callable[[], Any], cpu: bool, *, in_child: bool = False, fewest_runs: int = 1
) -> tuple[Timing, Any]:
    """The median time of `work`, and its last result."""
    process, done, peak = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                watched = process.children() if in_child else [process]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in watched))

    def clock() -> float:
        if not cpu:
            return time.perf_counter()
        return sum(os.times()[2:4]) if in_child else time.process_time()

    threading.Thread(target=watch, daemon=True).start()
    seconds = []
    while len(seconds) < (MOST_RUNS if sum(seconds) < ENOUGH_SECONDS else fewest_runs):
        result, start = None, clock()
        result = work()
        seconds.append(clock() - start)
    done.set()
    return Timing(median(seconds), peak[0] / 1e9), result


def timed_command(arguments: list[str], cpu: bool, fewest_runs: int = 1) -> Timing:
    """Python with those arguments, each time in an empty folder."""

    def run() -> None:
        with TemporaryDirectory() as folder:
            subprocess.run(
                [sys.executable, *arguments], cwd=folder, check=True, capture_output=True
            )

    return timed(run, cpu, in_child=True, fewest_runs=fewest_runs)[0]


def alone(work: Callable, *arguments: Any) -> Any:
    """Call `work` in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
