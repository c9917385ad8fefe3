"""Prodigy's db-out: a line for each answer, which is a choice of options or a yes to one label."""

from typing import Any

import pyarrow.compute as pc

from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Export, Table

_OWN = {"answer", "options", "config", "flagged", "score", "priority", "spans", "tokens"}
_OWN |= {"versions", "sessions", "view_id", "default", "label", "meta.score", "meta.pattern"}


def adapt(table: Table, options: ReadOptions) -> None:
    if not (table.has("answer", "accept") or table.has("answer", "label", "_input_hash")):
        return
    answer, question = table["answer"], "accept" if table.has("accept") else "label"
    if not answer.is_in("accept", "reject", "ignore", "").all():
        return
    own = [t for t in table.columns if t[0] == "_" or _OWN & {t, t.partition(".")[0]}]
    table.description = "Prodigy export"
    table.export = Export(
        [question],
        labeller=next(filter(table.has, ("_annotator_id", "_session_id")), None),
        bookkeeping=[title for title in own if title != question],
        item="_input_hash" if table.has("_input_hash") else None,
        counted=answer.is_in("accept"),
    )
    if question == "label":
        # A rejected label is an answer too: the row lacks that tag.
        table.export.counted, table.export.one_tag_a_line = answer.is_in("accept", "reject"), True
        table.columns["label"] = pc.if_else(answer.is_in("accept"), table["label"].text(), None)
        render = table.render
        table.render = lambda edits: render({line: _answered(new) for line, new in edits.items()})


def _answered(versions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A dropped tag's line stays, as a rejection."""
    kept = [one for one in versions if not one or one.get("label")]
    kept = [one and {"label": one["label"], "answer": "accept"} for one in kept]
    return kept or [{"answer": "reject"}]
