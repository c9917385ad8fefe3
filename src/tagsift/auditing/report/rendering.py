"""``report.html``: one file that loads nothing."""

from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tagsift import __version__
from tagsift.auditing.judging import summary as words
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.judging.verdicts import VERDICTS, Judgement
from tagsift.auditing.report.assets import report_assets
from tagsift.auditing.report.confusions import confusions
from tagsift.auditing.report.review import review_data, to_json
from tagsift.data.dataset import Dataset

_MOST_TAGS, _MOST_PAIRS, _MOST_SUGGESTIONS = 2000, 8, 8


def render_report(
    summary: words.Summary,
    counts: Counts,
    by_tag: pd.DataFrame,
    data: Dataset,
    judgement: Judgement,
    *,
    name: str | None = None,
    in_parts: bool = False,
) -> str:
    """The page. `data` and `judgement` may be a sample of the rows that the others describe."""
    review = review_data(data, judgement)
    offered = [item for item in review["items"] if item["given"]]
    suggested = [item for item in review["items"] if not (item["given"] or item["checked"])]
    template = _environment().get_template("report.html")
    return template.render(
        name=name or (data.input_paths[0].name if data.input_paths else None),
        tags_file="the folder tags" if in_parts else "tags.csv",
        suggestions_file="the folder suggestions" if in_parts else "suggestions.csv",
        version=__version__,
        summary=summary,
        words=words,
        verdicts=VERDICTS,
        by_tag=by_tag.head(_MOST_TAGS).to_dict("records"),
        column_of={label: column for column, label in enumerate(data.label_names)},
        histogram=counts.histogram.tolist(),
        pairs=confusions(counts, _MOST_PAIRS).to_dict("records"),
        suggestions=suggested[:_MOST_SUGGESTIONS],
        n_offered=len(offered),
        n_suggested=len(suggested),
        n_sampled=judgement.shape[0],
        review=review,
        **report_assets(),
        review_json=Markup(to_json(review)),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tagsift.auditing.report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Any] = {"n": "{:,}".format, "percent": words.percent, "plural": words.plural}
    environment.filters.update(filters)
    return environment
