from dataclasses import replace

from benchmarks.methods import ranking
from tagsift.experiments.cells import Cell, Contender, Outcome
from tagsift.experiments.reporting.comparison import Comparison


def done(precision, seconds):
    return Outcome("done", [{"average_precision": precision, "cpu_seconds": seconds}])


def test_finishing_only_the_easy_case_does_not_flatter_a_method(problem):
    easy, hard = replace(problem, name="easy"), replace(problem, name="hard")
    slow, steady, never = Contender("slow"), Contender("steady"), Contender("never")
    results = {
        Cell(easy, slow): done(0.8, 4),
        Cell(easy, steady): done(0.9, 1),
        Cell(easy, never): Outcome("refused"),
        Cell(hard, slow): Outcome("timed out"),
        Cell(hard, steady): done(0.3, 2),
        Cell(hard, never): Outcome("refused"),
    }
    table = ranking(Comparison(results))
    lines = [dict(zip(table.header, map(str, row), strict=True)) for row in table.rows]

    assert [line["Method"] for line in lines] == ["steady", "slow", "never"]
    assert [line["AP, all 2"] for line in lines] == ["0.600", "unfinished", "unfinished"]
    assert [line["AP, common 1"] for line in lines] == ["0.900", "0.800", "unfinished"]
    assert [line["Time, common 1"] for line in lines] == ["1.0x", "4.0x", "unfinished"]
