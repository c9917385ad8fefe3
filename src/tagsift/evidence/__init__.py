"""Named columns of evidence beside the scorer's own. Each has a file, and a line in `EVIDENCE`."""

from dataclasses import replace

import numpy as np

from tagsift.evidence.base import Evidence, RowFacts
from tagsift.evidence.given_fit import FitOfGivenTags
from tagsift.evidence.named import Named
from tagsift.evidence.votes import with_votes
from tagsift.judge import Pairs

__all__ = ["EVIDENCE", "Evidence", "RowFacts", "add_evidence"]

EVIDENCE: list[Evidence] = [Named(), FitOfGivenTags()]


def add_evidence(pairs: Pairs, facts: RowFacts) -> Pairs:
    """The scorer's table, with all that the `facts` about its rows can add."""
    pairs = with_votes(_without_scores_on(facts.is_blank, pairs), facts)
    for piece in EVIDENCE:
        if (values := piece.measure(pairs, facts)) is not None:
            pairs = pairs.with_evidence(piece.name, values)
    return pairs


def _without_scores_on(is_blank: np.ndarray, pairs: Pairs) -> Pairs:
    """The scores of a row with nothing to go on say only how common each tag is."""
    if not is_blank.any():
        return pairs
    pairs = pairs.where(pairs.given | ~is_blank[pairs.rows])
    is_scored = pairs.is_scored & ~is_blank[pairs.rows]
    evidence = {name: np.where(is_scored, each, np.nan) for name, each in pairs.evidence.items()}
    return replace(pairs, is_scored=is_scored, is_blank=is_blank, evidence=evidence)
