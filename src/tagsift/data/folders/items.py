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
from tagsift.data.folders.parts import ItemRowGroups, RowGroups
from tagsift.data.folders.whole import DESCRIPTION
from tagsift.data.tables.items import gather_items, number_rows
from tagsift.data.tables.table import Edits, Export, Table, Values, as_text


def as_items(folder: Folder, layout: Layout) -> Folder:
    """The folder with a row for each item. Any other folder is returned as it is."""
    if not layout.has_items:
        return folder
    found = list(results(tasks(partial(_lines, layout), folder.parts), "Gathering the items"))
    keys, own_rows, counted, columns = zip(*found, strict=True)
    # Items are numbered by the line of the folder on which they first stand.
    own_item = number_rows(pa.concat_arrays(keys))
    rows = [own + part.start for own, part in zip(own_rows, folder.parts, strict=True)]
    origins = np.vstack([np.c_[np.full(n, at), :n] for at, n in enumerate(map(len, rows))])
    cells = {title: pa.concat_arrays([own[title] for own in columns]) for title in columns[0]}
    numbers = range(1, len(origins) + 1)
    answers = Table(str(folder.path), DESCRIPTION, cells, partial(_list_edits, origins), numbers)
    answers.can_copy_lines = bool(layout.roles.item)
    export = Export(rows=own_item[np.concatenate(rows)], counted=np.concatenate(counted))
    firsts = np.unique(own_item, return_index=True)[1].tolist()
    whole = replace(answers, columns={}, positions=firsts, export=export)
    items = gather_items(whole, None, layout.keeps_unlabelled)

    first_lines, order = np.array(items.table.positions), np.argsort(items.rows, kind="stable")
    owners, parts = items.rows[order], list[RowGroups]()
    for part in folder.parts:
        start, end = np.searchsorted(first_lines, [part.start, part.start + part.n_rows]).tolist()
        lines = order[slice(*np.searchsorted(owners, [start, end]))]
        own = replace(answers.take(lines), render=partial(_list_edits, origins[lines]))
        export = Export(answers=own, rows=items.rows[lines] - start)
        fields: dict[str, Any] = vars(part) | {"n_rows": end - start, "start": start}
        fields |= {"lines": first_lines[start:end] - part.start, "export": export}
        if end > start:
            parts.append(ItemRowGroups(**fields, stored=part, numbers=items.numbers[start:end]))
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


def _lines(layout: Layout, part: RowGroups) -> tuple[Values, Array, Array, dict[str, Values]]:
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


def _write_piece(
    layout: Layout, new_folder: Callable[[], Path], part: RowGroups, edits: str
) -> Path:
    by_line = {int(line): versions for line, versions in json.loads(edits).items()}
    piece = new_folder() / "cleaned.parquet"
    piece.write_bytes(layout.open(part).tagged.render(by_line))
    return piece
