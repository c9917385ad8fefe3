"""What each part of Sift earns: how much worse its figures are when that part is switched off."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.cases import CASES, load_case, parser
from benchmarks.noise import GROUPS, noisy_case
from benchmarks.prior import prior_without
from benchmarks.real import with_checks
from benchmarks.real_sets import REAL_SETS, scored_real_set
from benchmarks.repair import gain_with
from benchmarks.scoring import measure, print_table, sift
from benchmarks.text_sets import TEXT_SETS, scored_text_set
from tagsift.judge import judgement, prior, views
from tagsift.methods import sift_fitting
from tagsift.solvers.sift import noise, regression, tagger, training

Switches = dict[str, AbstractContextManager]


def _kernel_alone(fitted, sample, *rest):
    return regression.fit_regression(fitted, replace(sample, points=None), *rest)


def _without_terms(side: str) -> Switches:
    """A term with no weight and no deviation has no effect, whatever the checks say."""
    return {
        term.capitalize(): patch.dict("tagsift.judge.prior.WEIGHTS", {term: (0.0, 0.0)})
        for term in prior.WEIGHTS
        if term.startswith(f"{side}: ")
    }


SCORER = {
    "The linear model": patch.object(training, "fit_regression", _kernel_alone),
    "The row's other tags": patch.object(noise, "TRUST_IN_CONTEXT", 0),
    "Rates by tag": patch.object(
        noise, "tag_rates", lambda scores, tags, pooled, _: np.full(tags.shape[1], pooled)
    ),
    "One true tag a row": patch.object(noise, "_EMPTY_ROW_ODDS", 1),
    "The view of random noise": patch.object(prior, "_BELIEF_IN_RANDOM", 1e-9),
    "Learning from the confidences": patch.object(
        sift_fitting, "soft_labels", lambda pairs: pairs.matrix(pairs.given.astype(np.float32))
    ),
    "Stacking": patch.object(tagger, "fit_stacking", lambda scores, _: np.eye(scores.shape[1])),
}
JUDGE = {
    "The view of consistent noise": patch.object(prior, "_BELIEF_IN_RANDOM", 1 - 1e-15),
    "An offset for each tag": patch.object(views, "_TAG_DEVIATION", 0),
    "The row's position": patch.object(views, "_POSITION_DEVIATION", 0),
    **_without_terms("given"),
}
REPAIR = {
    "Mix-ups": patch.object(views, "_MIX_UP_DEVIATION", 0),
    "The row's position": JUDGE["The row's position"],
    "The margin": patch.multiple(judgement, _MARGIN=0.0, _CAUTIOUS_MARGIN=0.0),
    **_without_terms("missing"),
}


def scorer_parts(data_dir: Path, n_folds: int) -> pd.DataFrame:
    suite = [load_case(data_dir, name) for name in CASES]
    uneven = [noisy_case(data_dir, name, "by tag") for name in GROUPS["design"]]

    def figures() -> pd.Series:
        return pd.concat(
            pd.DataFrame(measure(sift, case, n_folds) for case in cases)
            .mean()[["AP", "AUC", "F1"]]
            .add_suffix(f", {name}")
            for name, cases in [("suite", suite), ("by tag", uneven)]
        )

    return _earned(figures, SCORER)


def judge_parts(data_dir: Path, name: str, n_draws: int) -> pd.DataFrame:
    scored = scored_real_set(data_dir, name)

    def figures() -> pd.Series:
        found = {n: with_checks(scored, n, n_draws)[["AUC", "Errors"]] for n in (30, 100)}
        return pd.concat((each * [1, -1]).add_suffix(f", {n} checks") for n, each in found.items())

    with prior_without(data_dir, name):
        return _earned(figures, JUDGE)


def repair_parts(data_dir: Path, name: str, n_draws: int) -> pd.DataFrame:
    scored = scored_text_set(data_dir, name)

    def figures() -> pd.Series:
        return pd.Series({f"Gain, {n} rows": gain_with(scored, n, n_draws) for n in (30, 100)})

    with prior_without(data_dir, name):
        return _earned(figures, REPAIR)


def _earned(figures: Callable[[], pd.Series], switches: Switches) -> pd.DataFrame:
    whole, losses = figures(), {}
    for part, switch in switches.items():
        with switch:
            losses[part] = whole - figures()
    return pd.DataFrame(losses).T


def main() -> None:
    arguments, tables = parser(__doc__), ["judge", "repair", "scorer"]
    arguments.add_argument("--parts", nargs="+", choices=tables, default=tables)
    arguments.add_argument("--folds", type=int, default=1, help="the first N of the five")
    arguments.add_argument("--draws", type=int, default=10, help="of the random checks")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    if "judge" in options.parts:
        earned = [judge_parts(options.data, name, options.draws) for name in REAL_SETS]
        print_table(sum(earned) / len(earned), "Part, on the real sets")
    if "repair" in options.parts:
        earned = [repair_parts(options.data, name, options.draws) for name in TEXT_SETS]
        print_table(sum(earned) / len(earned), "Part, on the text sets", digits=4)
    if "scorer" in options.parts:
        print_table(scorer_parts(options.data, options.folds), "Part, unaided")


if __name__ == "__main__":
    main()
