"""What an audit found: the counts, the small tables, and the summary in figures and in words."""

from tagsift.auditing.findings.gathering import Findings, gather_findings
from tagsift.auditing.findings.summary import Summary

__all__ = ["Findings", "Summary", "gather_findings"]
