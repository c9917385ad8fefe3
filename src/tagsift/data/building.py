"""The one builder of `Dataset`: what a reader found, checked and joined with the user's extras."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.dataset import Dataset, Source
from tagsift.data.messages import naming_damage, no_such_file, quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tags import compact, count_matrix, indices_in_model
from tagsift.data.vocabulary import match_vocabulary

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
    feature_layout: dict[str, Any] = field(default_factory=dict)
    # Of `records`, where there is no featuriser to say.
    kinds: "dict[str, ColumnKind]" = field(default_factory=dict)


def build_dataset(
    where: str,
    tagging: Tagging,
    features: Features,
    source: Source,
    options: ReadOptions,
    *,
    n_file_rows: int | None = None,
    **fields: Any,
) -> Dataset:
    """`where` names the file, and `fields` are further ones of `Dataset`.

    `n_file_rows` also counts the rows that were left out.
    """
    n_rows, n_tags = tagging.candidates.shape
    if n_rows == 0:
        raise InputError(f"{where} has no rows of data. It may be cut short: download it again.")
    limits.check_tag_count(n_tags, where)
    if repeated := [name for name, count in Counter(tagging.names or []).items() if count > 1]:
        raise InputError(f"{where}: two tags are named {quoted(repeated)}. Rename one.")
    if options.trained is not None and tagging.names != options.trained.label_names:
        tagging = _in_model_order(tagging, options.trained.label_names, fields["notes"])
    data = Dataset(
        candidates=tagging.candidates.astype(np.int8, copy=False),
        truth=None if tagging.truth is None else tagging.truth.astype(np.int8, copy=False),
        label_names=tagging.names or [],
        source=source,
        other_inputs=options.other_inputs,
        **vars(features),
        **{name: value for name, value in fields.items() if value is not None},
    )
    if options.features is False:
        data.X = np.empty((n_rows, 0))
    elif options.features is not None:
        data.X = _own_vectors(options, data.row_numbers, n_file_rows or n_rows)
        data.notes.append(f"Features: your own {data.X.shape[1]:,} numbers a row (--features).")
    if options.annotations is not None:
        from tagsift.data.tables.labellers import Annotations

        Annotations.open(options).add_to(data, options)
    return data


def with_vocabulary_and_merges(data: Dataset, options: ReadOptions) -> Dataset:
    """Give `data` the user's vocabulary, or else the model's, and apply the model's merges."""
    trained = options.trained
    if options.vocabulary is not None:
        vocabulary, unused = match_vocabulary(
            options.vocabulary_lines, data.label_names, data.kinds
        )
        # A model's tags are settled.
        data = data if trained else data.with_tags(unused)
        limits.check_tag_count(len(data.label_names), "The vocabulary")
        data.vocabulary = vocabulary
        data.notes.append(
            f"Vocabulary: {len(vocabulary.descriptions):,} descriptions and "
            f"{len(vocabulary.parents):,} parents (--vocabulary)."
            + f" No row has {quoted(unused)}."
            * bool(unused and not trained)
        )
    elif trained:
        data.vocabulary = trained.vocabulary
    return trained.merges.apply(data) if trained else data


def _in_model_order(tagging: Tagging, wanted: list[str], notes: list[str]) -> Tagging:
    n_tags = tagging.candidates.shape[1]
    if tagging.names is not None:
        targets = np.array(indices_in_model(tagging.names, wanted, notes, True), dtype=int)
    elif n_tags == len(wanted):
        targets = np.arange(n_tags)
    else:
        targets, n = np.full(n_tags, -1), len(wanted)
        if n_tags:
            notes.append(f"The file's {n_tags:,} unnamed tags are left out: the model has {n:,}.")
    moves = count_matrix(np.arange(n_tags), targets, (n_tags, len(wanted)))

    def moved(tags: Matrix) -> Matrix:
        result = sparse.csr_array(tags, dtype=np.int8) @ moves != 0
        return result if sparse.issparse(tags) else compact(result)

    truth = None if tagging.truth is None else moved(tagging.truth)
    return Tagging(moved(tagging.candidates), truth, wanted)


def _own_vectors(options: ReadOptions, row_numbers: Array, n_file_rows: int) -> Matrix:
    """``--features``, with a vector for each of the file's rows or for each that is labelled."""
    X, n_rows, where = options.features, len(row_numbers), "features"
    if isinstance(X, Path):
        if not X.is_file():
            raise no_such_file(X, "--features ")
        with naming_damage(where := f"--features {X}", "an array of numbers from numpy.save"):
            # Mapped first, so that a false shape in its header costs no memory.
            X = np.array(np.lib.format.open_memmap(X, mode="r"))
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2 or not X.shape[1] or X.dtype.kind not in "biuf":
        raise InputError(
            f"{where} holds an array of shape {X.shape} and type {X.dtype}. "
            "Give a matrix of numbers, with one row for each row of the data."
        )
    if X.shape[0] not in (n_rows, n_file_rows):
        remedy = "Transpose it" if X.shape[1] == n_rows else "Give one for each row, in row order"
        raise InputError(
            f"{where} has {X.shape[0]:,} vectors, and the data has {n_rows:,} rows. {remedy}."
        )
    X = X if X.shape[0] == n_rows else X[row_numbers - 1]
    if len(unusable := np.flatnonzero(~np.isfinite(X.sum(axis=1, dtype=float)))):
        raise InputError(
            f"{where}: the vector of row {row_numbers[unusable[0]]} holds NaN or infinity. "
            "Compute it again, or fill it with zeros."
        )
    if options.trained and X.shape[1] != options.trained.n_features:
        raise InputError(
            f"{where} has {X.shape[1]:,} numbers a row, and the model takes "
            f"{options.trained.n_features:,}. Make the vectors as for training."
        )
    return X.astype(np.result_type(X.dtype, np.float32), copy=False)
