"""Whether differences between methods are more than chance (Demšar, JMLR 2006)."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from tagsift._arrays import Array
from tagsift.experiments.cells import Cell, Contender, Problem, Results
from tagsift.experiments.measures import MEASURES, by_fold

LEVEL = 0.05


class Tally(NamedTuple):
    wins: int
    ties: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}/{self.ties}/{self.losses}"


class Friedman(NamedTuple):
    # Each method's mean rank; 1 is the best.
    ranks: Array
    statistic: float
    p_value: float
    # Nemenyi's: mean ranks that are further apart than this differ.
    critical_difference: float


def paired_test(first: Sequence[float], second: Sequence[float], overlap: float = 0) -> int | None:
    """+1 if `first` is higher by a two-sided paired t-test, -1 if lower, 0 if neither.

    None if fewer than two folds have both values. `overlap`, the ratio of test to training rows,
    gives Nadeau and Bengio's corrected test (Machine Learning, 2003).
    """
    gaps = np.subtract(first, second)
    gaps = gaps[~np.isnan(gaps)]
    if gaps.size < 2:
        return None
    # As a product, so that the same gap in every fold divides nothing by zero.
    error = gaps.std(ddof=1) * math.sqrt(1 / gaps.size + overlap)
    margin = stats.t.isf(LEVEL / 2, gaps.size - 1) * error
    return int(np.sign(gaps.mean())) if abs(gaps.mean()) > max(margin, 1e-12) else 0


def winner(
    results: Results, problem: Problem, pair: tuple[Contender, Contender], measure: str
) -> int | None:
    """+1 if the first contender is better, -1 if worse, 0 if neither, None if untested."""
    first, second = (by_fold(results[Cell(problem, each)].folds, measure) for each in pair)
    if not (first and second):
        return None
    if not problem.is_redrawn:
        # Each fold counts once, or repeats would add degrees of freedom and no evidence.
        first, second = (
            np.reshape(each, (-1, problem.n_folds)).mean(axis=0).tolist()
            for each in (first, second)
        )
    if not MEASURES[measure].higher_is_better:
        first, second = second, first
    # Uncorrected, enough repeats on the same rows would make any gap significant.
    test_share = np.mean(problem.fold >= 0) / (problem.fold.max() + 1)
    is_repeated = len(first) > problem.n_folds
    return paired_test(first, second, test_share / (1 - test_share) if is_repeated else 0)


def tally(
    results: Results,
    problems: Sequence[Problem],
    pair: tuple[Contender, Contender],
    measures: Iterable[str],
) -> Tally:
    """The first contender's record against the second, where both finished."""
    winners = Counter(
        winner(results, problem, pair, measure) for measure in measures for problem in problems
    )
    return Tally(winners[1], winners[0], winners[-1])


def rank(means: Array, measure: str) -> Array:
    """Ranks in each row of a (problems, methods) array. NaN, an unfinished cell, ranks last."""
    losses = -means if MEASURES[measure].higher_is_better else means
    return stats.rankdata(np.where(np.isnan(losses), np.inf, losses), axis=1)


def friedman(ranks: Array) -> Friedman:
    """Friedman's test, corrected for ties, on ranks of shape (n_problems, n_methods).

    SciPy's refuses two methods, and ranks for itself.
    """
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    spread = np.square(centred).sum()
    statistic = (k - 1) * np.square(centred.sum(axis=0)).sum() / spread if spread else 0.0
    q = stats.studentized_range.isf(LEVEL, k, np.inf) / math.sqrt(2)
    difference = q * math.sqrt(k * (k + 1) / (6 * n))
    return Friedman(ranks.mean(axis=0), statistic, stats.chi2.sf(statistic, k - 1), difference)


def alike_groups(test: Friedman) -> list[tuple[float, float]]:
    """The first and last mean rank of each largest group of methods that are not told apart."""
    ranks = sorted(test.ranks)
    # Nemenyi's test only follows a Friedman test that found a difference.
    reach = test.critical_difference if test.p_value < LEVEL else math.inf
    groups, covered = [], 0
    for first, low in enumerate(ranks):
        last = int(np.searchsorted(ranks, low + reach, side="right")) - 1
        if last > max(first, covered):
            groups.append((low, ranks[last]))
            covered = last
    return groups
