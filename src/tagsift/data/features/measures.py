"""Numbers, dates and embeddings: columns that are quantities, and may have gaps."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._state import storable

MeasureKind = Literal["number", "date", "embedding"]

# One wild cell must not outweigh the rest of its row.
_MOST_DEVIATIONS = 6.0
_CYCLES_IN_DAYS = (365.2425, 7.0, 1.0)


@storable("measures")
@dataclass(frozen=True)
class Measures:
    """A gap takes the training mean, and sets a flag if its column had gaps in training."""

    columns: list[str]
    kind: MeasureKind
    mean: Array
    flagged: Array
    # None leaves the values as they are.
    factor: Array | None

    def __post_init__(self) -> None:
        factor = self.mean if self.factor is None else self.factor
        if self.mean.ndim != 1 or self.flagged.ndim != 1 or factor.shape != self.mean.shape:
            raise ValueError("each feature needs one mean and one factor")

    def transform(self, records: pd.DataFrame) -> Array:
        values = _read(records, self.columns, self.kind, len(self.mean))
        gaps = ~np.isfinite(values)
        np.copyto(values, self.mean, where=gaps)
        if self.factor is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                scaled = np.nan_to_num((values - self.mean) * self.factor)
            values = scaled.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS).astype(values.dtype)
        return np.hstack([values, gaps[:, self.flagged]]) if len(self.flagged) else values


def fit_measures(
    records: pd.DataFrame, columns: list[str], kind: MeasureKind, rescale: bool
) -> Measures:
    """With `rescale`, the features of each of the table's columns have a variance of 1 in all."""
    values = _read(records, columns, kind)
    known = np.isfinite(values)
    counts = known.sum(axis=0)
    # Dividing before adding keeps the sums finite.
    mean = np.where(known, values / np.maximum(counts, 1), 0).sum(axis=0)
    per_column = values.shape[1] // len(columns)
    firsts = np.arange(0, values.shape[1], per_column)
    flagged = firsts[counts[firsts] < len(values)]
    if not rescale:
        return Measures(columns, kind, mean, flagged, None)

    highest = values.max(axis=0, where=known, initial=-np.inf)
    varies = highest > values.min(axis=0, where=known, initial=np.inf)
    with np.errstate(over="ignore"):
        variance = (np.where(known, values - mean, 0) ** 2).sum(axis=0) / np.maximum(counts, 1)
    # An embedding's directions keep their proportions; a date's features have unlike units.
    spread = np.sqrt(variance.sum() if kind == "embedding" else variance * per_column)
    factor = np.divide(1, spread, out=np.zeros(len(mean)), where=varies & (spread > 0))
    return Measures(columns, kind, mean, flagged, factor)


def _read(
    records: pd.DataFrame, columns: list[str], kind: MeasureKind, width: int | None = None
) -> Array:
    """A new (n_rows, width) array, with NaN in the gaps."""
    if kind == "number":
        return np.array(records[columns].to_numpy(np.float64), order="C")
    if kind == "date":
        return np.hstack([_calendar(records[name]) for name in columns])
    return _vectors(records[columns[0]], width)


def _calendar(dates: pd.Series) -> Array:
    """Days since 1970, and the time of the year, the week and the day as points on circles."""
    days = (dates.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    # Rounded, so that the same time of day is the same number on every date.
    angles = 2 * np.pi * (days[:, None] / _CYCLES_IN_DAYS % 1).round(6)
    return np.column_stack([days, np.sin(angles), np.cos(angles)])


def _vectors(cells: pd.Series, width: int | None) -> Array:
    vectors = {
        row: np.asarray(cell) for row, cell in enumerate(cells) if np.ndim(cell) and len(cell)
    }
    first = next(iter(vectors.values()), np.zeros(1))
    width = width or len(first)
    values = np.full((len(cells), width), np.nan, np.result_type(first, np.float32))
    for row, vector in vectors.items():
        if vector.shape != (width,):
            raise InputError(
                f"Column {cells.name!r}, row {row + 1}: an embedding of {vector.size} numbers, "
                f"where {width} are expected. Make all embeddings with the same model."
            )
        values[row] = vector
    return values
