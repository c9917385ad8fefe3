"""Look for an audit's problems of the rows, without a second search for near-copies."""

from functools import partial

import numpy as np
import pandas as pd

from tagsift._arrays import Array
from tagsift.auditing.findings.problems import find_problems
from tagsift.auditing.findings.summary import Problems
from tagsift.auditing.repair import Repair
from tagsift.auditing.source import Part
from tagsift.judge import Pairs
from tagsift.solvers.sift.training import ScoredRows

_MOST_GATHERED = 50_000


def problems_of(repair: Repair) -> tuple[Problems, pd.DataFrame]:
    """The summary's counts, and the table.

    Of data in many parts, only the empty rows and the scorer's near-copies are gathered, up to a
    limit. So no outliers are found there, nor any copies unless Sift was fitted.
    """
    source, sift = repair.source, repair.scores.sift
    if is_whole := len(source.lengths) == 1:
        groups = None if sift is None else _groups(sift, np.arange(source.n_rows))
        [table] = source.parts.map(partial(_in_part, groups), repair.scores.pairs).collect(
            "Looking for problems"
        )
    else:
        table = _among_suspects(repair)
    counts = {kind: int(count) for kind, count in table["kind"].value_counts(sort=False).items()}
    return Problems(counts=counts, complete=is_whole), table


def _in_part(groups: Array | None, part: Part, pairs: Pairs) -> pd.DataFrame:
    return find_problems(part.read(), groups, None if groups is None else pairs.is_blank)


def _among_suspects(repair: Repair) -> pd.DataFrame:
    blank = repair.scores.pairs.map(lambda pairs: pairs.index[pairs.is_blank][:_MOST_GATHERED])
    index = np.concatenate(list(blank.collect("Finding empty rows")))[:_MOST_GATHERED]
    if (sift := repair.scores.sift) is not None:
        rows = sift.scoring.mapping.copies.index[:-1]
        rows = np.arange(repair.source.n_rows) if sift.is_everything else rows
        groups = pd.Series(_groups(sift, rows), rows).sort_values(kind="stable")
        index = np.union1d(index, groups.index[groups.duplicated(keep=False)][:_MOST_GATHERED])
    if not len(index):
        return pd.DataFrame(columns=["row", "id", "kind", "other_id"])
    data = repair.source.rows_at(index)
    table = find_problems(data, index if sift is None else _groups(sift, index))
    # These rows are no fair sample, so to stand out among them means nothing.
    return table[table["kind"] != "outlier"].reset_index(drop=True)


def _groups(sift: ScoredRows, index: Array) -> Array:
    """A number for each of these rows, which its copies and near-copies share."""
    if sift.sample_row_of is not None:  # The scorer saw only the first of each set of equal rows.
        index = sift.sample.index[sift.sample_row_of[index]]
    return sift.scoring.mapping.copies.groups_of(index, with_templates=True).keys
