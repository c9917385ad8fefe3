"""The feature columns of a table become X: afresh, or as a model's training rows did."""

import re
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
from tagsift.data.tables.records import kind_of, read_records
from tagsift.data.tables.roles import Roles
from tagsift.data.tables.spelling import MalformedListError, Spelling
from tagsift.data.tables.table import TEXT, Column, Export, Table, sample
from tagsift.data.tables.vocabulary import Vocabulary
from tagsift.data.tags import tag_key

_HEADINGS: dict[ColumnKind, str] = {
    "text": "Text: {} (--text).",
    "image": "Pictures: {} (--image, --ignore).",
    "embedding": "Embedding: {} (--ignore).",
    "number": "Numbers: {} (--ignore).",
    "category": "Categories: {} (--text, --ignore).",
    "date": "Dates: {} (--ignore).",
}
_WRAPPER = re.compile(r"^(?:data|Input|fields)\.")
_GUESS = re.compile(
    r"^(?:{0})_|_(?:{0})$".format(
        "pred(?:icted|iction)?|prob(?:a|ability)?|scores?|conf(?:idence)?"
    )
)


def read_features(
    table: Table, roles: Roles, matched: dict[str, str], options: ReadOptions
) -> Features:
    """`matched` is from `match_trained`. The table's notes say which columns were used."""
    if options.features is not None:
        # No features, but the texts and pictures by which a person knows a row.
        kinds = _kinds(table, roles)
        kinds = {title: kinds[title] for title in kinds if kinds[title] in ("text", "image")}
        return Features(np.empty((len(table), 0)), read_records(table, kinds, {}), kinds=kinds)
    if options.trained:
        return trained_features(table, roles, options.trained, matched)
    kinds = _kinds(table, roles)
    if not kinds:
        raise InputError(
            f"{table.name} has no column to learn from, besides the tags in {quoted(roles.tags)}. "
            "Add the rows' text or measurements, name them with --text or --image, or give vectors "
            "with --features."
        )
    for kind, heading in _HEADINGS.items():
        if titles := [title for title in kinds if kinds[title] == kind]:
            table.notes.append(heading.format(quoted(titles)))
    for reason in dict.fromkeys(roles.left_out.values()):
        titles = [title for title, why in roles.left_out.items() if why == reason]
        table.notes.append(f"Left out as {reason}: {quoted(titles)} (--text).")
    if table.export.is_matrix and "text" not in kinds.values():
        return _plain_numbers(table, dict.fromkeys(kinds, "number"), options)
    conventions = {"id": roles.id} if roles.id else {}
    records = read_records(table, kinds, conventions)
    try:
        featuriser, X = fit_featuriser(records, kinds, options.encoder)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
    featuriser.conventions.update(conventions)
    return Features(X, records, featuriser)


def leave_out_copies(table: Table, roles: Roles, vocabulary: Vocabulary) -> None:
    """Columns that repeat the tags, or hold a model's guesses at them, would give them away."""
    if table.export.is_matrix:
        return
    keys = set(map(tag_key, vocabulary.names))
    if are_indicators(
        table, named := [title for title in roles.features if tag_key(title) in keys]
    ):
        roles.leave_out(named, "copies of the tags")
    plain = {names.plain(name) for name in vocabulary.names[:1000]}
    guesses = [t for t in roles.features if _GUESS.search(names.plain(t))]
    guesses = [title for title in guesses if _GUESS.sub("", names.plain(title)) in plain]
    roles.leave_out(guesses if len(guesses) > 1 else [], "guesses at the tags")
    keys |= set(map(tag_key, vocabulary.indices))
    holders = [title for title in roles.features if _holds_tags(table.columns[title], title, keys)]
    roles.leave_out(holders, "holding the same tags")


def _holds_tags(column: Column, title: str, keys: set[str]) -> bool:
    if names.says(names.TEXT, title) or kind_of(column, title) not in ("category", "text"):
        return False
    cells = [cell[:1000] for cell in sample(column, 100).to_pylist()]
    try:
        tags = [tag_key(tag) for tag in chain(*map(Spelling.infer(cells, keys).tags, cells))]
    except MalformedListError:
        return False
    is_mostly = sum(tag in keys for tag in tags) > 0.8 * len(tags)
    return is_mostly and len(keys.intersection(tags)) > 1 and len(cells) >= 20


def match_trained(table: Table, options: ReadOptions) -> dict[str, str]:
    """This table's column for each of a model's, whatever their order and case."""
    if (trained := options.trained) is None or options.features is not None:
        return {}
    wanted = trained.featuriser.kinds if trained.featuriser else trained.feature_layout.get("names")
    # Label Studio's tasks have their columns under "data", and Mechanical Turk's under "Input".
    alike = {names.same(_WRAPPER.sub("", title)): title for title in table.columns}
    alike |= {names.same(title): title for title in table.columns}
    matched = {
        name: name
        if name in table.columns
        else alike.get(names.same(name)) or alike.get(names.same(_WRAPPER.sub("", name)), "")
        for name in wanted or ()
    }
    if not (trained.featuriser or any(matched.values())):
        return {}
    if missing := [name for name, title in matched.items() if not title]:
        raise InputError(
            f"{table.name} lacks the column {quoted(missing)}, which the model was trained with. "
            f"Add it, even if its cells are empty. This one has {quoted(table.columns, 20)}."
        )
    return matched


def trained_features(
    table: Table, roles: Roles, trained: Trained, matched: dict[str, str]
) -> Features:
    featuriser = trained.featuriser
    columns = {name: table.columns[title] for name, title in matched.items()}
    if ignored := [name for name, title in matched.items() if title in roles.ignored]:
        columns |= dict.fromkeys(ignored, pa.nulls(len(table), TEXT))
        table.notes.append(
            f"Read as empty, though the model uses it: {quoted(ignored)} (--ignore)."
        )
    renamed = replace(table, columns=columns) if matched else table
    if featuriser is None:
        kinds = dict.fromkeys(matched, "number") or _kinds(table, roles)
        return _plain_numbers(renamed, kinds, ReadOptions(trained=trained))
    records = read_records(renamed, featuriser.kinds, dict(featuriser.conventions))
    try:
        return Features(featuriser.transform(records), records, featuriser)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error


def _kinds(table: Table, roles: Roles) -> dict[str, ColumnKind]:
    stated: dict[str, ColumnKind] = dict.fromkeys(roles.categories, "category")
    stated.update((title, "text") for title in roles.text)
    stated.update((title, "image") for title in roles.images)
    kinds: dict[str, ColumnKind] = {}
    for title in roles.features:
        if kind := stated.get(title) or kind_of(table.columns[title], title):
            kinds[title] = kind
        else:
            roles.left_out[title] = "empty"
    return kinds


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
            raise InputError(f"{table.locate(gaps[0], title)} is empty. Give every row a vector.")
    parts = [np.stack(records[t].to_list()) if t in vectors else records[t] for t in kinds]
    is_named = not vectors and not all(title.startswith("column ") for title in kinds)
    values = np.column_stack([np.empty((len(table), 0)), *parts])
    columns = Columns(values, list(kinds) if is_named else None)
    return make_features(columns, options, table.name, table.notes)
