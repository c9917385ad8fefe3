"""Prodigy's db-out: a line for each answer, which is a choice of options or a yes to one label."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Edits, Export, Table, as_text, distinct

_ANSWERS = {"accept", "reject", "ignore", ""}
_OWN = {"answer", "options", "config", "flagged", "score", "priority", "spans", "tokens"}
_OWN |= {"versions", "sessions", "view_id", "default", "label", "meta.score", "meta.pattern"}


def adapt(table: Table, options: ReadOptions) -> None:
    columns = table.columns
    if "answer" not in columns or columns.keys().isdisjoint({"accept", "_input_hash"}):
        return
    question = next((title for title in ("accept", "label") if title in columns), None)
    words, codes = distinct(columns["answer"])
    if question is None or not set(words) <= _ANSWERS:
        return
    answers = np.array(words)[codes]
    own = [t for t in columns if t[0] == "_" or not _OWN.isdisjoint({t, t.partition(".")[0]})]
    table.description = "Prodigy export"
    table.export = Export(
        [question],
        labeller=next((t for t in ("_annotator_id", "_session_id") if t in columns), None),
        bookkeeping=[title for title in own if title != question],
        item="_input_hash" if "_input_hash" in columns else None,
        counted=answers == "accept",
    )
    if question == "label":
        # A rejected label is an answer too: the row lacks that tag.
        table.export.counted = np.isin(answers, ["accept", "reject"])
        table.export.one_tag_a_line = True
        columns["label"] = pc.if_else(answers == "accept", as_text(columns["label"]), None)
        table.render = partial(_render_verdicts, table.render)


def _render_verdicts(render: Callable[[Edits], bytes], edits: Edits) -> bytes:
    """A dropped tag's line stays, as a rejection."""

    def answered(values: dict[str, Any]) -> dict[str, Any]:
        if values.get("label"):
            return {"label": values["label"], "answer": "accept"}
        return {"answer": "reject"} if values else {}

    dropped = [{"label": None}]
    return render({line: list(map(answered, ones or dropped)) for line, ones in edits.items()})
