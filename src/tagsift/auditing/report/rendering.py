"""``report.html``: one file that loads nothing."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tagsift import __version__
from tagsift.auditing.judging import summary as words
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.judging.verdicts import VERDICTS, Judgement
from tagsift.auditing.report.confusions import confusions
from tagsift.auditing.report.review import review_data, to_json
from tagsift.data.dataset import Dataset

_MOST_TAGS, _MOST_PAIRS, _MOST_SUGGESTIONS = 2000, 8, 8
_SCRIPTS = ("ledger.js", "evidence.js", "review.js", "sorting.js")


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
    style = _source("report.css")
    script = '"use strict";\n' + "\n".join(map(_source, _SCRIPTS))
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
        policy=_policy(style, script),
        style=Markup(style),
        script=Markup(script),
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


def _source(name: str) -> str:
    return (files("tagsift.auditing.report") / "page" / name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Only this style and this script may run, and nothing may be fetched."""
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        for text in (style, script)
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "base-uri 'none'; form-action 'none'"
    )
