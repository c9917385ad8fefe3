"""``report.html``, a document that loads nothing and has no script; and a notebook's view."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from tagsift import __version__
from tagsift.auditing.checks import as_sources
from tagsift.auditing.findings import Findings, sentences
from tagsift.auditing.report.examples import gather_examples
from tagsift.auditing.wording import percent, plural

if TYPE_CHECKING:
    from jinja2 import Environment

_MOST_TAGS, _MOST_LABELLERS, _MOST_PROBLEMS, _TAGS_PLOTTED = 300, 300, 4, 8
_LABELLER_PATTERNS = ["spammer", "over-tagger", "under-tagger", "careful", ""]


def render_report(findings: Findings) -> str:
    summary, labellers = findings.summary, findings.labellers
    if labellers is not None:
        order = labellers["pattern"].map(_LABELLER_PATTERNS.index).argsort(kind="stable")
        labellers = labellers.iloc[order[:_MOST_LABELLERS]].to_dict("records")
    # The report is passed around, so it names no folder.
    answers = [
        Path(Path(p).name)
        for p in as_sources(findings.settings.verified)
        if isinstance(p, str | PathLike)
    ]
    return (
        _templates()
        .get_template("report.html")
        .render(
            version=__version__,
            name=findings.source.name,
            summary=summary,
            next_step=sentences.next_step(summary, Path("row-check.csv"), answers),
            patterns=findings.patterns.to_dict("records"),
            examples=gather_examples(findings),
            by_tag=findings.by_tag.head(_MOST_TAGS).to_dict("records"),
            labellers=labellers,
            problems=findings.problems.groupby("kind").head(_MOST_PROBLEMS).to_dict("records"),
        )
    )


def render_for_notebook(findings: Findings) -> str:
    by_tag = findings.by_tag.assign(
        marked=findings.by_tag[["drop", "unsure", "added", "suggested"]].sum(axis=1)
    )
    return (
        _templates()
        .get_template("notebook.html")
        .render(
            summary=findings.summary,
            examples=gather_examples(findings),
            by_tag=by_tag.nlargest(_TAGS_PLOTTED, "marked").query("marked > 0").to_dict("records"),
        )
    )


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(n="{:,.0f}".format, percent=percent, plural=plural)
    templates.globals["words"] = sentences
    return templates
