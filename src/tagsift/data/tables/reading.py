"""From a table to a data set: find each column's role, gather the items, and read their tags."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.building import Tagging, build_dataset
from tagsift.data.dataset import Dataset
from tagsift.data.options import ReadOptions
from tagsift.data.tables import exports
from tagsift.data.tables.containers.columnar import read_frame
from tagsift.data.tables.feature_columns import leave_out_copies, match_trained, read_features
from tagsift.data.tables.ids import id_cells, read_ids
from tagsift.data.tables.items import gather_items
from tagsift.data.tables.label_file import join_label_file
from tagsift.data.tables.labellers import Annotations
from tagsift.data.tables.names import Expected
from tagsift.data.tables.opening import open_table
from tagsift.data.tables.roles import Roles, find_roles
from tagsift.data.tables.signs import warn_of_misreading
from tagsift.data.tables.splits import read_split
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Table, as_text, number_rows
from tagsift.data.tables.tag_reading import TagReading
from tagsift.data.tags import compact


def read_table(source: Any, options: ReadOptions) -> Dataset:
    """Read a path, a frame or a `Table`. The result's notes say what was chosen."""
    return read_with_choices(source, options)[0]


def read_with_choices(source: Any, options: ReadOptions) -> tuple[Dataset, Roles, TagReading]:
    """Also what was settled, by which other parts of the same data can be read alike."""
    table, options = _open(source, options)
    matched = match_trained(table, options)
    roles = _find_roles(table, options, list(matched.values()))
    if options.annotations is not None and not roles.tags:
        options = _join_annotations(table, roles, options)
    owners = number_rows(table.columns[roles.item]) if roles.item else table.export.rows
    items = gather_items(table, owners, keep_unlabelled=options.trained is not None)
    if not len(items.table):
        raise InputError(f"{table.name} has no labelled row. Label some first.")
    reading, lists, true_lists = TagReading.settle(table, roles, owners, items.differing, options)
    vocabulary = reading.vocabulary
    roles.leave_out(items.differing, "not the same in all the lines of an item")
    leave_out_copies(table, roles, vocabulary)

    lines, tags = vocabulary.pairs(lists)
    data = build_dataset(
        table.name,
        Tagging(
            compact(reading.matrix(items, lines, tags)),
            compact(reading.true_matrix(table, items, true_lists)) if roles.truth else None,
            vocabulary.names,
        ),
        ids=read_ids(items.table, roles.id),
        is_test=read_split(items.table, roles.split) if roles.split else None,
        features=read_features(items.table, roles, matched, options),
        source=reading.source(table, items),
        options=options,
        notes=table.notes,
        row_numbers=items.numbers,
        n_file_rows=items.n_items,
    )
    if options.annotations is None:
        reading.record_votes(data, table, items, lines, tags)
    if reading.tags is not None and options.trained is None:
        warn_of_misreading(data, table.name, reading.tags, lines, tags, options)
    return data, roles, reading


def read_cells(path: Path) -> pd.DataFrame:
    """Every cell of a table as trimmed text, by its name in the header and its line."""
    expected = Expected(frozenset({"tag", "verdict", "checked", "confidence"}))
    table = open_table(path, expected)
    _check_cells(table)
    cells = {title: as_text(column).to_pylist() for title, column in table.columns.items()}
    return pd.DataFrame(cells, index=list(table.positions), dtype=object)


def _open(source: Any, options: ReadOptions) -> tuple[Table, ReadOptions]:
    if isinstance(source, Path):
        sheet = None
        if archives.format_suffix(source).startswith(".xls") and "!" in "".join(options.tags[:1]):
            sheet, _, first = options.tags[0].rpartition("!")
            options = replace(options, tags=tuple(filter(None, (first, *options.tags[1:]))))
        source = open_table(source, Expected.from_options(options, sheet))
    table = source if isinstance(source, Table) else read_frame(source)
    if not len(table):
        raise InputError(
            f"{table.name} has no rows of data. Check that it was saved whole, with a header."
        )
    _check_cells(table)
    return join_label_file(exports.adapt(table, options), options), options


def _check_cells(table: Table) -> None:
    for title, column in table.columns.items():
        if column.type in (TEXT, TEXT_LISTS) and column.nbytes > limits.MAX_CELL_CHARACTERS:
            lengths = pc.utf8_length(as_text(column)).to_numpy()
            limits.check_cell(lengths.max(), table.locate(lengths.argmax(), title))


def _find_roles(table: Table, options: ReadOptions, trained: list[str]) -> Roles:
    """With a file of annotations, ``--labeller`` names a column of that."""
    own = options if options.annotations is None else replace(options, labeller=None)
    return find_roles(table, own, trained)


def _join_annotations(table: Table, roles: Roles, options: ReadOptions) -> ReadOptions:
    """A table with no tags takes those of its annotations, which are then what is cleaned."""
    given, numbers = Annotations.open(options), np.arange(1, len(table) + 1)
    rows = given.rows(id_cells(table, roles.id) if roles.id else None, numbers)
    given.check_matched(rows >= 0)
    table.export = replace(table.export, answers=given.table, rows=rows.clip(0), counted=rows >= 0)
    roles.tags, roles.labeller = given.table.export.questions, given.table.export.labeller
    table.notes.append(given.note)
    return replace(options, annotations=None)
