"""The feature columns of a table become X: afresh, or as a model's training rows did."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data.building import Features
from tagsift.data.features import ColumnKind, fit_featuriser
from tagsift.data.formats.columns import Columns, make_features
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.tables import names
from tagsift.data.tables.finding_tags import are_indicators
from tagsift.data.tables.kinds import kind_of, read_records
from tagsift.data.tables.roles import Roles
from tagsift.data.tables.spelling import Spelling
from tagsift.data.tables.table import TEXT, Column, Export, Table, titles_of
from tagsift.data.tables.tag_index import TagIndex
from tagsift.data.tags import tag_key

_HEADINGS: dict[ColumnKind, str] = {
    "text": "Text: {} (--text).",
    "image": "Pictures: {} (--image, --ignore).",
    "embedding": "Embedding: {} (--ignore).",
    "number": "Numbers: {} (--ignore).",
    "category": "Categories: {} (--text, --ignore).",
    "date": "Dates: {} (--ignore).",
}
_SCORE = "pred(?:icted|iction)?|prob(?:a|ability)?|scores?|conf(?:idence)?"
_GUESS = re.compile(rf"^(?:{_SCORE})_|_(?:{_SCORE})$")


def read_features(table: Table, roles: Roles, options: ReadOptions) -> Features:
    """The table's notes say which columns were used."""
    if options.trained and options.features is None:
        return trained_features(table, roles, options.trained)
    kinds = _kinds(table, roles)
    if options.features is not None:
        # No features, but the texts and pictures by which a person knows a row.
        kinds = {title: kind for title, kind in kinds.items() if kind in ("text", "image")}
        return Features(np.empty((len(table), 0)), read_records(table, kinds, {}), kinds=kinds)
    if not kinds:
        raise InputError(
            f"{table.name} has no column to learn from, besides the tags in {quoted(roles.tags)}. "
            "Add the rows' text or measurements, name them with --text or --image, or give vectors "
            "with --features."
        )
    for kind, heading in _HEADINGS.items():
        if titles := [title for title in kinds if kinds[title] == kind]:
            table.notes.append(heading.format(quoted(titles)))
    left_out = roles.left_out | {title: "empty" for title in roles.features if title not in kinds}
    for reason in dict.fromkeys(left_out.values()):
        titles = [title for title, why in left_out.items() if why == reason]
        table.notes.append(f"Left out as {reason}: {quoted(titles)} (--text).")
    if table.export.is_matrix and "text" not in kinds.values():
        return _plain_numbers(table, dict.fromkeys(kinds, "number"), options)
    conventions = {"id": roles.id} if roles.id else {}
    records = read_records(table, kinds, conventions)
    with _naming(table):
        featuriser, X = fit_featuriser(records, kinds, options.encoder)
    featuriser.conventions.update(conventions)
    return Features(X, records, featuriser)


def trained_features(table: Table, roles: Roles, trained: Trained) -> Features:
    columns = {name: table.columns[title] for name, title in roles.trained.items()}
    if ignored := [name for name, title in roles.trained.items() if title in roles.ignored]:
        columns |= dict.fromkeys(ignored, pa.nulls(len(table), TEXT))
        table.notes.append(
            f"Read as empty, though the model uses it: {quoted(ignored)} (--ignore)."
        )
    renamed = replace(table, columns=columns or table.columns)
    if (featuriser := trained.featuriser) is None:
        kinds = dict.fromkeys(columns, "number") or _kinds(table, roles)
        return _plain_numbers(renamed, kinds, ReadOptions(trained=trained))
    records = read_records(renamed, featuriser.kinds, dict(featuriser.conventions))
    with _naming(table):
        return Features(featuriser.transform(records), records, featuriser)


def leave_out_copies(table: Table, roles: Roles, tag_index: TagIndex) -> None:
    """Columns that repeat the tags, or hold a model's guesses at them, would give them away."""
    if table.export.is_matrix:
        return
    keys, plain = (
        set(map(tag_key, tag_index.names)),
        set(map(names.plain, tag_index.names[:1000])),
    )
    if are_indicators(named := table.select(t for t in roles.features if tag_key(t) in keys)):
        roles.leave_out(titles_of(named), "copies of the tags")
    scores = [title for title in roles.features if _GUESS.search(names.plain(title))]
    if len(guesses := [t for t in scores if _GUESS.sub("", names.plain(t)) in plain]) > 1:
        roles.leave_out(guesses, "guesses at the tags")
    keys |= set(map(tag_key, tag_index.indices))
    holders = [title for title in roles.features if _holds_tags(table[title], keys)]
    roles.leave_out(holders, "holding the same tags")


def _holds_tags(column: Column, keys: set[str]) -> bool:
    if column.title in names.TEXT or kind_of(column) not in ("category", "text"):
        return False
    cells = [cell[:1000] for cell in column.sample(100)]
    tags = list(map(tag_key, chain(*Spelling.infer(cells, keys).read_all(cells))))
    is_mostly = sum(tag in keys for tag in tags) > 0.8 * len(tags)
    return is_mostly and len(keys.intersection(tags)) > 1 and len(cells) >= 20


def _kinds(table: Table, roles: Roles) -> dict[str, ColumnKind]:
    kinds = {title: roles.stated.get(title) or kind_of(table[title]) for title in roles.features}
    return {title: kind for title, kind in kinds.items() if kind}


def _plain_numbers(table: Table, kinds: dict[str, Any], options: ReadOptions) -> Features:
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
