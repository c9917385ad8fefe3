"""The rows that the report and the spot check show: some of each part, as one small data set."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, stack
from tagsift.auditing.judging.verdicts import TagVerdicts, Verdicts
from tagsift.auditing.parts import Part, Parts, drawn
from tagsift.data.dataset import Dataset

_RANDOM_ROWS, _RANDOM_VALUES = 10_000, 2_000_000
_SUSPECTS, _SUGGESTIONS = 3000, 500


class Excerpt(NamedTuple):
    rows: Array  # among all the rows, from 0
    data: Dataset
    verdicts: Verdicts


def selection(parts: Parts, named: Array) -> Callable[[Part, Verdicts], Excerpt]:
    """What a part gives: its share of random rows and suspects, its checked and `named` rows."""
    X = parts.heading.X
    n_random = min(_RANDOM_ROWS, _RANDOM_VALUES // (1 if sparse.issparse(X) else X.shape[1] or 1))
    return partial(_take, np.divide([n_random, _SUSPECTS, _SUGGESTIONS], parts.shape[0]), named)


def _take(shares: Array, named: Array, part: Part, verdicts: Verdicts) -> Excerpt:
    everything = np.arange(verdicts.shape[0]) + part.start
    taken = drawn(everything, shares[0]) | np.isin(everything, named)
    tables = verdicts.given, verdicts.missing
    for lines, sign, share in zip(tables, (1, -1), shares[1:], strict=True):
        still_open = lines[(lines.checked == 0) & ~lines.spared]
        order = np.argsort(sign * still_open.confidence, kind="stable")
        taken[still_open.rows[order[: ceil(share * len(taken))]]] = True
        taken[lines.rows[lines.checked != 0]] = True
    taken[0] |= not taken.any()  # Features cannot be made of no rows.
    rows = np.flatnonzero(taken)
    shown = (lines[taken[lines.rows]] for lines in tables)
    given, missing = (replace(lines, rows=everything[lines.rows]) for lines in shown)
    return Excerpt(everything[rows], part.read(rows), Verdicts(verdicts.shape, given, missing))


def join(excerpts: Sequence[Excerpt]) -> Excerpt:
    """From here on, the verdicts count the rows of the excerpt alone."""
    of_parts, sets, verdicts = zip(*excerpts, strict=True)
    rows, ids = np.concatenate(of_parts), [id for each in sets for id in each.ids]
    by_row = ("X", "candidates", "votes", "voters", "row_numbers", "records")
    stacked = {name: _stack([getattr(each, name) for each in sets]) for name in by_row}
    data = replace(sets[0], **stacked, ids=ids, truth=None, annotations=None)

    def lines(tables: list[TagVerdicts]) -> TagVerdicts:
        columns = {name: stack([vars(each)[name] for each in tables]) for name in vars(tables[0])}
        return TagVerdicts(**columns | {"rows": rows.searchsorted(columns["rows"])})

    given, missing = lines([v.given for v in verdicts]), lines([v.missing for v in verdicts])
    return Excerpt(rows, data, Verdicts(data.candidates.shape, given, missing))


def _stack(blocks: list[Any]) -> Any:
    if isinstance(blocks[0], pd.DataFrame):
        return pd.concat(blocks, ignore_index=True)
    return None if blocks[0] is None else stack(blocks)
