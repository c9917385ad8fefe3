"""What each part of Sift earns: the change in its figures when that part is switched off."""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.cases import CASES, load_case, parser
from benchmarks.noise import GROUPS, noisy_case
from benchmarks.scoring import measure, print_table, sift
from tagsift.solvers.sift import judge, noise, regression, ridge, training


def _one_penalty(log_evidence, scatter):
    varies = scatter > 1e-3 * scatter.mean()
    return np.tile(softmax(log_evidence[:, varies].sum(axis=1))[:, None], len(scatter))


def _kernel_alone(fitted, sample, targets, n_jobs):
    return regression.fit_regression(fitted, replace(sample, points=None), targets, n_jobs)


WITHOUT = {
    "A penalty for each direction": patch.object(ridge, "_pool_penalties", _one_penalty),
    "The linear model": patch.object(training, "fit_regression", _kernel_alone),
    "The row's other tags": patch.object(judge, "_TRUST_IN_CONTEXT", 0),
    "Rates by tag": patch.object(
        judge, "tag_rates", lambda scores, tags, pooled: np.full(tags.shape[1], pooled)
    ),
    "Rates by row": patch.object(noise, "row_variance", lambda *_: 0.0),
    "One true tag a row": patch.object(judge, "_EMPTY_ROW_ODDS", 1),
    "Learning from the confidences": patch.object(
        training, "_believed", lambda chunk, confidence: chunk.tags
    ),
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--folds", type=int, default=1, help="the first N of the five")
    options = arguments.parse_args()
    suite = [load_case(options.data, name) for name in CASES]
    uneven = [
        noisy_case(options.data, name, kind)
        for name in GROUPS["design"]
        for kind in ("by tag", "by row")
    ]

    def means(switch) -> pd.Series:
        with switch:
            return pd.concat(
                pd.DataFrame(measure(sift, case, options.folds) for case in cases)
                .mean()[["AP", "AUC", "F1"]]
                .add_suffix(f", {name}")
                for name, cases in [("suite", suite), ("uneven noise", uneven)]
            )

    whole = means(nullcontext())
    earned = {part: whole - means(switch) for part, switch in WITHOUT.items()}
    print_table(pd.DataFrame(earned).T, "Part")


if __name__ == "__main__":
    main()
