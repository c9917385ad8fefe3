"""A score for each candidate, made without its own row."""

from tagsift.auditing.scoring.scorer import Scorer
from tagsift.auditing.scoring.scores import ScoredPart, Scores, score

__all__ = ["ScoredPart", "Scorer", "Scores", "score"]
