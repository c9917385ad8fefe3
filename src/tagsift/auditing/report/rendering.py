"""``report.html``: one file that loads nothing."""

from html import escape

from tagsift.auditing.findings import Findings
from tagsift.auditing.findings.sentences import describe


def render_report(findings: Findings) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in describe(findings.summary))
