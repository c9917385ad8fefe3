"""Chooses a block of features for each kind of column, and weighs the blocks together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._state import storable
from tagsift.data.features.categories import fit_categories
from tagsift.data.features.measures import fit_measures
from tagsift.data.features.pictures import encode_pictures, fit_pictures
from tagsift.data.features.text import (
    EncodedText,
    NgramText,
    fit_encoded_text,
    fit_ngram_text,
    is_placeholder,
)

ColumnKind = Literal["number", "category", "date", "text", "embedding", "image"]

# Beside texts, pictures or embeddings, whose squared length is 1, that of all other columns.
# They span few directions, so a model still finds them when they matter.
_SIDE_WEIGHT = 0.1
_MOST_DENSE_LEVELS = 500
_DTYPES = {"number": "float64", "date": "M8[s]"}


class Block(Protocol):
    """The features of some columns. Each column adds about 1 to a row's squared length."""

    def transform(self, records: pd.DataFrame) -> Matrix: ...


@storable("featuriser")
@dataclass(eq=False, repr=False)
class Featuriser:
    """The fitted steps from a table's columns to features.

    Attributes
    ----------
    kinds : dict
        The kind of each column that is read.
    conventions : dict
        What the table reader must know again to read new rows alike.
    """

    kinds: dict[str, ColumnKind]
    blocks: list[Block]
    weights: list[float]
    is_sparse: bool
    conventions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        texts = [*self.kinds, *self.conventions, *self.conventions.values()]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("column names and conventions are text")

    def __repr__(self) -> str:
        return f"<Featuriser of {len(self.kinds)} columns>"

    @property
    def encoder(self) -> str | None:
        """The name or folder of the sentence encoder, if text goes through one."""
        return next((b.encoder for b in self.blocks if isinstance(b, EncodedText)), None)

    def encode(self, texts: Sequence[str]) -> Array:
        """The encoder's unit vectors of any texts, of shape (len(texts), width)."""
        for block in self.blocks:
            if isinstance(block, EncodedText):
                return block.encode(texts)
        raise InputError("These features were made without a text encoder. Give --encoder.")

    @property
    def n_features(self) -> int:
        """Found by taking every step on no rows, for which no encoder is needed."""
        columns = {name: _DTYPES.get(kind, "object") for name, kind in self.kinds.items()}
        return self.transform(pd.DataFrame(columns=list(columns)).astype(columns)).shape[1]

    def is_empty(self, records: pd.DataFrame) -> Array:
        """Whether each row has nothing to go on.

        Its texts and categories are blank or placeholders such as "N/A", its pictures cannot be
        read, and all its other cells are missing.
        """
        rows = np.arange(len(records))
        # Pictures come last, because they cost the most to look at.
        for name in sorted(self.kinds, key=lambda name: self.kinds[name] == "image"):
            cells, kind = records[name].iloc[rows], self.kinds[name]
            if kind == "image":
                is_missing = ~cells.isin(encode_pictures(cells.tolist())[0])
            elif kind in ("text", "category"):
                is_missing = cells.map(is_placeholder)
            else:
                is_missing = cells.isna()
            rows = rows[is_missing.to_numpy(bool)]
        return np.isin(np.arange(len(records)), rows)

    def says_nothing(self, records: pd.DataFrame, X: Matrix) -> Array:
        """Whether each row is empty, or has as its features only chance matches of n-grams."""
        match self.blocks:
            case [NgramText() as text] if X.shape[1]:
                return self.is_empty(records) | text.is_unknown(records, sparse.csr_array(X))
        return self.is_empty(records)

    def unreadable_rows(self, records: pd.DataFrame) -> Array:
        """Whether each row names a picture that cannot be read, or has nothing but empty paths."""
        paths = records[[name for name, kind in self.kinds.items() if kind == "image"]]
        rows = (paths == "").all(axis=1).to_numpy() & (paths.shape[1] == len(self.kinds))
        for name in paths:
            rows = rows | paths[name].isin(encode_pictures(paths[name].tolist())[1]).to_numpy()
        return rows

    def transform(self, records: pd.DataFrame) -> Matrix:
        """Features of shape (n_rows, n_features). Columns are found by name."""
        if missing := [name for name in self.kinds if name not in records.columns]:
            raise InputError(
                f"The model was trained with the column {', '.join(map(repr, missing))}, "
                "which these rows lack. Add it, even if its cells are empty."
            )
        return self._join([block.transform(records) for block in self.blocks])

    def _join(self, parts: list[Matrix]) -> Matrix:
        if self.weights == [1] and sparse.issparse(parts[0]) and self.is_sparse:
            return sparse.csr_array(parts[0], dtype=np.float32)  # Spares two copies of X.
        parts = [part * weight for part, weight in zip(parts, self.weights, strict=True)]
        if self.is_sparse:
            return sparse.hstack([sparse.csr_array(p, dtype=np.float32) for p in parts], "csr")
        return np.hstack([dense(part) for part in parts])

    def refit(self, records: pd.DataFrame) -> tuple["Featuriser", Matrix]:
        """A featuriser of the same columns that is fitted on `records` alone, and their X."""
        featuriser, X = fit_featuriser(records, self.kinds, self.encoder)
        featuriser.conventions.update(self.conventions)
        return featuriser, X

    def with_encoder(self, encoder: str) -> "Featuriser":
        """The same steps, whose encoder the user has now named: a folder, or a name to download."""
        blocks = [b.named(encoder) if isinstance(b, EncodedText) else b for b in self.blocks]
        return replace(self, blocks=blocks)


def fit_featuriser(
    records: pd.DataFrame, kinds: dict[str, ColumnKind], encoder: str | None = None
) -> tuple[Featuriser, Matrix]:
    """Fit the steps for the columns named in `kinds`, and return them with the rows' features.

    A number is a float or NaN, a date is a datetime64 or NaT, and an embedding is a 1-D array or
    None. A category, a text and an image's path are strings ("" if missing).

    Examples
    --------
    >>> records = pd.DataFrame({"size": [1.0, 2.0], "price": [5.0, 7.5]})
    >>> fit_featuriser(records, {"size": "number", "price": "number"})[1].tolist()
    [[1.0, 5.0], [2.0, 7.5]]
    """

    def columns(kind: ColumnKind) -> list[str]:
        return [name for name in kinds if kinds[name] == kind]

    if not kinds:
        raise InputError("No column is left to learn from. Name one with --text, or ignore fewer.")
    if encoder and not columns("text"):
        raise InputError("--encoder needs a column of text, and none was found. Use --text COLUMN.")

    # Numbers alone, or one embedding alone, are a feature matrix already.
    rescale = len(kinds) > 1 and len(columns("number")) < len(kinds)
    main: list[Block] = []
    side: list[Block] = []
    parts: list[Matrix] = []
    if columns("text"):
        # The encoder is found first, so that a misspelt name fails at once.
        encoded = [fit_encoded_text(records, columns("text"), encoder)] if encoder else []
        ngram_text, X = fit_ngram_text(records, columns("text"))
        main, parts = [ngram_text, *encoded], [X]
    is_sparse = bool(parts)
    main += [fit_measures(records, [name], "embedding", rescale) for name in columns("embedding")]
    main += [fit_pictures(records, name) for name in columns("image")]
    if columns("number"):
        side.append(fit_measures(records, columns("number"), "number", rescale))
    if columns("date"):
        side.append(fit_measures(records, columns("date"), "date", rescale=True))
    if columns("category"):
        categories = fit_categories(records, columns("category"))
        side.append(categories)
        is_sparse |= sum(map(len, categories.levels.values())) > _MOST_DENSE_LEVELS

    n_side_columns = len(columns("number") + columns("date") + columns("category"))
    side_weight = (_SIDE_WEIGHT / n_side_columns) ** 0.5 if main and side else 1.0
    weights = [len(main) ** -0.5 for _ in main] + [side_weight for _ in side]
    featuriser = Featuriser(dict(kinds), main + side, weights, is_sparse)
    parts += [block.transform(records) for block in featuriser.blocks[len(parts) :]]
    return featuriser, featuriser._join(parts)
