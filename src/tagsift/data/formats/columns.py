"""A file's feature columns become X, in the same way for training and for prediction."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix, dense
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.building import Features
from tagsift.data.formats.numbers import stored_values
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
        raise InputError(
            f"{where} has tags but no features to learn from. Check --labels, or give --features."
        )
    limits.check_feature_count(columns.values.shape[1], where)
    trained = options.trained
    # Sparse numbers take their gaps and categories without becoming dense.
    is_plain = set(columns.kinds.values()) <= {"category"}
    if not sparse.issparse(columns.values):
        is_plain = not (columns.kinds or np.isnan(columns.values).any())
    if trained is not None and trained.featuriser is not None:
        records = _records_for(trained.featuriser, columns, where, notes)
        return Features(trained.featuriser.transform(records), records, trained.featuriser)
    if trained is None and not is_plain:
        return _featurise(columns, options.encoder, notes)
    if options.encoder:
        raise InputError(f"{where} has no text for --encoder to read. Leave --encoder out.")

    X, names = _spread_categories(columns)
    if trained is not None:
        wanted = trained.feature_layout.get("names") or trained.n_features
        X = X[:, _match(names or X.shape[1], wanted, where, notes)]
    X = _fill_missing(X, trained, notes)
    layout: dict[str, object] = {} if names is None else {"names": names}
    if not sparse.issparse(X):
        with np.errstate(over="ignore"):
            layout["means"] = X.mean(axis=0, dtype=float)
    return Features(X, feature_layout=layout)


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
    cells = dict(zip(names, dense(columns.values).astype(float).T, strict=True))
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
    positions = np.arange(columns.values.shape[1])
    positions = positions[_match(columns.names or len(positions), wanted, where, notes)]
    for name, index in zip(wanted, positions.tolist(), strict=True):
        kind, trained_kind = columns.kinds.get(index, "number"), featuriser.kinds[name]
        if kind != trained_kind and {kind, trained_kind} != {"category", "text"}:
            raise InputError(
                f"{where}: the feature {name!r} is a {kind} here, and was a {trained_kind} in "
                "training. Declare it as the training file does."
            )
    return _records(columns, columns.names or wanted).iloc[:, positions].set_axis(wanted, axis=1)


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


def _match(
    found: list[str] | int, wanted: list[str] | int, where: str, notes: list[str]
) -> list[int] | slice:
    """Where a model's features are in the file. Either side may have a count and no names."""
    remedy = "Give it the features of the training file."
    if isinstance(found, int) or isinstance(wanted, int) or found == wanted:
        n_found, n_wanted = (n if isinstance(n, int) else len(n) for n in (found, wanted))
        if n_found != n_wanted:
            fault = f"has {n_found:,} features, and the model was trained with {n_wanted:,}"
            raise InputError(f"{where} {fault}. {remedy}")
        return slice(None)
    position, known = {name: index for index, name in enumerate(found)}, set(wanted)
    if len(wanted) == len(found) and known.isdisjoint(found):
        notes.append("No feature has a name that the model knows, so they are matched in order.")
        return slice(None)
    if missing := quoted(name for name in wanted if name not in position):
        raise InputError(f"{where} lacks features that the model takes: {missing}. {remedy}")
    if extra := quoted(name for name in found if name not in known):
        notes.append(f"Features that the model was not trained with are left out: {extra}.")
    return [position[name] for name in wanted]


def _fill_missing(X: Matrix, trained: Trained | None, notes: list[str]) -> Matrix:
    values = stored_values(X)
    missing = np.isnan(values)
    if not missing.any():
        return X
    means = None if trained is None else trained.feature_layout.get("means")
    if means is None:
        values[missing] = 0
    else:
        columns = missing.nonzero()[1] if isinstance(X, np.ndarray) else X.indices[missing]
        values[missing] = means[columns]
    filler = "0, as an omitted one is" if means is None else "the mean of the training rows"
    notes.append(f"{missing.sum():,} missing feature values are read as {filler}.")
    return X
