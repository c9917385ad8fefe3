from dataclasses import replace

import numpy as np
import pytest

from benchmarks.methods import figures, leaderboard
from tagsift.experiments.cells import Cell, Contender, Outcome
from tagsift.experiments.running.worker import run_fold
from tests.experiments.estimators import Ridge


def done(precision):
    return Outcome("done", [{"average_precision": precision}])


def test_finishing_only_the_easy_set_does_not_flatter_a_method(problem):
    easy, hard = replace(problem, name="easy"), replace(problem, name="hard")
    slow, steady = Contender("slow"), Contender("steady")
    results = {
        Cell(easy, slow): done(0.8),
        Cell(easy, steady): done(0.9),
        Cell(hard, slow): Outcome("timed out"),
        Cell(hard, steady): done(0.3),
    }
    table = leaderboard(figures(results))
    lines = [dict(zip(table.header, map(str, row), strict=True)) for row in table.rows[:-1]]
    assert [(line["Method"], line["real AP"]) for line in lines] == [
        ("steady", "0.600"),
        ("slow", "unfinished"),
    ]


def test_errors_are_the_share_of_wrong_verdicts(problem):
    cell, data = Cell(problem, Contender("tests.experiments.estimators:Ridge")), problem.data
    X, candidates, truth = (
        part[problem.fold != 0] for part in (data.X, data.candidates, data.truth)
    )
    expected = np.mean((Ridge().fit(X, candidates).credible_labels_ != truth)[candidates > 0])
    assert figures({cell: run_fold(cell, 0)}).Errors.item() == pytest.approx(expected)
