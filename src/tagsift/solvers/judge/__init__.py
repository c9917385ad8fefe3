"""From scores and evidence to the probability that each candidate is true.

Work and memory here follow the candidates, never the rows times the tags.
"""

from tagsift.solvers.judge.crowd import LabellerCounts
from tagsift.solvers.judge.judge import DROP_BELOW, KEEP_FROM, Judge, fit_judge
from tagsift.solvers.judge.measuring import Totals, measure
from tagsift.solvers.judge.scored import FEWEST_USES, Scored

__all__ = [
    "DROP_BELOW",
    "FEWEST_USES",
    "KEEP_FROM",
    "Judge",
    "LabellerCounts",
    "Scored",
    "Totals",
    "fit_judge",
    "measure",
]
