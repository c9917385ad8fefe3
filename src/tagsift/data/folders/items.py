"""A folder with several lines for an item, which may lie in different files, read a part at a time.

One process gathers the lines' ids and tags, and nothing else. Each item then belongs to the part
that has its first line. A part's cleaned copy is a list of edits, which go back to their own files.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift._blocks import results, tasks
from tagsift.data.folders.layout import Layout
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import ItemPart, Part
from tagsift.data.folders.whole import DESCRIPTION
from tagsift.data.tables.items import number_rows
from tagsift.data.tables.table import Edits, Export, Table, Values, as_text


def as_items(folder: Folder, layout: Layout) -> Folder:
    """The folder with a row for each item. Any other folder is returned as it is."""
    if not layout.has_items:
        return folder
    found = list(results(tasks(partial(_lines, layout), folder.parts), "Gathering the items"))
    keys, own_rows, counted, columns = zip(*found, strict=True)
    # Items are numbered by the line of the folder on which they first stand.
    own_item = number_rows(pa.concat_arrays(keys))
    first_lines = np.unique(own_item, return_index=True)[1]
    rows = [own + part.start for own, part in zip(own_rows, folder.parts, strict=True)]
    owners, is_counted = own_item[np.concatenate(rows)], np.concatenate(counted)
    is_kept = np.full(len(first_lines), layout.keeps_unlabelled)
    is_kept[owners[is_counted]] = True
    kept = np.flatnonzero(is_kept)

    origins = np.column_stack(
        [
            np.repeat(np.arange(len(rows)), list(map(len, rows))),
            np.concatenate([np.arange(len(own)) for own in rows]),
        ]
    )
    cells = {title: pa.concat_arrays([own[title] for own in columns]) for title in columns[0]}
    order = np.flatnonzero(is_counted)
    order = order[np.argsort(owners[order], kind="stable")]
    sorted_owners = owners[order]
    parts: list[Part] = []
    for part in folder.parts:
        ends = np.searchsorted(first_lines[kept], [part.start, part.start + part.n_rows])
        if not len(items := kept[slice(*ends)]):
            continue
        lines = order[slice(*np.searchsorted(sorted_owners, [items[0], items[-1] + 1]))]
        answers = Table(
            str(folder.path),
            DESCRIPTION,
            {title: column.take(lines) for title, column in cells.items()},
            partial(_list_edits, origins[lines]),
            (lines + 1).tolist(),
            can_copy_lines=bool(layout.roles.item),
        )
        export = Export(answers=answers, rows=np.searchsorted(items, owners[lines]))
        fields: dict[str, Any] = vars(part) | {"n_rows": len(items), "start": int(ends[0])}
        fields |= {"lines": first_lines[items] - part.start, "numbers": items + 1, "export": export}
        parts.append(ItemPart(**fields, stored=part))
    return replace(folder, parts=parts)


def stored_pieces(
    folder: Folder, layout: Layout, pieces: list[Path], new_folder: Callable[[], Path]
) -> list[Path]:
    """A cleaned piece for each part of `folder` as it is stored, from those of `as_items`."""
    if not layout.has_items:
        return pieces
    edits: list[Edits] = [{} for _ in folder.parts]
    for piece in pieces:
        for part, line, versions in json.loads(piece.read_bytes()):
            edits[part][line] = versions
    write = partial(_write_piece, layout, new_folder)
    return list(results(tasks(write, folder.parts, list(map(json.dumps, edits))), "Cleaning"))


def _lines(layout: Layout, part: Part) -> tuple[Values, Array, Array, dict[str, Values]]:
    """Each row's item; and for each line of tags, its row, whether it counts, and its cells."""
    table, roles = layout.open(part), layout.roles
    export, tagged = table.export, table.tagged
    return (
        as_text(table.columns[roles.item] if roles.item else pa.nulls(len(table))),
        np.arange(len(table)) if export.rows is None else export.rows,
        np.ones(len(tagged), dtype=bool) if export.counted is None else export.counted,
        {title: tagged.columns[title] for title in [*roles.tags, roles.labeller] if title},
    )


def _list_edits(origins: Array, edits: Edits) -> bytes:
    return json.dumps([[*origins[line].tolist(), new] for line, new in edits.items()]).encode()


def _write_piece(layout: Layout, new_folder: Callable[[], Path], part: Part, edits: str) -> Path:
    by_line = {int(line): versions for line, versions in json.loads(edits).items()}
    (piece := new_folder() / "cleaned.parquet").write_bytes(
        layout.open(part).tagged.render(by_line)
    )
    return piece
