"""The rows that the report and the spot check show: some of each part, as one small data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix, stack
from tagsift.auditing.judging.verdicts import Verdicts
from tagsift.auditing.parts import Part, Parts, drawn
from tagsift.data.dataset import Dataset

_RANDOM_ROWS, _RANDOM_VALUES = 10_000, 2_000_000
_SUSPECTS, _SUGGESTIONS = 3000, 500


@dataclass(frozen=True)
class Excerpt:
    rows: Array  # among all the rows, from 0
    data: Dataset
    verdicts: Verdicts


@dataclass(frozen=True)
class Selection:
    """The share of the rows to take for each reason, and the rows of the spot check."""

    random: float
    suspects: float
    suggestions: float
    named: Array

    @classmethod
    def of(cls, parts: Parts, named: Array) -> "Selection":
        X, n_rows = parts.heading.X, parts.n_rows
        width = 1 if sparse.issparse(X) else max(X.shape[1], 1)
        n_random = min(_RANDOM_ROWS, _RANDOM_VALUES // width) if parts.on_cluster else n_rows
        return cls(n_random / n_rows, _SUSPECTS / n_rows, _SUGGESTIONS / n_rows, named)

    def take(self, part: Part, verdicts: Verdicts) -> Excerpt:
        """Every checked row is taken too."""
        n_rows, given, missing = verdicts.shape[0], verdicts.given, verdicts.missing
        everything = np.arange(n_rows) + part.start
        if self.random >= 1:
            return Excerpt(everything, part.read(), verdicts)
        taken = drawn(part.start, n_rows, self.random) | np.isin(everything, self.named)
        for lines, sign, share in [(given, 1, self.suspects), (missing, -1, self.suggestions)]:
            still_open = lines[(lines.checked == 0) & ~lines.spared]
            worst = np.argsort(sign * still_open.confidence, kind="stable")[: ceil(share * n_rows)]
            taken[still_open.rows[worst]] = taken[lines.rows[lines.checked != 0]] = True
        # Features cannot be made of no rows.
        taken[0] |= not taken.any()
        rows = np.flatnonzero(taken)
        return Excerpt(everything[rows], part.read(rows), verdicts.of_rows(rows))


def join(excerpts: Sequence[Excerpt]) -> Excerpt:
    if len(excerpts) == 1:
        return excerpts[0]
    sets = [excerpt.data for excerpt in excerpts]
    by_row = ("X", "candidates", "votes", "voters", "row_numbers", "records")
    data = replace(
        sets[0],
        **{name: _stack([getattr(each, name) for each in sets]) for name in by_row},
        ids=[id for each in sets for id in each.ids],
        truth=None,
        annotations=None,
    )
    rows = np.concatenate([excerpt.rows for excerpt in excerpts])
    return Excerpt(rows, data, Verdicts.join([excerpt.verdicts for excerpt in excerpts]))


def _stack(blocks: list[Matrix]) -> Matrix:
    if blocks[0] is None:
        return None
    if isinstance(blocks[0], pd.DataFrame):
        return pd.concat(blocks, ignore_index=True)
    return stack(blocks)
