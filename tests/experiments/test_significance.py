import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tagsift.experiments.cells import Cell, Contender, Outcome
from tagsift.experiments.protocol import Resampling, draw_problems
from tagsift.experiments.significance import (
    Friedman,
    alike_groups,
    friedman,
    paired_test,
    rank,
    winner,
)


def test_the_paired_test_agrees_with_scipy():
    rng, winners = np.random.default_rng(0), set()
    for _ in range(100):
        first = rng.normal(size=5)
        second = first + rng.normal(rng.normal(), size=5)
        test = stats.ttest_rel(first, second)
        assert paired_test(first, second) == np.sign(test.statistic) * (test.pvalue < 0.05)
        winners.add(paired_test(first, second))
    assert winners == {-1, 0, 1}


def test_the_paired_test_without_variance_or_without_pairs():
    assert paired_test([1, 2, 3], [1, 2, 3]) == 0
    assert paired_test([1, 2, 3], [0, 1, 2]) == 1
    assert paired_test([1, 2], [0, math.nan]) is None


def test_friedman_agrees_with_scipy_under_ties():
    means = np.random.default_rng(0).integers(4, size=(14, 4)).astype(float)
    test, expected = friedman(rank(means, "coverage")), stats.friedmanchisquare(*means.T)
    assert (test.statistic, test.p_value) == pytest.approx(tuple(expected))
    # Tables of Nemenyi's test give q = 2.569 for four methods.
    assert test.critical_difference == pytest.approx(2.569 * math.sqrt(20 / 84), abs=1e-3)


def test_ranks_follow_the_measure_and_put_unfinished_cells_last():
    means = np.array([[0.2, np.nan, 0.7, np.nan]])
    assert rank(means, "average_precision").tolist() == [[2, 3.5, 1, 3.5]]
    assert rank(means, "ranking_loss").tolist() == [[1, 3.5, 2, 3.5]]


def test_bars_join_the_methods_that_are_not_told_apart():
    test = Friedman(np.array([2.4, 1.0, 1.5, 1.9, 5.0]), 20.0, 0.001, critical_difference=1.0)
    assert alike_groups(test) == [(1.0, 1.9), (1.5, 2.4)]
    assert alike_groups(test._replace(p_value=0.2)) == [(1.0, 5.0)]


@pytest.mark.parametrize(("t", "expected"), [(2.2, 0), (2.3, 1), (-2.3, -1)])
def test_repeats_get_the_corrected_test(problem, t, expected):
    # Two repeats of five folds: the variance of the mean gap is 1/10 + 1/4 of that of a gap,
    # and the two-sided critical value at nine degrees of freedom is 2.262.
    problem = replace(problem, fold=np.arange(60) % 5, n_folds=5)
    gaps = stats.zscore(np.arange(10), ddof=1) + t * np.sqrt(1 / 10 + 1 / 4)
    pair = Contender("a"), Contender("b")
    results = {
        Cell(problem, contender): Outcome("done", [{"macro_f1": value} for value in values])
        for contender, values in zip(pair, [gaps, np.zeros(10)], strict=True)
    }
    assert winner(results, problem, pair, "macro_f1") == expected


@pytest.mark.parametrize(("level", "expected"), [(None, 0), (3, 1)])
def test_repeats_on_the_same_folds_and_tags_are_no_new_evidence(problem, level, expected):
    clean, gaps = replace(problem.data, candidates=problem.data.truth), [0.1, 0.2, 0.4]
    problem = draw_problems("toy", clean, level, Resampling(problem.fold, repeats=10))[0]
    pair = Contender("a"), Contender("b")
    results = {
        Cell(problem, contender): Outcome("done", [{"macro_f1": value} for value in 10 * values])
        for contender, values in zip(pair, [gaps, [0, 0, 0]], strict=True)
    }
    assert stats.ttest_1samp(gaps, 0).pvalue > 0.05
    assert winner(results, problem, pair, "macro_f1") == expected
