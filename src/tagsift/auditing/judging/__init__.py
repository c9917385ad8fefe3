"""From scores, checks and a policy to verdicts and their figures."""

from tagsift.auditing.judging.deciding import Judged, judge
from tagsift.auditing.judging.findings import Findings, sum_up
from tagsift.auditing.judging.policy import Policy

__all__ = ["Findings", "Judged", "Policy", "judge", "sum_up"]
