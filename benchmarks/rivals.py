"""Five-fold average precision of the comparison methods at their defaults."""

from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

import tagsift
from benchmarks.cases import CASES, Case, load_case, parser
from tagsift._arrays import dense
from tagsift.methods.registry import make_method

RIVALS = [
    "pml-lc",
    "pml-fp",
    "fpml",
    "pml-lrs",
    "drama",
    "muser",
    "pml-ni",
    "nlr",
    "schirn",
    "pml-lenfn",
    "pml-plr",
    "pml-ma",
    "ml-knn",
    "clr",
    "lift",
]
SAMPLE = "emotions_3_particle"

# The least that a working method scores.
FLOORS = {"emotions-3": 0.734, "scene-3": 0.738}
# What other people's code for a method is reported to score on the sample.
REPORTED, MARGIN = {"pml-ni": 0.778, "muser": 0.77}, 0.03
# What the written readings of the newest methods' code give on emotions-3.
SPECIFIED = {"nlr": 0.788, "schirn": 0.752, "pml-lenfn": 0.785, "pml-plr": 0.812, "pml-ma": 0.812}
SLACK = 0.015


def load_sample(data_dir: Path) -> Case:
    """The sample released with PARTICLE, which comes without folds."""
    data = tagsift.load(data_dir / "benchmarks" / f"{SAMPLE}.mat")
    fold = np.empty(data.X.shape[0], dtype=int)
    for number, (_, test) in enumerate(KFold(5, shuffle=True, random_state=0).split(fold)):
        fold[test] = number
    return Case(data.X, dense(data.candidates), dense(data.truth), fold)


def average_precision(method: str, case: Case) -> float:
    scores = []
    for train, test in case.splits():
        model = make_method(method, seed=0).fit(case.X[train], case.candidates[train])
        scores.append(model.score(case.X[test], case.truth[test]))
    return float(np.mean(scores))


def shortfall(method: str, name: str, score: float) -> str | None:
    least = FLOORS.get(name, 0)
    if method in SPECIFIED:
        least = SPECIFIED[method] - SLACK if name == "emotions-3" else 0
    if score < least:
        return f"{method} on {name}: {score:.3f} is below {least:.3f}"
    if name == SAMPLE and abs(score - REPORTED.get(method, score)) > MARGIN:
        return f"{method} on {name}: {score:.3f} is not within {MARGIN} of {REPORTED[method]}"
    return None


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--methods", nargs="+", choices=RIVALS, default=RIVALS)
    arguments.add_argument(
        "--cases", nargs="+", choices=[*CASES, SAMPLE], default=[*FLOORS, SAMPLE]
    )
    options = arguments.parse_args()
    cases = {
        name: load_sample(options.data) if name == SAMPLE else load_case(options.data, name)
        for name in options.cases
    }
    print("| Method |", " | ".join(cases), "|\n|---|" + "---|" * len(cases))
    missed = []
    for method in options.methods:
        scores = {name: average_precision(method, case) for name, case in cases.items()}
        print(f"| `{method}` |", *(f"{score:.3f} |" for score in scores.values()), flush=True)
        missed += filter(None, (shortfall(method, *scored) for scored in scores.items()))
    if missed:
        raise SystemExit("\n".join(["Missed:", *missed]))


if __name__ == "__main__":
    main()
