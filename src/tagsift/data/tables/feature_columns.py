"""The feature columns of a table become X: afresh, or as a model's training rows did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from tagsift._arrays import entries_where
from tagsift._errors import InputError
from tagsift.data.building import Features
from tagsift.data.features import ColumnKind, fit_featuriser
from tagsift.data.formats.columns import Columns, make_features
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.tables import names
from tagsift.data.tables.kinds import holds_file_names, kind_of, read_records
from tagsift.data.tables.leaks import find_leaks
from tagsift.data.tables.numbers import guess_key
from tagsift.data.tables.roles import Roles
from tagsift.data.tables.table import TEXT, Export, Table
from tagsift.data.tables.tag_index import TagIndex

_HEADINGS: dict[ColumnKind, str] = {
    "text": "Text: {} (--text).",
    "image": "Pictures: {} (--image, --ignore).",
    "embedding": "Embedding: {} (--ignore).",
    "number": "Numbers: {} (--ignore).",
    "category": "Categories: {} (--text, --ignore).",
    "date": "Dates: {} (--ignore).",
}


def read_features(
    table: Table, roles: Roles, options: ReadOptions, tag_index: TagIndex, given: sparse.csr_array
) -> Features:
    """`given` are the rows' tags. The table's notes say which columns were used."""
    if options.trained and options.features is None:
        return trained_features(table, roles, options.trained)
    kinds = _kinds(table, roles)
    roles.leave_out(set(roles.features) - set(kinds), "empty")
    unasked = [t for t in [roles.id, *roles.left_out, *kinds] if t and t not in roles.stated]
    files = [title for title in dict.fromkeys(unasked) if holds_file_names(table[title])]
    roles.leave_out(files, "names of files")
    if not table.export.is_matrix:
        roles.leave_out(find_leaks(table, kinds, tag_index, given), "restating the tags")
    kinds = {title: kinds[title] for title in roles.features}
    if options.features is not None:
        # No features, but the texts and pictures by which a person knows a row.
        kinds = {title: kind for title, kind in kinds.items() if kind in ("text", "image")}
        return Features(np.empty((len(table), 0)), read_records(table, kinds, {}), kinds=kinds)
    notes = [
        heading.format(quoted(titles))
        for kind, heading in _HEADINGS.items()
        if (titles := [title for title in kinds if kinds[title] == kind])
    ]
    for reason in dict.fromkeys(roles.left_out.values()):
        titles = [title for title, why in roles.left_out.items() if why == reason]
        notes.append(f"Left out as {reason}: {quoted(titles)} (--text).")
    notes += [f"If {title!r} names pictures, give --image {title!r}." for title in files[:1]]
    if not kinds:
        problem = f"{table.name} has no column to learn from, besides the tags in"
        remedy = "Add the rows' text or measurements, or use --text, --image or --features."
        raise InputError(" ".join([problem, f"{quoted(roles.tags)}.", *notes, remedy]))
    table.notes += notes
    if table.export.is_matrix and "text" not in kinds.values():
        return _plain_numbers(table, dict.fromkeys(kinds, "number"), options)
    conventions = {"id": roles.id} if roles.id else {}
    records = read_records(table, kinds, conventions)
    with _naming(table):
        featuriser, X = fit_featuriser(records, kinds, options.encoder)
    featuriser.conventions.update(conventions)
    return Features(X, records, featuriser)


def trained_features(
    table: Table, roles: Roles, trained: Trained, records_only: bool = False
) -> Features:
    columns = {name: table.columns[title] for name, title in roles.trained.items()}
    if ignored := [name for name, title in roles.trained.items() if title in roles.ignored]:
        columns |= dict.fromkeys(ignored, pa.nulls(len(table), TEXT))
        table.notes.append(
            f"Read as empty, though the model uses it: {quoted(ignored)} (--ignore)."
        )
    renamed = replace(table, columns=columns or table.columns)
    if (featuriser := trained.featuriser) is None:
        kinds: dict[str, ColumnKind] = dict.fromkeys(columns, "number")
        return _plain_numbers(renamed, kinds or _kinds(table, roles), ReadOptions(trained=trained))
    records = read_records(renamed, featuriser.kinds, conventions := dict(featuriser.conventions))
    for column in renamed.select(featuriser.kinds):
        if guess_key(column) in conventions.keys() - featuriser.conventions.keys():
            raise InputError(
                f"{table.name}, column {column.title!r}: its values can be read in two ways, and "
                "the model's rows do not show which. Write them as 2024-12-31 or 1234.5."
            )
    with _naming(table):
        X = np.empty((len(table), 0)) if records_only else featuriser.transform(records)
    if isinstance(X, sparse.csr_array):
        # A model that is given only X can then tell the rows with nothing to go on.
        X = entries_where(X, np.repeat(~featuriser.says_nothing(records, X), np.diff(X.indptr)))
    return Features(X, records, featuriser)


def _kinds(table: Table, roles: Roles) -> dict[str, ColumnKind]:
    kinds = {title: roles.stated.get(title) or kind_of(table[title]) for title in roles.features}
    return {title: kind for title, kind in kinds.items() if kind}


def _plain_numbers(table: Table, kinds: dict[str, ColumnKind], options: ReadOptions) -> Features:
    """The numbers as they are, as from any benchmark file."""
    if others := [title for title, kind in kinds.items() if kind not in ("number", "embedding")]:
        raise InputError(
            f"{table.name}: the model was trained on numbers alone, and {quoted(others)} holds "
            "something else. Leave it out with --ignore, or give the rows' vectors with --features."
        )
    records = read_records(replace(table, export=Export(is_matrix=True)), kinds, {})
    vectors = [title for title in kinds if kinds[title] == "embedding"]
    for title in vectors:
        if len(gaps := np.flatnonzero(records[title].isna())):
            raise InputError(f"{table[title].locate(gaps[0])} is empty. Give every row a vector.")
    parts = [np.stack(records[t].to_list()) if t in vectors else records[t] for t in kinds]
    titles = None if vectors or not kinds or names.are_numbered(list(kinds)) else list(kinds)
    values = np.column_stack([np.empty((len(table), 0)), *parts])
    return make_features(Columns(values, titles), options, table.name, table.notes)


@contextmanager
def _naming(table: Table) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
