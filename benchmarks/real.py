"""The main job on eight sets with real wrong tags, beside cleanlab.

Every figure is over the candidates that were not checked. The reference answers the checks.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import parser
from benchmarks.peers import cleanlab_pipeline
from benchmarks.prior import prior_without
from benchmarks.real_sets import REAL_SETS, load_real, scored_real_set
from benchmarks.scoring import print_table
from benchmarks.text_sets import MEMORY, ScoredSet
from tagsift import metrics
from tagsift._arrays import Array
from tagsift.judge import Answers, Drawn
from tagsift.judge.measuring import Totals, measure
from tagsift.methods.scorers import pairs_from_scores
from tagsift.solvers.sift.chunks import Chunks


def figures(is_true: Array, confidence: Array, kept: Array) -> pd.Series:
    columns = is_true[:, None], np.ones((len(kept), 1), int), confidence[:, None]
    return pd.Series(
        {
            "AUC": metrics.confidence_auc(*columns),
            "Errors": np.mean(kept != is_true),
            "ECE": metrics.calibration_error(*columns),
        }
    )


def answered(scored: ScoredSet, at: Array, drawn: Drawn) -> Answers:
    """The reference's answers on the pairs `at` these places."""
    pairs = scored.pairs
    return Answers.of(pairs.rows[at], pairs.tags[at], 2 * scored.is_true[at] - 1, drawn)


def spot_checks(scored: ScoredSet, n_checks: int, n_draws: int) -> Iterator[Answers]:
    given = np.flatnonzero(scored.pairs.given)
    for seed in range(n_draws):
        yield answered(
            scored, np.random.default_rng(seed).permutation(given)[:n_checks], Drawn.AT_RANDOM
        )


def judged(scored: ScoredSet, answers: Answers | None = None, **knowledge) -> pd.Series:
    pairs = scored.judge(answers, **knowledge)[1]
    pairs = pairs.where(pairs.given & (pairs.answer == 0))
    return figures(pairs.at(scored.truth) > 0, pairs.probability, pairs.kept)


def with_checks(scored: ScoredSet, n_checks: int, n_draws: int) -> pd.Series:
    found = (judged(scored, answers) for answers in spot_checks(scored, n_checks, n_draws))
    return pd.DataFrame(found).mean()


def compare(data_dir: Path, name: str, n_draws: int) -> pd.DataFrame:
    data, scored = load_real(data_dir, name), scored_real_set(data_dir, name)
    peer = MEMORY.cache(cleanlab_pipeline)(data.X, data.candidates, data.X[:1])
    [theirs] = pairs_from_scores(Chunks.in_memory(peer.confidence, data.candidates)).collect("")
    given, unaided = data.candidates > 0, scored.judge()[1]
    is_true = data.truth[given] > 0
    suspects = np.argsort(np.where(unaided.given, unaided.probability, 2))[:100]
    rows = {
        "Keeping everything": pd.Series({"Errors": 1 - is_true.mean()}),
        "cleanlab": figures(is_true, peer.confidence[given], peer.kept[given] > 0),
        "Sift, alone": judged(scored),
        "Sift, told the share": judged(scored, wrong_share=1 - is_true.mean()),
        **{f"Sift, {n} checks": with_checks(scored, n, n_draws) for n in (30, 100, 300)},
        "Sift, the 100 most suspect checked": judged(
            scored, answered(scored, suspects, Drawn.UNKNOWN)
        ),
        "cleanlab's probabilities, 30 checks": with_checks(
            scored._replace(pairs=theirs), 30, n_draws
        ),
    }
    return pd.DataFrame(rows).T[["AUC", "Errors", "ECE"]]


def intervals(scored: ScoredSet, n_checks: int, n_draws: int) -> pd.Series:
    """How often each interval holds, and its width as a share of the candidates."""
    found = []
    for answers in spot_checks(scored, n_checks, n_draws):
        judgement, pairs = scored.judge(answers)
        measured, given = measure(judgement, Totals.of(pairs)), pairs.where(pairs.given)
        is_wrong, drops = given.at(scored.truth) == 0, ~given.kept & (given.answer == 0)
        actual = {
            "wrong_share": (is_wrong.mean(), 1),
            "drop_precision": (is_wrong[drops].sum() / max(drops.sum(), 1), drops.mean()),
            "remaining": ((given.kept & is_wrong).sum(), 1 / len(given)),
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
    options = arguments.parse_args()
    warnings.simplefilter("ignore")

    tables, held = {}, {}
    for name in REAL_SETS:
        with prior_without(options.data, name):
            tables[name] = compare(options.data, name, options.draws)
            held[name] = intervals(scored_real_set(options.data, name), 100, options.interval_draws)
    print_table(sum(tables.values()) / len(tables), "Mean of the eight")
    shown = ["Keeping everything", "cleanlab", "Sift, alone", "Sift, 30 checks", "Sift, 100 checks"]
    for figure, rows in [("Errors", shown), ("AUC", shown[1:])]:
        print_table(pd.DataFrame({n: t.loc[rows, figure] for n, t in tables.items()}).T, figure)
    by_figure = pd.concat(held).groupby(level=1, sort=False)
    worst = by_figure.agg({"Holds": "min", "Width": "max"}).add_suffix(", worst set")
    print_table(by_figure.mean().join(worst), "90% interval, 100 checks")


if __name__ == "__main__":
    main()
