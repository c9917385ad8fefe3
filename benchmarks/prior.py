"""Fit the judge's prior on the public sets, or on all but the family that is to be scored.

Each set has weights of its own, drawn from one normal distribution. Its mean and its deviations
are the prior, and are found by expectation-maximisation (a random-effects model).
"""

from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.cases import parser
from benchmarks.real_sets import FAMILIES, scored_real_set
from benchmarks.scoring import print_table
from benchmarks.text_sets import TEXT_SETS, ScoredSet, scored_text_set
from tagsift._arrays import Array
from tagsift.judge import Knowledge, prior
from tagsift.judge.fitting import fit_unaided
from tagsift.judge.regression import fit_logistic

ALL_FAMILIES = FAMILIES | TEXT_SETS
# Where rows have one label each, several terms are constant, so those sets have no say.
FITTED_ON = [
    *FAMILIES,
    "chemprot_rules",
    "cvss_gpt4",
    "opp115_one",
    "opp115_tree",
    "docred_entities",
]
TERMS = [*prior.WEIGHTS, "given", "unscored"]
# Every set counts as this many rows, so that none outweighs another. A sample is quicker.
_WORTH_IN_ROWS, _SAMPLE_ROWS = 300, 2000
_VAGUE = 10.0  # the deviation of the prior under which each set's own weights are fitted


def own_weights(scored: ScoredSet) -> tuple[Array, Array]:
    """The weights that suit one set best, and the information that it has on them."""
    rows = np.sort(scored.random_rows(_SAMPLE_ROWS, seed=0))
    pairs = scored.pairs.take(rows)
    terms = fit_unaided(pairs, Knowledge()).terms(pairs)
    design = pd.DataFrame(terms.values, columns=terms.names).reindex(columns=TERMS, fill_value=0)
    is_true = pairs.at(scored.truth[rows]).astype(float)
    found = fit_logistic(
        sparse.csr_array(_VAGUE * design.to_numpy(float)),
        0 * is_true,
        is_true,
        _WORTH_IN_ROWS / len(rows),
    )
    return _VAGUE * found.weights, (found.precision.toarray() - np.eye(len(TERMS))) / _VAGUE**2


def fit_prior(sets: list[tuple[Array, Array]]) -> dict[str, tuple[float, float]]:
    mean, variance = np.zeros(len(TERMS)), np.ones(len(TERMS))
    for _ in range(30):
        spreads = [np.linalg.inv(information + np.diag(1 / variance)) for _, information in sets]
        pulls = [information @ own + mean / variance for own, information in sets]
        weights = np.array(list(map(np.matmul, spreads, pulls)))
        mean = weights.mean(axis=0)
        variance = weights.var(axis=0) + np.mean(list(map(np.diag, spreads)), axis=0)
    return {
        term: (float(mean[at]), float(variance[at] ** 0.5)) for at, term in enumerate(prior.WEIGHTS)
    }


def prior_without(data_dir: Path, name: str) -> AbstractContextManager:
    """Within this context, the judge's prior has not seen the family of the set `name`."""
    others = [other for other in FITTED_ON if ALL_FAMILIES[other] != ALL_FAMILIES.get(name)]
    return patch.object(
        prior, "WEIGHTS", fit_prior([_weights_of(data_dir, each) for each in others])
    )


@cache
def _weights_of(data_dir: Path, name: str) -> tuple[Array, Array]:
    return own_weights((scored_text_set if name in TEXT_SETS else scored_real_set)(data_dir, name))


def main() -> None:
    data_dir = parser(__doc__).parse_args().data
    fitted = fit_prior([_weights_of(data_dir, name) for name in FITTED_ON])
    columns = ["Weight", "Deviation", "Shipped weight", "Shipped deviation"]
    lines = [fitted[term] + shipped for term, shipped in prior.WEIGHTS.items()]
    table = pd.DataFrame(lines, list(fitted), columns)
    print_table(table, "Term", digits=2)


if __name__ == "__main__":
    main()
