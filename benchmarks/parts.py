"""What each part of Sift earns: how much worse its figures are when that part is switched off."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.cases import CASES, load_case, parser
from benchmarks.noise import GROUPS, noisy_case
from benchmarks.prior import prior_without, scored_set
from benchmarks.real import with_checks
from benchmarks.real_sets import REAL_SETS
from benchmarks.scoring import measure, print_table, sift
from tagsift.solvers.judge import prior
from tagsift.solvers.judge.scored import SIGNALS
from tagsift.solvers.sift import noise, regression, training


def _kernel_alone(fitted, sample, targets, n_jobs):
    return regression.fit_regression(fitted, replace(sample, points=None), targets, n_jobs)


SCORER = {
    "The linear model": patch.object(training, "fit_regression", _kernel_alone),
    "The row's other tags": patch.object(noise, "TRUST_IN_CONTEXT", 0),
    "Rates by tag": patch.object(
        noise, "tag_rates", lambda scores, tags, pooled, _: np.full(tags.shape[1], pooled)
    ),
    "One true tag a row": patch.object(noise, "_EMPTY_ROW_ODDS", 1),
    "The view of random noise": patch.object(prior, "_BELIEF_IN_RANDOM", 1e-9),
    "Learning from the confidences": patch.object(
        training, "_believed", lambda chunk, per_row: chunk.candidates
    ),
    "Stacking": patch.object(training, "fit_stacking", lambda scores, _: np.eye(scores.shape[1])),
}
JUDGE = {
    "The view of consistent noise": patch.object(prior, "_BELIEF_IN_RANDOM", 1 - 1e-15),
    "An offset for each tag": patch.object(prior, "_TAG_DEVIATION", 0),
    "The row's position": patch.object(prior, "_POSITION_DEVIATION", 0),
}


def scorer_parts(data_dir: Path, n_folds: int) -> pd.DataFrame:
    suite = [load_case(data_dir, name) for name in CASES]
    uneven = [noisy_case(data_dir, name, "by tag") for name in GROUPS["design"]]

    def means(switch) -> pd.Series:
        with switch:
            return pd.concat(
                pd.DataFrame(measure(sift, case, n_folds) for case in cases)
                .mean()[["AP", "AUC", "F1"]]
                .add_suffix(f", {name}")
                for name, cases in [("suite", suite), ("by tag", uneven)]
            )

    whole = means(nullcontext())
    return pd.DataFrame({part: whole - means(switch) for part, switch in SCORER.items()}).T


def judge_parts(data_dir: Path, name: str, n_draws: int) -> pd.DataFrame:
    scored, is_true = scored_set(data_dir, name)

    def figures(switch=None, table=scored) -> pd.Series:
        with prior_without(data_dir, name), switch or nullcontext():
            return pd.concat(
                (with_checks(table, is_true, n, n_draws)[["AUC", "Errors"]] * [1, -1]).add_suffix(
                    f", {n} checks"
                )
                for n in (30, 100)
            )

    without = {part: figures(switch) for part, switch in JUDGE.items()}
    for signal, others in zip(SIGNALS, 1 - np.eye(len(SIGNALS), dtype=np.float32), strict=True):
        without[f"Signal: {signal}"] = figures(
            table=replace(scored, signals=scored.signals * others)
        )
    return figures() - pd.DataFrame(without).T


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--folds", type=int, default=1, help="the first N of the five")
    arguments.add_argument("--draws", type=int, default=10, help="of the random checks")
    options = arguments.parse_args()
    earned = [judge_parts(options.data, name, options.draws) for name in REAL_SETS]
    print_table(sum(earned) / len(earned), "Part, on the real sets")
    print_table(scorer_parts(options.data, options.folds), "Part, unaided")


if __name__ == "__main__":
    main()
