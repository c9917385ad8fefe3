"""doccano's downloads: one table, or a zip with a file for each labeller."""

import re
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.table import TEXT, Edits, Export, Table, Values, as_text

_LABELLER = "labeller's file"
_CHANCE = 1e-4


def adapt(table: Table, options: ReadOptions) -> None:
    label, export = _label_column(table), table.export
    if table.has("id", "text", "annotation_approver"):
        export.bookkeeping += ["annotation_approver", "user"]
    if not table.has("id", "text", label, "Comments"):
        return
    export.bookkeeping.append("Comments")
    if table.separator and (export.labeller or re.search(r"\w#\w", " ".join(table[label].cells()))):
        export.separator = "#"
    if export.counted is None:
        export.counted = np.arange(len(table)) < _n_opened(~table[label].is_in("", "[]"))


def _n_opened(is_tagged: Array) -> int:
    """doccano writes a row that nobody opened as one with no tag, and people label in order.

    So the last rows were not opened if they have no tag, and are too many for that to be chance.
    """
    end = int(np.flatnonzero(is_tagged).max(initial=-1)) + 1
    share_untagged = (end - is_tagged.sum() + 1) / (end + 2)
    return end if end and share_untagged ** (len(is_tagged) - end) < _CHANCE else len(is_tagged)


def is_per_labeller(files: dict[str, Table]) -> bool:
    """Whether the files are labellers', and not, say, a training and a test set."""
    tables, member = list(files.values()), PurePath(next(iter(files)))
    if member.stem == "all" or not all(one.has("id", _label_column(tables[0])) for one in tables):
        return False
    if all(table.has("Comments") for table in tables):
        return True
    if len(tables) == 1:
        return tables[0].has("text", "label") and member.suffix == ".jsonl"
    ids = [set(table["id"].cells()) for table in tables]
    return len(set().union(*ids)) < sum(map(len, ids))


def join_labellers(files: dict[str, Table], content: bytes, name: str) -> Table:
    """All the files' lines. One with no tag is no vote: its labeller has not been there."""
    tables, renders = list(files.values()), {member: one.render for member, one in files.items()}
    origins = [(member, line) for member, table in files.items() for line in range(len(table))]

    def render(edits: Edits) -> bytes:
        shares: dict[str, Edits] = {member: {} for member in renders}
        for line, versions in edits.items():
            shares[origins[line][0]][origins[line][1]] = versions
        return render_members(content, {m: renders[m](own) for m, own in shares.items()}, name)

    titles = dict.fromkeys(title for table in tables for title in table.columns)
    columns = {title: _stacked(tables, title) for title in titles}
    columns[_LABELLER] = pa.array([PurePath(member).stem for member, _ in origins], TEXT)
    positions = [position for table in tables for position in table.positions]
    joined = Table(name, "doccano export, one file a labeller", columns, render, positions)
    joined.unit, joined.separator = tables[0].unit, tables[0].separator
    (ids, rows), texts = joined["id"].distinct(), joined["text" if "text" in titles else "id"]
    codes, firsts = texts.distinct()[1], np.unique(rows, return_index=True)[1]
    if len(other := np.flatnonzero(codes != codes[firsts][rows])):
        raise InputError(
            f"{name}, id {ids[rows[other[0]]]!r}: another file has a different text under this "
            "id, so they are not one doccano export. Unpack it and name one file."
        )
    is_vote = ~joined[label := _label_column(joined)].is_in("", "[]")
    joined.export = Export([label], id="id", labeller=_LABELLER, item="id", counted=is_vote)
    return joined


def _label_column(table: Table) -> str:
    return next(filter(table.has, ("label", "labels", "cats")), "label")


def _stacked(tables: list[Table], title: str) -> Values:
    parts = [table.columns.get(title, pa.nulls(len(table))) for table in tables]
    kinds = [part.type for part in parts if any(as_text(part).to_pylist())]
    if len(set(kinds)) != 1:
        return pa.concat_arrays(list(map(as_text, parts)))
    return pa.concat_arrays([p if p.type in kinds else pa.nulls(len(p), kinds[0]) for p in parts])
