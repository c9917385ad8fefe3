"""Speed and memory, as ratios to a peer in the same run. Each timing has a process of its own."""

from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.cases import CASES, Case, load_case
from benchmarks.noise import noisy_case
from benchmarks.peers import cleanlab_pipeline
from benchmarks.plain_particle import plain_particle
from benchmarks.scoring import fit_sift, print_table, sift
from benchmarks.timing import Timing, alone, timed, timed_command, timing_parser
from tagsift import MILI, Particle
from tagsift.metrics import average_precision

PARTS = ["suite", "command", "rows", "particle", "help", "large"]
Line = dict[str, str | float]
SCORERS = {
    "Sift": lambda *arrays: sift(*arrays).scores,
    "cleanlab": lambda *arrays: cleanlab_pipeline(*arrays).scores,
    "plain": plain_particle,
    "PARTICLE": lambda X, y, X_test: Particle(n_jobs=-1).fit(X, y).decision_function(X_test),
    "MILI": lambda X, y, X_test: (
        MILI(random_state=0, n_jobs=-1).fit(X, y).decision_function(X_test)
    ),
}


def time_cases(method: str, cases: list[Case], cpu: bool) -> list[tuple[Timing, float]]:
    """Fit on each case's first training fold, and give its test fold's average precision."""
    score = SCORERS[method]
    # Imports and compilation are not the method's cost.
    score(cases[0].X[:100], cases[0].candidates[:100, :4], cases[0].X[:2])
    timings = []
    for case in cases:
        train, test = next(case.splits())
        arrays = case.X[train], case.candidates[train], case.X[test]
        # The peers' many small fits are slower with a pool of BLAS threads than without.
        with threadpool_limits(1 if method in ("cleanlab", "plain") else None):
            timing, scores = timed(lambda arrays=arrays: score(*arrays), cpu)
        timings.append((timing, average_precision(case.truth[test], scores)))
    return timings


def time_rows(n_rows: int, cpu: bool) -> Timing:
    """Sift on made-up rows."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 128), dtype=np.float32)
    candidates = np.empty((n_rows, 100), np.int8)
    centres = rng.normal(size=(100, 128)) / 3
    for start in range(0, n_rows, 10_000):
        rows = slice(start, start + 10_000)
        truth = rng.random((10_000, 100)) < 0.03
        X[rows] += truth @ centres
        candidates[rows] = truth | (rng.random(truth.shape) < 0.03)
    return timed(lambda: fit_sift(X, candidates), cpu)[0]


def line(peer: str, own: Timing, other: Timing) -> Line:
    return {
        "Beside": peer,
        "Speed": other.seconds / own.seconds,
        "Seconds": own.seconds,
        "Peer's seconds": other.seconds,
        "Peak GB": own.gigabytes,
    }


def race(method: str, peer: str, cases: dict[str, Case], cpu: bool) -> dict[str, Line]:
    ours, theirs = (alone(time_cases, name, list(cases.values()), cpu) for name in (method, peer))
    return {
        f"{method}, {name}": line(peer, own[0], other[0])
        | {"AP": f"{own[1]:.3f}", "Peer's AP": f"{other[1]:.3f}"}
        for name, own, other in zip(cases, ours, theirs, strict=True)
    }


def measure(part: str, data: Path, cpu: bool) -> dict[str, Line]:
    def cases(*names: str) -> dict[str, Case]:
        return {name: load_case(data, name) for name in names}

    match part:
        case "suite":
            lines = race("Sift", "cleanlab", cases(*CASES), cpu)
            mean = geometric_mean(each["Speed"] for each in lines.values())
            return lines | {"Sift, geometric mean": {"Beside": "cleanlab", "Speed": mean}}
        case "command":
            file = str(data.resolve() / "benchmarks/goemotions/train.tsv")
            own = timed_command(
                ["-m", "tagsift", "audit", file, "--out", "out"], cpu, fewest_runs=3
            )
            script = timed_command([str(Path(__file__).with_name("cleanlab_script.py")), file], cpu)
            return {"`tagsift audit`, goemotions": line("the script", own, script)}
        case "particle":
            return race("PARTICLE", "plain", cases("cal500-45", "mirflickr"), cpu)
        case "large":
            large = {name: noisy_case(data, name, "even") for name in ("tmc2007", "delicious")}
            lines = race("Sift", "cleanlab", large, cpu)
            return lines | race("MILI", "cleanlab", cases("corel5k-7"), cpu)
        case "rows":
            tenth, whole = (alone(time_rows, n_rows, cpu) for n_rows in (100_000, 1_000_000))
            longer = {"Speed": f"{whole.seconds / tenth.seconds:.1f} times as long"}
            return {
                "Sift, 1,000,000 x 128 x 100": line("a tenth of the rows", whole, tenth) | longer
            }
    own = timed_command(["-m", "tagsift", "--help"], cpu)
    peer = timed_command(["-c", "import sklearn.svm"], cpu)
    return {"`tagsift --help`": line("`import sklearn.svm`", own, peer)}


def main() -> None:
    arguments = timing_parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:3])
    options = arguments.parse_args()
    rows = {
        name: row
        for part in options.parts
        for name, row in measure(part, options.data, options.cpu).items()
    }
    print_table(pd.DataFrame.from_dict(rows, orient="index"), "Work", digits=2)


if __name__ == "__main__":
    main()
