"""The rows that the report shows: a few from each part, joined into one small data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from tagsift._arrays import Array, Matrix
from tagsift.auditing.cells import Judgement, decide
from tagsift.data.dataset import Dataset
from tagsift.data.folders.layout import draw_rows
from tagsift.data.folders.listing import Folder
from tagsift.data.tables.feature_columns import Features
from tagsift.solvers.sift.rows import stack

_RANDOM_ROWS, _RANDOM_BYTES = 10_000, 16 * 2**20
_SUSPECTS, _SUGGESTIONS = 3000, 500


@dataclass(frozen=True)
class Excerpt:
    """Some rows of a part. `matrices` holds the arguments of `decide` for them."""

    features: Features
    ids: list[str]
    row_numbers: Array
    matrices: dict[str, Matrix]


def random_rows(folder: Folder) -> list[Array]:
    """For each part, the rows that are shown whatever their verdicts."""
    return draw_rows(folder, _RANDOM_ROWS, _RANDOM_BYTES)


def rows_to_show(judgement: Judgement, drawn: Array, share: float) -> Array:
    """Those `drawn`, the checked ones, and this part's `share` of the most suspect."""
    chosen = [drawn, np.zeros(1, int)]
    for cells, sign, most in [
        (judgement.given, 1, _SUSPECTS),
        (judgement.missing, -1, _SUGGESTIONS),
    ]:
        unchecked = cells[cells.checked == 0]
        worst = np.argsort(sign * unchecked.confidence, kind="stable")[: ceil(most * share)]
        chosen += [unchecked.rows[worst], cells.rows[cells.checked != 0]]
    return np.unique(np.concatenate(chosen))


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
