"""A few changes and doubts to show, each with its row and its reason."""

from base64 import b64encode
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tagsift.auditing.findings import Findings
from tagsift.auditing.findings.reasons import Reasons
from tagsift.auditing.wording import row_texts
from tagsift.data.dataset import Dataset
from tagsift.data.features.pictures import thumbnail
from tagsift.judge import Pairs, Reason, Verdict

_OF_A_KIND, _OF_A_TAG = 6, 2
_LONGEST_TEXT = 1000
# By the verdict, first for a tag that was not given.
_FATES = ["", "suggested", "added", "dropped", "unsure", "kept"]


@dataclass(frozen=True)
class Example:
    row: int
    id: str
    text: str
    picture: str | None  # as a data URL
    tag: str
    tags: list[tuple[str, str]]  # all of the row's, and what became of each
    reason: str


def gather_examples(findings: Findings) -> dict[str, list[Example]]:
    """The clearest pairs that nobody answered, by what became of them."""
    names, judgement = findings.source.tag_names, findings.judgement
    find = partial(_clearest_of_part, Reasons.of(judgement, names))
    lines = [
        line for part in judgement.pairs.map(find).collect("Finding examples") for line in part
    ]
    if not lines:
        return {}
    chosen = _clearest(pd.DataFrame(lines))
    index = np.unique(chosen["index"])
    data = findings.source.rows_at(index)
    texts, examples = row_texts(data, _LONGEST_TEXT), dict[str, list[Example]]()
    for line in chosen.to_dict("records"):
        at = int(index.searchsorted(line["index"]))
        tags = [(names[tag], _FATES[fate]) for tag, fate in line["tags"]]
        row = data.row_numbers[at], data.ids[at], texts[at], _picture(data, at)
        example = Example(*row, names[line["tag"]], tags, line["reason"])
        examples.setdefault(_FATES[line["fate"]], []).append(example)
    return examples


def _clearest_of_part(reasons: Reasons, pairs: Pairs) -> list[dict[str, object]]:
    fates, given = len(Verdict) * pairs.given + pairs.verdict, pairs.given
    is_shown = (pairs.answer == 0) & (pairs.verdict != np.where(given, Verdict.KEEP, Verdict.DROP))
    is_shown &= pairs.reason != Reason.TOO_LITTLE_EVIDENCE
    if reasons.judge.one_label:  # A label's rival is shown beside it.
        is_shown &= given | (pairs.row_sums(given) == 0)[pairs.rows]
    at = np.flatnonzero(is_shown)
    support = np.where(given[at], pairs.probability[at], 1 - pairs.probability[at])
    columns = {"fate": fates[at], "tag": pairs.tags[at], "index": pairs.index[pairs.rows[at]]}
    lines = _clearest(pd.DataFrame(columns, at).assign(support=support))
    at = lines.index.to_numpy()
    of_rows = (range(*pairs.starts[row : row + 2]) for row in pairs.rows[at])
    tags = [
        [
            (pairs.tags[each], fates[each])
            for each in sorted(row, key=lambda each: -fates[each])
            if fates[each]
        ]
        for row in of_rows
    ]
    return lines.assign(
        reason=reasons(pairs, at),
        tags=pd.Series(tags, at, object),
    ).to_dict("records")


def _clearest(lines: pd.DataFrame) -> pd.DataFrame:
    """Of each fate, those with the least support for the row as it was, one a row and few a tag."""
    lines = lines.sort_values("support", kind="stable").drop_duplicates(["fate", "index"])
    return lines.groupby(["fate", "tag"]).head(_OF_A_TAG).groupby("fate").head(_OF_A_KIND)


def _picture(data: Dataset, at: int) -> str | None:
    columns = [name for name, kind in data.kinds.items() if kind == "image"]
    if data.records is None or not columns:
        return None
    jpeg = thumbnail(data.records[columns[0]].iloc[at])
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" if jpeg else None
