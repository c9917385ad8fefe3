"""The one builder of `Dataset`: what a reader found, checked and joined with the user's extras."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.data import limits
from tagsift.data.dataset import Dataset, Source
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tags import compact, indices_in_model
from tagsift.data.vectors import read_vectors

if TYPE_CHECKING:
    import pandas as pd

    from tagsift.data.features import ColumnKind, Featuriser


@dataclass
class Tagging:
    """Which row has which tag. `names` is None where the file does not name them."""

    candidates: Matrix
    truth: Matrix | None = None
    names: list[str] | None = None


@dataclass
class Features:
    """X, and what it was made from. The fields are those of `Dataset`."""

    X: Matrix
    records: "pd.DataFrame | None" = None
    featuriser: "Featuriser | None" = None
    layout: dict[str, Any] = field(default_factory=dict)
    # Of `records`, where there is no featuriser to say.
    kinds: "dict[str, ColumnKind]" = field(default_factory=dict)


def build_dataset(
    where: str,
    tagging: Tagging,
    features: Features,
    source: Source,
    options: ReadOptions,
    *,
    notes: list[str],
    ids: list[str] | None = None,
    row_numbers: Array | None = None,
    n_file_rows: int | None = None,
    is_test: Array | None = None,
) -> Dataset:
    """`where` names the file. `n_file_rows` also counts the rows that were left out."""
    n_rows = tagging.candidates.shape[0]
    if n_rows == 0:
        raise InputError(f"{where} has no rows of data. It may be cut short: download it again.")
    _check_tags(tagging, where)
    if options.trained is not None:
        tagging = _in_model_order(tagging, options.trained.label_names, notes)
    if row_numbers is None or not len(row_numbers):
        row_numbers = np.arange(1, n_rows + 1)
    kinds = features.featuriser.kinds if features.featuriser else features.kinds
    if options.features is not None:
        X = read_vectors(options, row_numbers, n_file_rows or n_rows, notes)
        features = Features(X, features.records)
    data = Dataset(
        features.X,
        tagging.candidates.astype(np.int8, copy=False),
        None if tagging.truth is None else tagging.truth.astype(np.int8, copy=False),
        tagging.names or [],
        ids or [],
        notes=notes,
        row_numbers=row_numbers,
        is_test=is_test,
        records=features.records,
        kinds=dict(kinds),
        featuriser=features.featuriser,
        feature_layout=features.layout,
        source=source,
        other_inputs=options.other_inputs,
    )
    if options.annotations is not None:
        from tagsift.data.tables.labellers import add_annotations

        add_annotations(data, options)
    return data


def _check_tags(tagging: Tagging, where: str) -> None:
    limits.check_tag_count(tagging.candidates.shape[1], where)
    if repeated := [name for name, count in Counter(tagging.names or []).items() if count > 1]:
        raise InputError(f"{where}: two tags are named {quoted(repeated)}. Rename one.")
    if tagging.truth is None or not tagging.candidates.sum():
        return
    # The methods assume that every true tag is a candidate.
    rows = (sparse.csr_array(tagging.truth) > sparse.csr_array(tagging.candidates)).nonzero()[0]
    if len(rows):
        warnings.warn(
            f"{where}: {len(rows):,} true tags are not among the candidates, the first in row "
            f"{rows.min() + 1}. Dropping tags cannot recover them.",
            TagsiftWarning,
            stacklevel=2,
        )


def _in_model_order(tagging: Tagging, wanted: list[str], notes: list[str]) -> Tagging:
    names, n_tags = tagging.names, tagging.candidates.shape[1]
    is_numbered = wanted == [str(number) for number in range(len(wanted))]
    by_position = names is None or (is_numbered and set(names).isdisjoint(wanted))
    if names == wanted or (n_tags == len(wanted) and by_position):
        return Tagging(tagging.candidates, tagging.truth, wanted)
    if names is None and n_tags:
        notes.append(
            f"The file's {n_tags:,} unnamed tags are left out: the model has {len(wanted):,}."
        )
    targets = np.array(indices_in_model(names or [], wanted, notes), dtype=int)
    known = np.flatnonzero(targets >= 0)
    cells = np.ones(len(known), np.int8), (known, targets[known])
    moves = sparse.csr_array(cells, shape=(n_tags, len(wanted)))

    def moved(tags: Matrix) -> Matrix:
        result = sparse.csr_array(tags, dtype=np.int8) @ moves != 0
        return result if sparse.issparse(tags) else compact(result)

    candidates, truth = (
        None if tags is None else moved(tags) for tags in (tagging.candidates, tagging.truth)
    )
    return Tagging(candidates, truth, wanted)
