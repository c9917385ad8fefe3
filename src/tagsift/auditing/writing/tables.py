"""The tables that are as long as the data."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tagsift._arrays import Array
from tagsift.auditing.checks import row_keys
from tagsift.auditing.findings import Findings
from tagsift.auditing.findings.reasons import Reasons
from tagsift.auditing.source import Part
from tagsift.auditing.wording import row_texts, tags_as_text
from tagsift.data.dataset import Dataset
from tagsift.judge import Judge, Pairs, Reason, Verdict
from tagsift.judge.deciding import KEEP_FROM

_ANSWERS = np.array(["drop", "", "keep"], dtype=object)
_OF_GIVEN = np.array(["drop", "unsure", "keep"], dtype=object)
_OF_MISSING = np.array(["drop", "unsure", "add"], dtype=object)
_LONGEST_TEXT = 1000

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class TableMaker:
    """Makes one part's tables, by name."""

    judge: Judge
    reasons: Reasons

    @classmethod
    def of(cls, findings: Findings) -> "TableMaker":
        return cls(
            findings.judgement.judge, Reasons.of(findings.judgement, findings.source.tag_names)
        )

    def __call__(self, part: Part, pairs: Pairs) -> Tables:
        data = part.read_records()
        texts = np.array(row_texts(data, _LONGEST_TEXT), dtype=object)
        reasons = self.reasons.column(pairs)
        tables = {
            "tags": self._given(data, pairs, reasons, texts),
            "suggestions": self._missing(data, pairs, reasons, texts),
        }
        keys, numbers = np.array(row_keys(data), dtype=object), pd.Index(data.row_numbers)
        for table in tables.values():
            table["key"] = keys[numbers.get_indexer(table["row"])]
        if data.votes is not None:
            tables["consensus"] = _consensus(data, pairs, texts)
        return tables

    def _given(self, data: Dataset, pairs: Pairs, reasons: Array, texts: Array) -> pd.DataFrame:
        # A tag that could not be judged, or may not be dropped, is no suspect.
        is_spared = np.isin(
            pairs.reason, [Reason.TOO_LITTLE_EVIDENCE, Reason.PROTECTED, Reason.KEEP_ONE]
        )
        suspicion = np.where(is_spared, np.maximum(pairs.probability, KEEP_FROM), pairs.probability)
        at = np.flatnonzero(pairs.given)
        at = at[np.lexsort((pairs.verdict[at], suspicion[at]))]
        rows, table = pairs.rows[at], _first_columns(data, pairs, at)
        table["verdict"], table["checked"] = (
            _OF_GIVEN[pairs.verdict[at]],
            _ANSWERS[pairs.answer[at] + 1],
        )
        if data.votes is not None:
            table["votes"] = pairs.at(data.votes)[at].astype(int)
            if data.voters is not None:
                table["voters"] = data.voters[rows]
        replacements, is_added = np.full(len(texts), "", object), pairs.kept & ~pairs.given
        if self.judge.one_label:
            replacements[pairs.rows[is_added]] = np.array(data.label_names, object)[
                pairs.tags[is_added]
            ]
        table["replacement"] = np.where(pairs.kept[at], "", replacements[rows])
        return table.assign(reason=reasons[at], text=texts[rows])

    def _missing(self, data: Dataset, pairs: Pairs, reasons: Array, texts: Array) -> pd.DataFrame:
        # A tag that a person turned down is listed, so that the table carries the answer on.
        is_declined = (pairs.answer < 0) & (pairs.row_drawn == 0)[pairs.rows]
        at = np.flatnonzero(~pairs.given & ((pairs.verdict != Verdict.DROP) | is_declined))
        at = at[np.argsort(-pairs.probability[at], kind="stable")]
        return _first_columns(data, pairs, at).assign(
            checked=_ANSWERS[pairs.answer[at] + 1],
            verdict=_OF_MISSING[pairs.verdict[at]],
            reason=reasons[at],
            text=texts[pairs.rows[at]],
        )


def _first_columns(data: Dataset, pairs: Pairs, at: Array) -> pd.DataFrame:
    ids, names = (np.array(texts, dtype=object) for texts in (data.ids, data.label_names))
    rows, confidence = pairs.rows[at], pairs.probability[at].astype(float)
    columns = data.row_numbers[rows], ids[rows], names[pairs.tags[at]], confidence
    return pd.DataFrame(dict(zip(("row", "id", "tag", "confidence"), columns, strict=True)))


def _consensus(data: Dataset, pairs: Pairs, texts: Array) -> pd.DataFrame:
    """One line for each item, however many labellers saw it."""
    kept = pairs.matrix(pairs.kept)
    names = np.array(data.label_names, dtype=object)[kept.indices].tolist()
    tags = tags_as_text([names[a:b] for a, b in pairwise(kept.indptr)], data.label_names)
    return pd.DataFrame({"row": data.row_numbers, "id": data.ids, "tags": tags, "text": texts})
