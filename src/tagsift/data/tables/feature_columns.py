"""The feature columns of a table become X: afresh, or as a model's training rows did."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data.building import Features
from tagsift.data.features import ColumnKind, fit_featuriser
from tagsift.data.messages import quoted
from tagsift.data.options import Trained
from tagsift.data.tables import names
from tagsift.data.tables.records import kind_of, read_records
from tagsift.data.tables.roles import Roles
from tagsift.data.tables.table import TEXT, Table

_HEADINGS: dict[ColumnKind, str] = {
    "text": "Text: {} (--text).",
    "embedding": "Embedding: {} (--ignore).",
    "number": "Numbers: {} (--ignore).",
    "category": "Categories: {} (--text, --ignore).",
    "date": "Dates: {} (--ignore).",
}


def shown_columns(table: Table, roles: Roles) -> Features:
    """No features, but the texts and pictures by which a person knows a row."""
    kinds = {t: kind for t, kind in _kinds(table, roles).items() if kind in ("text", "image")}
    return Features(np.empty((len(table), 0)), read_records(table, kinds, {}), kinds=kinds)


def new_features(table: Table, roles: Roles, encoder: str | None) -> Features:
    """Fit the features, and add to the table's notes which columns they come from."""
    kinds = _kinds(table, roles)
    if not kinds:
        raise InputError(
            f"{table.name} has no column to learn from, besides the tags in {quoted(roles.tags)}. "
            "Add the rows' text or measurements, or name the columns with --tags and --text."
        )
    for kind, heading in _HEADINGS.items():
        if titles := [title for title in kinds if kinds[title] == kind]:
            table.notes.append(heading.format(quoted(titles)))
    for reason in dict.fromkeys(roles.left_out.values()):
        titles = [title for title, why in roles.left_out.items() if why == reason]
        table.notes.append(f"Left out as {reason}: {quoted(titles)} (--text).")
    conventions = {"id": roles.id} if roles.id else {}
    records = read_records(table, kinds, conventions)
    try:
        featuriser, X = fit_featuriser(records, kinds, encoder)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
    featuriser.conventions.update(conventions)
    return Features(X, records, featuriser)


def match_trained(table: Table, trained: Trained) -> dict[str, str]:
    """This table's column for each of a model's, whatever their order and case."""
    wanted = trained.featuriser.kinds if trained.featuriser else trained.feature_layout.get("names")
    # Tasks that are yet to be imported into Label Studio have their columns under "data".
    alike = {names.same(title.removeprefix("data.")): title for title in table.columns}
    alike |= {names.same(title): title for title in table.columns}
    matched = {
        name: name if name in table.columns else alike.get(names.same(name), "")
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
    renamed = replace(table, columns=columns)
    if featuriser is None and matched:
        return _plain_numbers(renamed, dict.fromkeys(matched, "number"), trained.n_features)
    if featuriser is None:
        return _plain_numbers(table, _kinds(table, roles), trained.n_features)
    records = read_records(renamed, featuriser.kinds, dict(featuriser.conventions))
    try:
        return Features(featuriser.transform(records), records, featuriser)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error


def _kinds(table: Table, roles: Roles) -> dict[str, ColumnKind]:
    kinds: dict[str, ColumnKind] = {}
    for title in roles.features:
        if title in roles.categories:
            kinds[title] = "category"
        elif kind := "text" if title in roles.text else kind_of(table.columns[title], title):
            kinds[title] = kind
        else:
            roles.left_out[title] = "empty"
    return kinds


def _plain_numbers(table: Table, kinds: dict[str, ColumnKind], n_features: int) -> Features:
    """A model that was fitted on a matrix takes the numbers as they are."""
    remedy = "Leave out the others with --ignore, or train on a table like this one."
    if others := [title for title, kind in kinds.items() if kind not in ("number", "embedding")]:
        raise InputError(
            f"{table.name}: the model was trained on numbers alone, and {quoted(others)} holds "
            f"something else. {remedy}"
        )
    records = read_records(table, kinds, {})
    for title in kinds:
        if len(gaps := np.flatnonzero(records[title].isna())):
            raise InputError(
                f"{table.place(gaps[0], title)} is empty, and the model was trained on a full "
                "matrix. Fill it in, or train on a table like this one."
            )
    parts = [
        np.stack(records[title].to_list()) if kind == "embedding" else records[title].to_numpy()
        for title, kind in kinds.items()
    ]
    X = np.column_stack([np.empty((len(table), 0)), *parts])
    if X.shape[1] != n_features:
        raise InputError(
            f"{table.name} has {X.shape[1]:,} features, and the model takes {n_features:,}. "
            + remedy
        )
    return Features(X, records, None)
