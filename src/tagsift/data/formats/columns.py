"""A file's feature columns become X, in the same way for training and for prediction."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.building import Features
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions, Trained

if TYPE_CHECKING:
    import pandas as pd

    from tagsift.data.features import ColumnKind, Featuriser


@dataclass
class Columns:
    """Feature columns as a file gives them.

    `values` is (n_rows, n_columns), dense or CSR, with NaN for a missing cell. The columns in
    `kinds` are not plain numbers: a date is in seconds, and the rest index their `words`.
    """

    values: Matrix
    names: list[str] | None = None
    kinds: "dict[int, ColumnKind]" = field(default_factory=dict)
    words: dict[int, list[str]] = field(default_factory=dict)


def make_features(columns: Columns, options: ReadOptions, where: str, notes: list[str]) -> Features:
    """Complete numbers stay as they are and sparse stays sparse; the rest is featurised."""
    if columns.values.shape[1] == 0:
        raise InputError(f"{where} has tags but no features to learn from. Check --labels.")
    limits.check_feature_count(columns.values.shape[1], where)
    trained = options.trained
    if trained is not None and trained.featuriser is not None:
        records = _records_for(trained.featuriser, columns, where, notes)
        return Features(trained.featuriser.transform(records), records, trained.featuriser)
    if trained is None and _needs_featuriser(columns):
        return _featurise(columns, options.encoder, notes)
    if options.encoder:
        raise InputError(f"{where} has no text for --encoder to read. Leave --encoder out.")

    X, names = _spread_categories(columns)
    if trained is not None:
        X = _line_up(X, names, trained, where, notes)
    X = _fill_missing(X, trained, notes)
    layout: dict[str, Any] = {} if names is None else {"names": names}
    if not sparse.issparse(X):
        with np.errstate(over="ignore"):
            layout["means"] = X.mean(axis=0, dtype=float)
    return Features(X, layout=layout)


def _needs_featuriser(columns: Columns) -> bool:
    if sparse.issparse(columns.values):
        return bool(set(columns.kinds.values()) - {"category"})
    return bool(columns.kinds) or bool(np.isnan(columns.values).any())


def _featurise(columns: Columns, encoder: str | None, notes: list[str]) -> Features:
    from tagsift.data.features import fit_featuriser

    names = columns.names or [f"column {n}" for n in range(1, columns.values.shape[1] + 1)]
    kinds = {name: columns.kinds.get(index, "number") for index, name in enumerate(names)}
    records = _records(columns, names)
    for kind in ("category", "text", "date"):
        if of_kind := [name for name in names if kinds[name] == kind]:
            notes.append(f"Read as {kind}: {quoted(of_kind)}.")
    if n_missing := int(records.isna().to_numpy().sum()):
        notes.append(f"{n_missing:,} missing feature values are filled in from the training rows.")
    featuriser, X = fit_featuriser(records, kinds, encoder)
    return Features(X, records, featuriser)


def _records(columns: Columns, names: list[str]) -> "pd.DataFrame":
    import pandas as pd

    limits.check_memory(16 * columns.values.shape[0] * len(names), "The table of features")
    cells: dict[str, Any] = dict(zip(names, dense(columns.values).astype(float).T, strict=True))
    for index, kind in columns.kinds.items():
        values = cells[names[index]]
        if kind == "date":
            cells[names[index]] = pd.to_datetime(values, unit="s", errors="coerce")
        else:
            words = np.array([*columns.words[index], ""], dtype=object)
            cells[names[index]] = words[np.nan_to_num(values, nan=-1).astype(int)]
    return pd.DataFrame(cells)


def _records_for(
    featuriser: "Featuriser", columns: Columns, where: str, notes: list[str]
) -> "pd.DataFrame":
    wanted = list(featuriser.kinds)
    names = columns.names or wanted
    if columns.names is None:
        _check_count(columns.values.shape[1], len(wanted), where)
    positions = _positions(wanted, names, where, notes)
    for name, index in zip(wanted, positions, strict=True):
        kind, trained_kind = columns.kinds.get(index, "number"), featuriser.kinds[name]
        if kind != trained_kind and {kind, trained_kind} != {"category", "text"}:
            raise InputError(
                f"{where}: the feature {name!r} is a {kind} here, and was a {trained_kind} in "
                "training. Declare it as the training file does."
            )
    return _records(columns, names).iloc[:, positions].set_axis(wanted, axis=1)


def _spread_categories(columns: Columns) -> tuple[Matrix, list[str] | None]:
    """One 0/1 column for each declared value of a category, after the numbers."""
    if not columns.kinds or columns.names is None:
        return columns.values, columns.names
    values = sparse.csc_array(columns.values)
    limits.check_memory(36 * values.shape[0] * len(columns.words), "The categories")
    numbers = [index for index in range(values.shape[1]) if index not in columns.kinds]
    blocks, names = [values[:, numbers]], [columns.names[index] for index in numbers]
    for index, words in columns.words.items():
        codes = values[:, [index]].toarray().ravel()
        rows = np.flatnonzero(~np.isnan(codes))
        cells = np.ones(len(rows)), (rows, codes[rows].astype(int))
        blocks.append(sparse.csc_array(cells, shape=(len(codes), len(words))))
        names += [f"{columns.names[index]}={word}" for word in words]
    return sparse.hstack(blocks, format="csr"), names


def _line_up(
    X: Matrix, names: list[str] | None, trained: Trained, where: str, notes: list[str]
) -> Matrix:
    wanted = trained.feature_layout.get("names")
    if names is None or wanted is None:
        _check_count(X.shape[1], trained.n_features, where)
        return X
    return X if names == wanted else X[:, _positions(wanted, names, where, notes)]


def _positions(wanted: list[str], names: list[str], where: str, notes: list[str]) -> list[int]:
    position = {name: index for index, name in enumerate(names)}
    if len(wanted) == len(names) and position.keys().isdisjoint(wanted):
        notes.append("No feature has a name that the model knows, so they are matched in order.")
        return list(range(len(names)))
    if missing := [name for name in wanted if name not in position]:
        raise InputError(
            f"{where} lacks features that the model was trained with: {quoted(missing)}. "
            "Give it the features of the training file."
        )
    known = set(wanted)
    if extra := [name for name in names if name not in known]:
        notes.append(f"Features that the model was not trained with are left out: {quoted(extra)}.")
    return [position[name] for name in wanted]


def _check_count(found: int, wanted: int, where: str) -> None:
    if found != wanted:
        raise InputError(
            f"{where} has {found:,} features, and the model was trained with {wanted:,}. "
            "Give it the features of the training file."
        )


def _fill_missing(X: Matrix, trained: Trained | None, notes: list[str]) -> Matrix:
    values: Array = X.data if sparse.issparse(X) else X
    missing = np.isnan(values)
    if not missing.any():
        return X
    means = None if trained is None else trained.feature_layout.get("means")
    if means is None:
        values[missing] = 0
    else:
        values[missing] = means[X.indices[missing] if sparse.issparse(X) else missing.nonzero()[1]]
    filler = "0, as an omitted one is" if means is None else "the mean of the training rows"
    notes.append(f"{missing.sum():,} missing feature values are read as {filler}.")
    return X
