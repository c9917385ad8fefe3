"""From a table's cells to a data set."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.building import Tagging, build_dataset
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.containers import open_table
from tagsift.data.tables.containers.columnar import read_frame
from tagsift.data.tables.feature_columns import (
    match_trained,
    new_features,
    shown_columns,
    trained_features,
)
from tagsift.data.tables.finding_tags import are_indicators, tag_names
from tagsift.data.tables.ids import read_ids
from tagsift.data.tables.indicator_columns import IndicatorColumns
from tagsift.data.tables.list_columns import ListColumns
from tagsift.data.tables.names import Expected
from tagsift.data.tables.roles import Roles, find_roles
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Table, as_text
from tagsift.data.tables.vocabulary import Vocabulary, compact, count_spellings, names_file_beside
from tagsift.data.tags import tag_key

_Source: TypeAlias = Path | pd.DataFrame | Table
_Tags = ListColumns | IndicatorColumns


def read_table(source: _Source, options: ReadOptions) -> Dataset:
    """Read a table or an annotation export. The result's notes say what was chosen."""
    table, options = _open(source, options)
    trained = options.trained
    matched = match_trained(table, trained) if trained and options.features is None else {}
    roles = find_roles(table, options, list(matched.values()))
    tags = _read_tags(table, roles.tags, trained.label_names if trained else [])
    truth = _read_tags(table, roles.truth, _spellings(tags))
    table.notes += _tag_notes(roles, tags)
    vocabulary = _vocabulary(table, roles, tags, truth, source, options)
    _leave_out_copies(table, roles, vocabulary)
    ids = read_ids(table, roles.id)

    voters = table.voters.get(roles.tags[0]) if roles.tags else None
    rows = np.arange(len(table)) if voters is None or trained else np.flatnonzero(voters)
    if options.features is not None:
        features = shown_columns(_labelled(table, rows, roles.features), roles)
    elif trained:
        features = trained_features(table, roles, trained, matched)
    else:
        features = new_features(_labelled(table, rows, roles.features), roles, options.encoder)

    def counts(columns: _Tags | None) -> Matrix:
        if columns is None:
            return sparse.csr_array((len(rows), len(vocabulary.names)), dtype=np.int32)
        return vocabulary.counts(columns.lists)[rows]

    votes = counts(tags)
    candidates, true = votes.sign().astype(np.int8), counts(truth).sign().astype(np.int8)
    paths = [path for path in (source, vocabulary.file) if isinstance(path, Path)]
    data = build_dataset(
        table.name,
        Tagging(compact(candidates), compact(true) if truth else None, vocabulary.names),
        features,
        TableSource(paths, table.description, table.suffix, table.render, tags, vocabulary),
        options,
        notes=table.notes,
        ids=[ids[row] for row in rows] if ids else [],
        row_numbers=rows + 1,
        n_file_rows=len(table),
    )
    if voters is not None:
        data.votes, data.voters = compact(votes), voters[rows]
    return data


def read_cells(path: Path) -> pd.DataFrame:
    """Every cell of a table as trimmed text, by its name in the header and its line."""
    expected = Expected(frozenset({"tag", "verdict", "checked", "confidence"}))
    table = open_table(path, expected)
    _check_cells(table)
    cells = {title: as_text(column).to_pylist() for title, column in table.columns.items()}
    return pd.DataFrame(cells, index=list(table.positions), dtype=object)


def _open(source: _Source, options: ReadOptions) -> tuple[Table, ReadOptions]:
    if isinstance(source, Table):
        table = source
    elif not isinstance(source, Path):
        table = read_frame(source)
    else:
        sheet = None
        if archives.format_suffix(source).startswith(".xls") and "!" in "".join(options.tags[:1]):
            sheet, _, first = options.tags[0].rpartition("!")
            options = replace(options, tags=tuple(filter(None, (first, *options.tags[1:]))))
        table = open_table(source, Expected.from_options(options, sheet))
    if not len(table):
        raise InputError(
            f"{table.name} has no rows of data. Check that it was saved whole, with a header."
        )
    _check_cells(table)
    return table, options


def _check_cells(table: Table) -> None:
    for title, column in table.columns.items():
        if column.type in (TEXT, TEXT_LISTS) and column.nbytes > limits.MAX_CELL_CHARACTERS:
            lengths = pc.utf8_length(as_text(column)).to_numpy()
            limits.check_cell(lengths.max(), table.place(lengths.argmax(), title))


def _read_tags(table: Table, titles: list[str], known: Collection[str]) -> _Tags | None:
    if not titles:
        return None
    if are_indicators(table, titles):
        return IndicatorColumns.read(table, tag_names(titles))
    tags = ListColumns.read(table, titles, known)
    lengths = pc.min_max(pc.list_value_length(tags.lists)).as_py()
    is_even = lengths["min"] == lengths["max"] > 2 and not table.voters
    if is_even and set(count_spellings(tags.lists)) <= {"0", "1", "0.0", "1.0", "0.", "1."}:
        raise InputError(
            f"{table.place(0, titles[0])} is a vector of 0s and 1s. List the tags that a row "
            "has, by name or by number, or give each tag a column of its own."
        )
    return tags


def _spellings(tags: _Tags | None) -> Counter[str]:
    counts = Counter[str]() if tags is None else count_spellings(tags.lists)
    counts.update(dict.fromkeys(tags.declared if tags else [], 0))
    return counts


def _vocabulary(
    table: Table,
    roles: Roles,
    tags: _Tags | None,
    truth: _Tags | None,
    source: _Source,
    options: ReadOptions,
) -> Vocabulary:
    spellings, where = _spellings(tags), f"{table.name}, column {quoted(roles.tags)}"
    if not (spellings or options.trained):
        raise InputError(
            f"{where} holds no tag in any row. Tag some rows, or name another column with --tags."
        )
    # The truth may add tags, but has no say in how the others are spelt.
    spellings.update(dict.fromkeys(_spellings(truth), 0))
    if path := _names_file(source, options, spellings):
        vocabulary = Vocabulary.from_file(path, spellings, where)
    else:
        vocabulary = Vocabulary.from_spellings(spellings, where)
    if options.trained:
        vocabulary = vocabulary.for_model(options.trained.label_names)
    table.notes += vocabulary.notes
    return vocabulary


def _names_file(source: _Source, options: ReadOptions, spellings: Collection[str]) -> Path | None:
    if options.labels is None:
        are_numbers = spellings and all(_is_index(spelling) for spelling in spellings)
        return names_file_beside(source) if are_numbers and isinstance(source, Path) else None
    if (path := options.label_path) is not None and not path.is_file():
        raise InputError(f"--labels {path}: there is no such file. Check its name and folder.")
    return path


def _is_index(tag: str) -> bool:
    return tag.isdecimal() and (tag == "0" or tag[0] != "0")


def _tag_notes(roles: Roles, tags: _Tags | None) -> list[str]:
    notes = []
    if isinstance(tags, IndicatorColumns):
        notes.append(f"Tags: one in each of the columns {quoted(roles.tags, 30)} (--tags).")
    elif tags is not None:
        spellings = [part.spelling for part in tags.parts if part.spelling]
        marks = dict.fromkeys(mark for spelling in spellings for mark in spelling.separators)
        split = f", split at {' and '.join(map(repr, marks))}" if marks else ""
        notes.append(f"Tags: {quoted(roles.tags)}{split} (--tags).")
    if roles.truth:
        notes.append(f"Truth, for scoring only: {quoted(roles.truth)} (--truth).")
    return notes


def _leave_out_copies(table: Table, roles: Roles, vocabulary: Vocabulary) -> None:
    """Yes-or-no columns named after the listed tags repeat them, and would give them away."""
    keys = set(map(tag_key, vocabulary.names))
    copies = [title for title in roles.features if tag_key(title) in keys]
    if are_indicators(table, copies):
        roles.left_out |= dict.fromkeys(copies, "copies of the tags")
        roles.features = [title for title in roles.features if title not in roles.left_out]


def _labelled(table: Table, rows: Array, titles: list[str]) -> Table:
    if len(rows) == len(table):
        return table
    n_others = len(table) - len(rows)
    table.notes.append(f"Left out {n_others:,} of {len(table):,} rows, as not labelled yet.")
    columns = {title: table.columns[title].take(rows) for title in titles}
    return replace(table, columns=columns, positions=[table.positions[row] for row in rows])
