"""What checked tags gain on mirflickr, whose false tags are real. Truth gives the answers."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.cases import Case, load_case, parser
from benchmarks.peers import Result
from benchmarks.scoring import figures, fit_sift, print_table
from tagsift import Sift
from tagsift._arrays import Array
from tagsift.auditing.report.queue import review_order

ROUNDS = [25, 50, 100, 200, 400, 800]
N_ROWS = 50


def refit(case: Case, train: Array, checked: Array) -> Sift:
    answers = (2 * case.truth[train] - 1) * case.candidates[train]
    return fit_sift(case.X[train], case.candidates[train], answers * checked)


def selections(confidence: Array, candidates: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Ways to spend the same effort."""
    suspicion = np.where(candidates, confidence, np.inf)
    rows = np.arange(len(candidates))[:, None]
    n_tags = round(N_ROWS * candidates.sum(axis=1).mean())
    return {
        "Nothing": np.zeros_like(candidates),
        f"{N_ROWS} random rows": np.isin(rows, rng.choice(len(rows), N_ROWS, replace=False)),
        f"The {N_ROWS} most suspect rows": np.isin(rows, suspicion.min(axis=1).argsort()[:N_ROWS]),
        "As many single tags, most suspect first": suspicion < np.sort(suspicion, None)[n_tags],
    }


def one_batch(case: Case) -> pd.DataFrame:
    """The figures of verdicts count only the tags that were not checked."""
    results = []
    for fold, (train, test) in enumerate(case.splits()):
        candidates = case.candidates[train]
        confidence = fit_sift(case.X[train], candidates).confidence_
        for name, checked in selections(
            confidence, candidates, np.random.default_rng(fold)
        ).items():
            model = refit(case, train, checked)
            result = Result(
                model.decision_function(case.X[test]), model.confidence_, model.credible_labels_
            )
            unchecked = case.candidates.copy()
            unchecked[train] *= 1 - checked
            scored = figures(result, case._replace(candidates=unchecked), train, test)
            results.append({"name": name, **scored})
    return pd.DataFrame(results).groupby("name", sort=False).mean()[["AP", "AUC", "F1", "ECE"]]


def in_rounds(case: Case, train: Array, test: Array, by_queue: bool, seed: int) -> list[float]:
    """AP after each round of checking and auditing again."""
    rng = np.random.default_rng(seed)
    train = rng.permutation(train)  # the queue's draw is fixed, so vary the order of the rows
    checked = np.zeros_like(case.candidates[train])
    model = refit(case, train, checked)
    precision = [model.score(case.X[test], case.truth[test])]
    for total in ROUNDS:
        rows, tags = np.nonzero(case.candidates[train] > checked)
        confidence = model.confidence_[rows, tags]
        order = review_order(tags, confidence) if by_queue else rng.permutation(len(rows))
        batch = order[: total - checked.sum()]
        checked[rows[batch], tags[batch]] = 1
        model = refit(case, train, checked)
        precision.append(model.score(case.X[test], case.truth[test]))
    return precision


def plot(curves: dict[str, Array], path: Path) -> None:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="Tags checked", ylabel="Average precision on mirflickr")
    for (name, runs), style in zip(curves.items(), ["o-", "s--"], strict=True):
        error = runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
        axes.errorbar([0, *ROUNDS], runs.mean(axis=0), error, fmt=style, capsize=2, label=name)
    axes.set_xscale("symlog", linthresh=ROUNDS[0], linscale=0.3)
    axes.set_xticks([0, *ROUNDS], labels=map(str, [0, *ROUNDS]))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--plot", type=Path, default=Path("out/checks.png"))
    arguments.add_argument("--repeats", type=int, default=3, help="of each fold, for the plot")
    options = arguments.parse_args()
    case = load_case(options.data, "mirflickr")
    print_table(one_batch(case), "Checked")

    runs = list(enumerate(list(case.splits()) * options.repeats))
    curves = {
        name: np.array([in_rounds(case, *split, by_queue, seed) for seed, split in runs])
        for name, by_queue in [("The queue's order", True), ("A random order", False)]
    }
    plot(curves, options.plot)
    queue, random = curves.values()
    table = {name: runs.mean(axis=0) for name, runs in curves.items()}
    table["Standard error of the gap"] = (queue - random).std(axis=0, ddof=1) / np.sqrt(len(runs))
    print_table(pd.DataFrame(table, index=map(str, [0, *ROUNDS])).T, "AP after checking")


if __name__ == "__main__":
    main()
