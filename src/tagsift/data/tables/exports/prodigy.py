"""Prodigy's db-out: a line for each answer, which is a choice of options or a yes to one label."""

from functools import partial

import numpy as np
import pyarrow.compute as pc
from sklearn.utils import murmurhash3_32

from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Edits, Export, Table
from tagsift.data.tags import tag_key

_OWN = {"answer", "options", "config", "flagged", "score", "priority", "spans", "tokens"}
_OWN |= {"versions", "sessions", "view_id", "default", "label", "meta.score", "meta.pattern"}
_TASK = "_task_hash"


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
        items, rejected = table["_input_hash"].cells(), _rejections(table)
        table.columns["label"] = pc.if_else(answer.is_in("accept"), table["label"].text(), None)
        render = table.render
        table.export.rewrite = rewrite = partial(_as_answers, items, rejected, table.has(_TASK))
        table.render = lambda edits: render(rewrite(edits))


def _rejections(table: Table) -> dict[tuple[str, str], int]:
    """The line that rejects each (item, label)."""
    items, labels = table["_input_hash"].cells(), table["label"].cells()
    lines = np.flatnonzero(table["answer"].is_in("reject")).tolist()
    return {(items[line], tag_key(labels[line])): line for line in reversed(lines)}


def _as_answers(
    items: list[str], rejected: dict[tuple[str, str], int], has_hashes: bool, edits: Edits
) -> Edits:
    """A dropped tag's line becomes a rejection, and an added tag's rejection an acceptance.

    An added tag that nobody was asked about gets a new line.
    """
    answers: Edits = {}
    for line, versions in edits.items():
        answers.setdefault(line, [{} if {} in versions else {"answer": "reject"}])
        for label in filter(None, (version.get("label") for version in versions)):
            if (at := rejected.get((items[line], tag_key(str(label))))) is not None:
                answers.setdefault(at, [{}])[0] = {"answer": "accept"}
                continue
            # Prodigy takes lines with the same task hash for answers to the same question.
            own = {_TASK: murmurhash3_32(f"{items[line]} {label}")} if has_hashes else {}
            answers[line].append({"label": label, "answer": "accept", **own})
    return answers
