"""Speed and memory, as ratios to a peer in the same run. Each timing has a process of its own."""

import multiprocessing
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.cases import CASES, Case, load_case, parser
from benchmarks.noise import noisy_case
from benchmarks.peers import cleanlab_pipeline
from benchmarks.plain_particle import plain_particle
from benchmarks.scoring import fit_sift, print_table, sift
from tagsift import MILI, Particle
from tagsift.metrics import average_precision

PARTS = ["suite", "particle", "large", "rows", "help"]
SCORERS = {
    "Sift": lambda *arrays: sift(*arrays).scores,
    "cleanlab": lambda *arrays: cleanlab_pipeline(*arrays).scores,
    "plain": plain_particle,
    "PARTICLE": lambda X, y, X_test: Particle(n_jobs=-1).fit(X, y).decision_function(X_test),
    "MILI": lambda X, y, X_test: (
        MILI(random_state=0, n_jobs=-1).fit(X, y).decision_function(X_test)
    ),
}


class Timing(NamedTuple):
    seconds: float
    gigabytes: float  # the whole process at its peak
    precision: float = np.nan


def timed(work: Callable[[], object]) -> tuple[Timing, object]:
    process, done, peak = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.02):
            peak[0] = max(peak[0], process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    done.set()
    return Timing(seconds, peak[0] / 1e9), result


def time_cases(method: str, cases: list[Case]) -> list[Timing]:
    """Fit on each case's first training fold, and score its test fold."""
    score = SCORERS[method]
    # Imports and compilation are not the method's cost.
    score(cases[0].X[:100], cases[0].candidates[:100, :4], cases[0].X[:2])
    timings = []
    for case in cases:
        train, test = next(case.splits())
        arrays = case.X[train], case.candidates[train], case.X[test]
        # The peers' many small fits are slower with a pool of BLAS threads than without.
        with threadpool_limits(1 if method in ("cleanlab", "plain") else None):
            timing, scores = timed(lambda arrays=arrays: score(*arrays))
        timings.append(timing._replace(precision=average_precision(case.truth[test], scores)))
    return timings


def time_rows(n_rows: int) -> tuple[Timing, float]:
    """Sift on made-up rows, and the time of the matrix products that its fit cannot avoid."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 128), dtype=np.float32)
    candidates = np.empty((n_rows, 100), np.int8)
    centres = rng.normal(size=(100, 128)) / 3
    for start in range(0, n_rows, 10_000):
        rows = slice(start, start + 10_000)
        truth = rng.random((10_000, 100)) < 0.03
        X[rows] += truth @ centres
        candidates[rows] = truth | (rng.random(truth.shape) < 0.03)
    timing, _ = timed(lambda: fit_sift(X, candidates))

    points, square = X[:4000], np.ones((1000, 1000), np.float32)
    start = time.perf_counter()
    for _ in range(5):
        for _pass in range(2):
            features = points @ square[:128] @ square
            features.T @ features[:, :100]
            features @ square[:, :100]
        features.T @ features
    return timing, (time.perf_counter() - start) * n_rows / 20_000


def alone(work: Callable, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def race(method: str, peer: str, cases: dict[str, Case]) -> dict[str, dict[str, str | float]]:
    ours, theirs = (alone(time_cases, name, list(cases.values())) for name in (method, peer))
    return {
        f"{method}, {name}": {
            "Beside": peer,
            "Speed": other.seconds / own.seconds,
            "Seconds": own.seconds,
            "Peak GB": own.gigabytes,
            "AP": f"{own.precision:.3f}",
            "Peer's AP": f"{other.precision:.3f}",
        }
        for name, own, other in zip(cases, ours, theirs, strict=True)
    }


def start_up(*command: str) -> float:
    def once() -> float:
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0].seconds

    return min(once() for _ in range(5))


def measure(part: str, data: Path) -> dict[str, dict[str, str | float]]:
    def cases(*names: str) -> dict[str, Case]:
        return {name: load_case(data, name) for name in names}

    match part:
        case "suite":
            rows = race("Sift", "cleanlab", cases(*CASES))
            mean = geometric_mean(row["Speed"] for row in rows.values())
            return rows | {"Sift, geometric mean": {"Beside": "cleanlab", "Speed": mean}}
        case "particle":
            return race("PARTICLE", "plain", cases("cal500-45", "mirflickr"))
        case "large":
            large = {name: noisy_case(data, name, "even") for name in ("tmc2007", "delicious")}
            return race("Sift", "cleanlab", large) | race("MILI", "cleanlab", cases("corel5k-7"))
        case "rows":
            (small, _), (large, products) = (alone(time_rows, n) for n in (100_000, 1_000_000))
            peers = {"a tenth of the rows": small.seconds, "its matrix products": products}
            own = {"Seconds": large.seconds, "Peak GB": large.gigabytes}
            return {
                f"Sift, 1,000,000 x 128 x 100{again}": {
                    "Beside": peer,
                    "Speed": f"{large.seconds / seconds:.1f} times as long",
                    **own,
                }
                for (peer, seconds), again in zip(peers.items(), ["", ", again"], strict=True)
            }
    own = start_up(sys.executable, "-m", "tagsift", "--help")
    peer = start_up(sys.executable, "-c", "import sklearn.svm")
    return {
        "`tagsift --help`": {"Beside": "`import sklearn.svm`", "Speed": peer / own, "Seconds": own}
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = arguments.parse_args()
    rows = {
        name: row for part in options.parts for name, row in measure(part, options.data).items()
    }
    print_table(pd.DataFrame.from_dict(rows, orient="index"), "Work", digits=2)


if __name__ == "__main__":
    main()
