"""``report.html``: one file that loads nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tagsift import __version__
from tagsift.auditing.judging import Findings
from tagsift.auditing.judging import summary as words
from tagsift.auditing.judging.verdicts import VERDICTS, Verdicts
from tagsift.auditing.report.assets import COMPONENTS, PAGE, inline
from tagsift.auditing.report.confusions import confusions
from tagsift.auditing.report.review import review_data, to_json
from tagsift.auditing.wording import percent, plural
from tagsift.data.dataset import Dataset

_MOST_TAGS, _MOST_LABELLERS, _MOST_PAIRS, _MOST_SUGGESTIONS = 2000, 300, 8, 8
_OWN_ASSETS = ("report.css", "review.css", "ledger.js", "review.js", "sorting.js")

_TEMPLATES = Environment(
    loader=PackageLoader("tagsift.auditing.report", "page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(n="{:,.0f}".format, percent=percent, plural=plural)


def render_report(findings: Findings, data: Dataset, verdicts: Verdicts) -> str:
    """The page. `data` and `verdicts` may be of some of the rows that the `findings` describe."""
    parts, labellers = findings.judged.scores.parts, findings.labellers
    if labellers is not None:
        labellers = labellers.head(_MOST_LABELLERS).to_dict("records")
    review = review_data(data, verdicts, findings.judged.checks.seed)
    offered = [item for item in review["items"] if item["given"]]
    suggested = [item for item in review["items"] if not (item["given"] or item["checked"])]
    return _TEMPLATES.get_template("report.html").render(
        name=parts.name,
        tags_file="the folder tags" if parts.on_cluster else "tags.csv",
        suggestions_file="the folder suggestions" if parts.on_cluster else "suggestions.csv",
        version=__version__,
        summary=findings.summary,
        words=words,
        verdicts=VERDICTS,
        by_tag=findings.by_tag.head(_MOST_TAGS).to_dict("records"),
        labellers=labellers,
        column_of={label: column for column, label in enumerate(data.label_names)},
        histogram=findings.counts.histogram.tolist(),
        pairs=confusions(findings.counts, _MOST_PAIRS).to_dict("records"),
        suggestions=suggested[:_MOST_SUGGESTIONS],
        n_offered=len(offered),
        n_suggested=len(suggested),
        n_sampled=verdicts.shape[0],
        review=review,
        **inline([*COMPONENTS, *map(PAGE.joinpath, _OWN_ASSETS)], "img-src data:"),
        review_json=Markup(to_json(review)),
    )
