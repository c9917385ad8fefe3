"""Problems of the rows themselves. They are listed, and no row is ever deleted."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from tagsift._arrays import Array, Matrix
from tagsift.data.dataset import Dataset
from tagsift.data.features.text import is_placeholder
from tagsift.solvers.near_copies import near_copy_groups
from tagsift.solvers.outliers import find_outliers

_LEAST_COSINE, _LEAST_SHARED_TERMS, _MOST_SPLITS = 0.9, 0.82, 20


def find_problems(
    data: Dataset, groups: Array | None = None, is_empty: Array | None = None
) -> pd.DataFrame:
    """A line for each problem of a row: its ``row``, ``id``, ``kind`` and ``other_id``.

    ``leak``
        A test row that is a copy or near-copy of a training row, the other.
    ``conflict``
        A row with a copy or near-copy, the other, whose tags differ. Both are listed.
    ``copy``
        A copy or near-copy of an earlier row, the other, with the same tags.
    ``empty``
        A row with nothing to go on. It is no copy of the other empty rows.
    ``outlier``
        A row that is unlike all the others.

    Give the `groups` of `near_copy_groups`, and which rows are empty, if they are known already.
    """
    is_empty = _is_empty(data) if is_empty is None else is_empty
    filled = np.flatnonzero(~is_empty)
    groups = _tightened(data.X, _copy_groups(data) if groups is None else groups)
    rows = pd.DataFrame({"at": filled, "group": groups[filled]})
    rows = rows[rows.duplicated("group", keep=False)]
    rows = rows.assign(tags=_tag_set_codes(data.candidates[rows["at"].to_numpy()]))
    is_test = np.zeros(len(groups), bool) if data.is_test is None else data.is_test
    rows = rows.assign(is_test=is_test[rows["at"].to_numpy()])

    def first(among: pd.Series) -> pd.Series:
        """For each row, the first of its group that is `among` some rows, or NaN."""
        return rows["at"].where(among).groupby(rows["group"]).transform("first")

    by_group = rows.groupby("group")
    differs = rows["tags"] != by_group["tags"].transform("first")
    same = rows.groupby(["group", "tags"])["at"].transform("first")
    others = {
        "leak": first(~rows["is_test"]).where(rows["is_test"]),
        "conflict": first(differs).mask(differs, first(~differs)),
        "copy": same.where(same != rows["at"]),
    }
    found = [
        pd.DataFrame({"at": rows["at"], "kind": kind, "other": other}).dropna()
        for kind, other in others.items()
    ]
    for kind, alone in {
        "empty": np.flatnonzero(is_empty),
        "outlier": _outliers(data, filled),
    }.items():
        found.append(pd.DataFrame({"at": alone, "kind": kind, "other": -1.0}))
    lines, ids = pd.concat(found), np.array([*data.ids, ""], dtype=object)
    at, other = lines["at"].to_numpy(int), lines["other"].to_numpy(int)
    kinds = lines["kind"].to_numpy()
    return pd.DataFrame(
        {"row": data.row_numbers[at], "id": ids[at], "kind": kinds, "other_id": ids[other]}
    )


def leaked_rows(train: Dataset, test: Dataset) -> Array:
    """Whether each row of `test` is a copy or near-copy of a row of `train`.

    Both must have the same features, as `Dataset.split` gives them.
    """
    stack = sparse.vstack if sparse.issparse(train.X) else np.vstack
    X, n_train = stack([train.X, test.X]), train.X.shape[0]
    groups = _tightened(X, near_copy_groups(X))
    return np.isin(groups[n_train:], groups[:n_train][~_is_empty(train)]) & ~_is_empty(test)


def _is_empty(data: Dataset) -> Array:
    if data.featuriser is not None and data.records is not None:
        return data.featuriser.is_empty(data.records)
    if data.X.shape[1]:
        # In a sparse matrix a zero is an absence, but in a dense one it is a measurement.
        return (abs(data.X).sum(axis=1) == 0) & sparse.issparse(data.X)
    if data.records is None or data.records.empty:
        return np.zeros(len(data.ids), bool)
    return data.records.map(is_placeholder).all(axis=1).to_numpy()


def _outliers(data: Dataset, rows: Array) -> Array:
    if not data.X.shape[1]:
        return rows[:0]
    texts = [name for name, kind in data.kinds.items() if kind == "text"]
    if data.records is None or not texts:
        return find_outliers(data.X, rows)
    lengths = np.sum([data.records[name].str.len() for name in texts], axis=0)
    return find_outliers(data.X, rows, lengths[rows])


def _copy_groups(data: Dataset) -> Array:
    """Rows that were read with no features have only their texts, which must then be equal."""
    if data.X.shape[1]:
        return near_copy_groups(data.X)
    if data.records is None or data.records.empty:
        return np.arange(len(data.ids))
    return data.records.groupby(list(data.records), sort=False).ngroup().to_numpy()


def _tightened(X: Matrix, groups: Array) -> Array:
    """Split the groups of sparse rows until each row is nearly the same as its group's first.

    For scoring, texts from one template are near-copies too. A person would not call them that.
    """
    if not isinstance(X, sparse.csr_array):
        return groups
    tight, waiting = np.arange(len(groups)), pd.Series(groups)
    for _ in range(_MOST_SPLITS):
        if (waiting := waiting[waiting.duplicated(keep=False)]).empty:
            return tight
        rows, firsts = waiting.index.to_numpy(), _first_alike(waiting)
        is_close = _are_close(X[rows], X[firsts])
        tight[rows[is_close]] = firsts[is_close]
        waiting = waiting[~is_close & (rows != firsts)]
    # Of a template with very many variants, only the exact copies are still found.
    sums = X[waiting.index.to_numpy()] @ np.random.default_rng(0).random(X.shape[1])
    tight[waiting.index] = _first_alike(pd.Series(sums, waiting.index))
    return tight


def _are_close(left: sparse.csr_array, right: sparse.csr_array) -> Array:
    """Row by row. The cosine alone is high wherever a long name or a phrase recurs in both."""
    products = normalize(left).multiply(normalize(right))
    shared = np.diff(products.indptr)
    either = np.diff(left.indptr) + np.diff(right.indptr) - shared
    return (products.sum(axis=1) >= _LEAST_COSINE) & (shared >= _LEAST_SHARED_TERMS * either)


def _first_alike(values: pd.Series) -> Array:
    """For each value, the index at which it first occurs."""
    return values.index.to_series().groupby(values).transform("first").to_numpy()


def _tag_set_codes(candidates: Matrix) -> Array:
    """A number for each row, which rows with the same tags share."""
    codes = np.random.default_rng(0).integers(2**63, size=candidates.shape[1], dtype=np.uint64)
    return sparse.csr_array(candidates != 0, dtype=np.uint64) @ codes
