"""The main job on eight sets with real wrong tags, beside cleanlab.

Every figure is over the candidates that were not checked. The reference answers the checks.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks.cases import parser
from benchmarks.peers import cleanlab_pipeline
from benchmarks.prior import prior_without, scored_set
from benchmarks.real_sets import REAL_SETS, load_real
from benchmarks.scoring import print_table
from tagsift import Dataset, metrics
from tagsift._arrays import Array
from tagsift.methods.scorers import score_probabilities
from tagsift.solvers.judge import Scored, Totals, fit_judge, measure


def figures(is_true: Array, confidence: Array, kept: Array) -> pd.Series:
    columns = is_true[:, None], np.ones((len(kept), 1), int), confidence[:, None]
    return pd.Series(
        {
            "AUC": metrics.confidence_auc(*columns),
            "Errors": np.mean(kept != is_true),
            "ECE": metrics.calibration_error(*columns),
        }
    )


def answered(is_true: Array, lines: Array) -> Array:
    answers = np.zeros(len(is_true), np.int8)
    answers[lines] = 2 * is_true[lines] - 1
    return answers


def draws(n_lines: int, n_checks: int, n_draws: int) -> Iterator[Array]:
    return (np.random.default_rng(seed).permutation(n_lines)[:n_checks] for seed in range(n_draws))


def judged(scored: Scored, is_true: Array, lines: Array | None = None, **told) -> pd.Series:
    answers = answered(is_true, np.empty(0, int) if lines is None else lines)
    confidence, kept, _ = fit_judge(scored, answers, **told).verdicts(scored, answers)
    return figures(*(values[answers == 0] for values in (is_true, confidence, kept)))


def with_checks(scored: Scored, is_true: Array, n_checks: int, n_draws: int) -> pd.Series:
    chosen = draws(len(scored), n_checks, n_draws)
    return pd.DataFrame(judged(scored, is_true, lines) for lines in chosen).mean()


def compare(data_dir: Path, name: str, n_draws: int, cleanlab) -> pd.DataFrame:
    data, (scored, is_true) = load_real(data_dir, name), scored_set(data_dir, name)
    peer = cleanlab(data.X, data.candidates, data.X[:1])
    with warnings.catch_warnings(action="ignore"):
        theirs, _ = score_probabilities(peer.confidence, Dataset(data.X, data.candidates))
    suspects = np.argsort(fit_judge(scored).confidence(scored))[:100]
    rows = {
        "Keeping everything": pd.Series({"Errors": 1 - is_true.mean()}),
        "cleanlab": figures(is_true, scored.at(peer.confidence), scored.at(peer.kept) > 0),
        "Sift, alone": judged(scored, is_true),
        "Sift, told the share": judged(scored, is_true, wrong_share=1 - is_true.mean()),
        **{f"Sift, {n} checks": with_checks(scored, is_true, n, n_draws) for n in (30, 100, 300)},
        "Sift, the 100 most suspect checked": judged(scored, is_true, suspects),
        "cleanlab's probabilities, 30 checks": with_checks(theirs, is_true, 30, n_draws),
    }
    return pd.DataFrame(rows).T[["AUC", "Errors", "ECE"]]


def intervals(scored: Scored, is_true: Array, n_checks: int, n_draws: int) -> pd.Series:
    """How often each interval holds, and its width as a share of the candidates."""
    unchecked, found = fit_judge(scored), []
    for lines in draws(len(scored), n_checks, n_draws):
        answers = answered(is_true, lines)
        judge = unchecked.with_checks(scored, answers)
        confidence, kept, _ = judge.verdicts(scored, answers)
        totals = Totals.of(confidence, kept, answers != 0)
        measured = measure(is_true[lines], *judge.held_out(scored, answers, lines), totals)
        drops = ~kept & (answers == 0)
        actual = {
            "wrong_share": (1 - is_true.mean(), 1),
            "drop_precision": ((~is_true[drops]).sum() / max(drops.sum(), 1), drops.mean()),
            "remaining": ((kept & ~is_true).sum(), 1 / len(kept)),
        }
        found += [
            (
                name,
                figure["low"] <= value <= figure["high"],
                (figure["high"] - figure["low"]) * unit,
            )
            for name, (value, unit) in actual.items()
            if (figure := measured[name])
        ]
    return pd.DataFrame(found, columns=["", "Holds", "Width"]).groupby("", sort=False).mean()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=10, help="of the random checks")
    arguments.add_argument("--interval-draws", type=int, default=100)
    arguments.add_argument("--cache", type=Path, help="a folder that keeps cleanlab's results")
    options = arguments.parse_args()
    cleanlab = Memory(options.cache, verbose=0).cache(cleanlab_pipeline)

    tables, held = {}, {}
    for name in REAL_SETS:
        with prior_without(options.data, name):
            tables[name] = compare(options.data, name, options.draws, cleanlab)
            held[name] = intervals(*scored_set(options.data, name), 100, options.interval_draws)
    print_table(sum(tables.values()) / len(tables), "Mean of the eight")
    shown = ["Keeping everything", "cleanlab", "Sift, alone", "Sift, 30 checks", "Sift, 100 checks"]
    for figure, rows in [("Errors", shown), ("AUC", shown[1:])]:
        print_table(pd.DataFrame({n: t.loc[rows, figure] for n, t in tables.items()}).T, figure)
    by_figure = pd.concat(held).groupby(level=1, sort=False)
    worst = by_figure.agg({"Holds": "min", "Width": "max"}).add_suffix(", worst set")
    print_table(by_figure.mean().join(worst), "90% interval, 100 checks")


if __name__ == "__main__":
    main()
