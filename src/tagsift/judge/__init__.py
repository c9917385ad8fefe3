"""From the evidence on each (row, tag) pair to its probability and its verdict.

Start at `judgement.judge_pairs`. Work and memory follow the pairs, never the rows times the tags.
"""

from tagsift.judge.answers import OTHER_TAGS, Answers, Drawn
from tagsift.judge.deciding import Rules, decide
from tagsift.judge.fitting import Knowledge
from tagsift.judge.judgement import Judgement, judge_pairs
from tagsift.judge.model import Judge
from tagsift.judge.pairs import FEWEST_USES, Pairs, Reason, Verdict
from tagsift.judge.tree import Tree

__all__ = [
    "FEWEST_USES",
    "OTHER_TAGS",
    "Answers",
    "Drawn",
    "Judge",
    "Judgement",
    "Knowledge",
    "Pairs",
    "Reason",
    "Rules",
    "Tree",
    "Verdict",
    "decide",
    "judge_pairs",
]
