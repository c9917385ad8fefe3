"""doccano's downloads: one table, or a zip with a file for each labeller."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.table import TEXT, Column, Edits, Export, Table, as_text, distinct

_LABELS = ("label", "labels", "cats")
_OWN = ["Comments", "annotation_approver", "user"]
_LABELLER = "labeller's file"


def adapt(table: Table, options: ReadOptions) -> None:
    label, columns = _label_column(table), table.columns
    if {"id", "text", "annotation_approver"} <= columns.keys():
        table.export.bookkeeping += _OWN[1:]
    if not {"id", "text", label, "Comments"} <= columns.keys():
        return
    table.export.bookkeeping.append("Comments")
    cells = as_text(columns[label])
    is_joined = pc.any(pc.match_substring_regex(cells, r"\w#\w")).as_py()
    if table.separator and (is_joined or table.export.labeller):
        table.export.separator = "#"
    if table.export.counted is None and (n_empty := pc.equal(cells, "").true_count):
        table.notes.append(
            f"{n_empty:,} rows with no tag count as labelled, though doccano writes rows that "
            "nobody opened in the same way. To leave those out, export only approved documents."
        )


def is_per_labeller(files: dict[str, Table]) -> bool:
    """Whether the files are labellers', and not, say, a training and a test set."""
    tables, member = list(files.values()), PurePath(next(iter(files)))
    label = _label_column(tables[0])
    if member.stem == "all" or not all({"id", label} <= table.columns.keys() for table in tables):
        return False
    if all("Comments" in table.columns for table in tables):
        return True
    if len(tables) == 1:
        return label == "label" and "text" in tables[0].columns and member.suffix == ".jsonl"
    ids = [set(as_text(table.columns["id"]).to_pylist()) for table in tables]
    return len(set().union(*ids)) < sum(map(len, ids))


def join_labellers(files: dict[str, Table], content: bytes, name: str) -> Table:
    """All the files' lines. One with no tag is no vote: its labeller has not been there."""
    tables = list(files.values())
    label, lengths = _label_column(tables[0]), list(map(len, tables))
    titles = dict.fromkeys(title for table in tables for title in table.columns)
    columns = {title: _stacked(tables, title) for title in titles}
    members = pa.array([PurePath(member).stem for member in files], TEXT)
    columns[_LABELLER] = members.take(np.repeat(np.arange(len(tables)), lengths))
    ids, rows = distinct(columns["id"])
    texts = distinct(columns.get("text", columns["id"]))[1]
    if len(other := np.flatnonzero(texts != texts[np.unique(rows, return_index=True)[1]][rows])):
        raise InputError(
            f"{name}, id {ids[rows[other[0]]]!r}: another file has a different text under this "
            "id, so they are not one doccano export. Unpack it and name one file."
        )
    renders = {member: table.render for member, table in files.items()}
    is_vote = pc.invert(pc.is_in(as_text(columns[label]), pa.array(["", "[]"], TEXT)))
    return Table(
        name,
        "doccano export, one file a labeller",
        columns,
        partial(_render, content, name, renders, [0, *accumulate(lengths)]),
        [position for table in tables for position in table.positions],
        tables[0].unit,
        separator=tables[0].separator,
        export=Export(
            [label], id="id", labeller=_LABELLER, item="id", counted=is_vote.to_numpy(False)
        ),
    )


def _label_column(table: Table) -> str:
    return next((title for title in _LABELS if title in table.columns), _LABELS[0])


def _stacked(tables: list[Table], title: str) -> Column:
    parts = [table.columns.get(title, pa.nulls(len(table))) for table in tables]
    kinds = {part.type for part in parts if as_text(part).unique().to_pylist() != [""]}
    if len(kinds) != 1:
        return pa.concat_arrays(list(map(as_text, parts)))
    kind = kinds.pop()
    return pa.concat_arrays([p if p.type == kind else pa.nulls(len(p), kind) for p in parts])


def _render(
    content: bytes,
    name: str,
    renders: dict[str, Callable[[Edits], bytes]],
    starts: list[int],
    edits: Edits,
) -> bytes:
    shares: list[Edits] = [{} for _ in renders]
    for line, versions in edits.items():
        at = bisect_right(starts, line) - 1
        shares[at][line - starts[at]] = versions
    files = {member: renders[member](own) for member, own in zip(renders, shares, strict=True)}
    return render_members(content, files, name)
