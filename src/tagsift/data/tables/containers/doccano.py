"""doccano's download with one file per labeller."""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data.tables.containers.bookkeeping import DOCCANO_LABELS, mark_bookkeeping
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.list_columns import Change, ListColumns
from tagsift.data.tables.table import TEXT_LISTS, Column, Edits, Table, as_text
from tagsift.data.tags import tag_key


@dataclass
class _Labeller:
    member: str
    table: Table
    tags: ListColumns
    # This labeller's row and tags for each row of the joined table that is in their file.
    rows: dict[int, int]
    given: dict[int, list[str]]


def is_per_labeller(files: dict[str, Table]) -> bool:
    """Whether the files are about the same rows, and not, say, a training and a test set."""
    tables = list(files.values())
    label = _label_column(tables[0])
    if not all({"id", label} <= table.columns.keys() for table in tables):
        return False
    if len(tables) == 1:
        member = PurePath(*files)
        is_like_doccano = label == "label" and "text" in tables[0].columns
        return is_like_doccano and member.suffix == ".jsonl" and member.stem != "all"
    ids = [set(as_text(table.columns["id"]).to_pylist()) for table in tables]
    return len(set().union(*ids)) < sum(map(len, ids))


def join_labellers(tables: dict[str, Table], content: bytes, name: str) -> Table:
    """One row for each id, in which an empty list is no vote: the labeller has not been there."""
    label = _label_column(next(iter(tables.values())))
    joined: dict[str, int] = {}
    labellers, firsts, offset = [], [], 0
    for member, table in tables.items():
        tags = ListColumns.read(table, [label])
        labeller = _Labeller(member, table, tags, {}, {})
        ids = as_text(table.columns["id"]).to_pylist()
        for row, (row_id, given) in enumerate(zip(ids, tags.lists.to_pylist(), strict=True)):
            if row_id not in joined:
                joined[row_id] = len(joined)
                firsts.append(offset + row)
            if joined[row_id] in labeller.rows:
                raise InputError(f"{table.place(row, 'id')}: {row_id!r} repeats. Remove one row.")
            labeller.rows[joined[row_id]], labeller.given[joined[row_id]] = row, given
        labellers.append(labeller)
        offset += len(table)
    _check_same_texts(labellers)

    titles = dict.fromkeys(title for table in tables.values() for title in table.columns)
    columns = {
        title: _stacked(list(tables.values()), title).take(firsts or pa.array([], "int64"))
        for title in titles
    }
    ballots = [
        [{tag_key(tag): tag for tag in one.given[row]} for one in labellers if one.given.get(row)]
        for row in range(len(joined))
    ]
    votes = [[tag for ballot in row for tag in ballot.values()] for row in ballots]
    columns[label] = pa.array(votes, TEXT_LISTS)
    table = Table(
        name,
        "doccano export, one file a labeller",
        columns,
        partial(_render, content, name, labellers),
        range(1, len(joined) + 1),
        voters={label: np.array(list(map(len, ballots)), dtype=np.int32)},
    )
    return mark_bookkeeping(table)


def _label_column(table: Table) -> str:
    return next((title for title in DOCCANO_LABELS if title in table.columns), DOCCANO_LABELS[0])


def _check_same_texts(labellers: list[_Labeller]) -> None:
    texts: dict[int, str] = {}
    for labeller in (one for one in labellers if "text" in one.table.columns):
        cells = as_text(labeller.table.columns["text"]).to_pylist()
        for joined, row in labeller.rows.items():
            if texts.setdefault(joined, cells[row]) != cells[row]:
                raise InputError(
                    f"{labeller.table.place(row, 'text')}: another file in the zip has a different "
                    "text under this id, so they are not one export. Unpack it and name one file."
                )


def _stacked(tables: list[Table], title: str) -> Column:
    parts = [table.columns.get(title) for table in tables]
    if len({part.type for part in parts if part is not None}) > 1:
        parts = [None if part is None else as_text(part) for part in parts]
    kind = next(part.type for part in parts if part is not None)
    return pa.concat_arrays(
        [
            pa.nulls(len(table), kind) if part is None else part
            for table, part in zip(tables, parts, strict=True)
        ]
    )


def _render(content: bytes, name: str, labellers: list[_Labeller], edits: Edits) -> bytes:
    """A dropped tag leaves every file, and an added one joins the first that has a vote."""
    cells = {row: tags for column in edits.values() for row, tags in column.items()}
    changes: list[dict[int, Change]] = [{} for _ in labellers]
    for row, tags in cells.items():
        kept = set(map(tag_key, tags))
        given = {tag_key(tag) for one in labellers for tag in one.given.get(row, [])}
        added = [tag for tag in tags if tag_key(tag) not in given]
        for labeller, own in zip(labellers, changes, strict=True):
            if labeller.given.get(row):
                dropped = {tag for tag in labeller.given[row] if tag_key(tag) not in kept}
                if dropped or added:
                    own[labeller.rows[row]], added = Change(dropped, added), []
    files = {
        labeller.member: labeller.table.render(labeller.tags.edits(own))
        for labeller, own in zip(labellers, changes, strict=True)
    }
    return render_members(content, files, name)
