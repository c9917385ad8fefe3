"""The rows that the report shows: a few from each part, joined into one small data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from tagsift._arrays import Array, Matrix, stack
from tagsift.auditing.judging.verdicts import Judgement, decide
from tagsift.data.dataset import Dataset
from tagsift.data.folders.layout import draw_rows
from tagsift.data.folders.listing import Folder
from tagsift.data.tables.feature_columns import Features

_RANDOM_ROWS, _RANDOM_BYTES = 10_000, 16 * 2**20
_SUSPECTS, _SUGGESTIONS = 3000, 500


@dataclass(frozen=True)
class Excerpt:
    """Some rows of a part. `matrices` holds the arguments of `decide` for them."""

    features: Features
    ids: list[str]
    row_numbers: Array
    matrices: dict[str, Matrix]


@dataclass(frozen=True)
class Quota:
    """A part's share of the report: some random rows, and how many of each kind to add."""

    drawn: Array
    n_suspects: int
    n_suggestions: int

    def rows(self, judgement: Judgement) -> Array:
        """Every checked row is shown too."""
        given, missing = judgement.given, judgement.missing
        chosen = [self.drawn]
        for cells, sign, most in [(given, 1, self.n_suspects), (missing, -1, self.n_suggestions)]:
            unchecked = cells[cells.checked == 0]
            worst = np.argsort(sign * unchecked.confidence, kind="stable")[:most]
            chosen += [unchecked.rows[worst], cells.rows[cells.checked != 0]]
        # A part with nothing to show gives its first row, since features need one.
        return np.unique(np.concatenate(chosen)) if any(map(len, chosen)) else np.zeros(1, int)


def quotas(folder: Folder) -> list[Quota]:
    shares = [part.n_rows / folder.n_rows for part in folder.parts]
    return [
        Quota(drawn, ceil(_SUSPECTS * share), ceil(_SUGGESTIONS * share))
        for drawn, share in zip(draw_rows(folder, _RANDOM_ROWS, _RANDOM_BYTES), shares, strict=True)
    ]


def join(excerpts: Sequence[Excerpt], heading: Dataset) -> tuple[Dataset, Judgement]:
    matrices = {name: stack([e.matrices[name] for e in excerpts]) for name in excerpts[0].matrices}
    data = replace(
        heading,
        X=stack([excerpt.features.X for excerpt in excerpts]),
        candidates=matrices["candidates"],
        ids=[id for excerpt in excerpts for id in excerpt.ids],
        row_numbers=np.concatenate([excerpt.row_numbers for excerpt in excerpts]),
        records=pd.concat([excerpt.features.records for excerpt in excerpts], ignore_index=True),
    )
    return data, decide(**matrices)
