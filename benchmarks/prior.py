"""Fit the judge's prior on the real sets, or on all but the family that is to be scored."""

import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.cases import parser
from benchmarks.real_sets import FAMILIES, REAL_SETS, load_real
from benchmarks.scoring import print_table
from tagsift import Sift
from tagsift._arrays import Array
from tagsift.solvers.judge import Scored, prior
from tagsift.solvers.judge.scored import SIGNALS

_PENALTY = 0.0025  # for each line, on weights in units of their signals' typical deviation


@cache
def scored_set(data_dir: Path, name: str) -> tuple[Scored, Array]:
    """Sift's table of a set's candidates, and which of them are true."""
    data = load_real(data_dir, name)
    with warnings.catch_warnings(action="ignore"):
        model = Sift(random_state=0, n_jobs=-1)
        model.fit(data.X, data.candidates, label_names=data.label_names, texts=data.texts)
    return model.scored_, model.scored_.at(data.truth) > 0


def fit_prior(tables: Iterable[tuple[Scored, Array]]) -> tuple[Array, Array]:
    """The weights that suit all the sets best, and how far each set's own lie from them."""
    sets = [(scored.signals[scored.judgeable], true[scored.judgeable]) for scored, true in tables]
    spreads = np.array([signals.std(axis=0) for signals, _ in sets])
    varies = spreads > 0
    unit = spreads.sum(axis=0) / np.maximum(varies.sum(axis=0), 1) + 1e-9
    own, information = [], []
    for signals, is_true in sets:
        terms = (signals / unit).astype(float)
        model = LogisticRegression(C=1 / (_PENALTY * len(terms))).fit(terms, is_true)
        chance = expit(model.decision_function(terms))
        weights = chance * (1 - chance)
        own.append(model.coef_[0])
        information.append(np.cov(terms.T, aweights=weights) * weights.mean())
    total = sum(information) + 4 * _PENALTY * len(sets) * np.eye(len(unit))
    common = np.linalg.solve(total, sum(map(np.matmul, information, own)))
    gaps = ((own - common) ** 2 * varies).sum(axis=0) / np.maximum(varies.sum(axis=0), 1)
    # So few sets understate the spread, so it is widened by a third of the weight and a little.
    return common / unit, np.sqrt(gaps + common**2 / 9 + 0.02) / unit


def prior_without(data_dir: Path, name: str) -> AbstractContextManager:
    """Within this context, the judge's prior has not seen the family of the set `name`."""
    others = [other for other in REAL_SETS if FAMILIES[other] != FAMILIES.get(name)]
    weights, deviations = _prior_of(data_dir, tuple(others))
    return patch.multiple(prior, WEIGHTS=weights, DEVIATIONS=deviations)


@cache
def _prior_of(data_dir: Path, names: tuple[str, ...]) -> tuple[Array, Array]:
    return fit_prior(scored_set(data_dir, name) for name in names)


def main() -> None:
    weights, deviations = _prior_of(parser(__doc__).parse_args().data, tuple(REAL_SETS))
    table = {"Weight": weights, "Shipped": prior.WEIGHTS}
    table |= {"Deviation": deviations, "Shipped deviation": prior.DEVIATIONS}
    print_table(pd.DataFrame(table, SIGNALS), "Signal", digits=2)


if __name__ == "__main__":
    main()
