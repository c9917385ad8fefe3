"""Who gave each tag: the table that a fit takes, and the table that it gives back."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.judge.crowd import LabellerCounts
from tagsift.methods.dask_input import brought_here

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["row", "labeller", "tag"]
_PRIOR_TAGS = 4  # a labeller starts with this many tags' worth of the crowd's figures
_CLEAR_GAP = 0.05  # between an interval and the colleagues' figure, before a pattern is named
_PRECISE = 0.95
_MOST_OVERUSED = 3


def read_annotations(
    annotations: "pd.DataFrame",
    candidates: Matrix,
    tags: Sequence[str],
    known: Sequence[str] | None = None,
) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
    """The labellers' names, and their votes and panels as `RowFacts` holds them.

    Labellers who are not among the `known` ones share the last column. So does whoever gave the
    candidates that have no vote.
    """
    import pandas as pd

    table = _checked(annotations, candidates.shape[0])
    names = sorted(table["labeller"].unique()) if known is None else list(known)
    if known is None and not names:
        raise InputError("annotations has no lines. Fill it, or leave it out.")
    n_rows, width = candidates.shape[0], len(names) + 1
    labeller = pd.Index(names).get_indexer(table["labeller"]) % width
    numbers = {name: number for number, name in enumerate(tags)} | {"": -1}
    if (unknown := table["tag"][~table["tag"].isin(numbers)]).size:
        raise InputError(
            f"annotations names the tag {unknown.iloc[0]!r}, which the candidates do not have. "
            "Give label_names, or correct it."
        )
    row, tag = table["row"].to_numpy(int), table["tag"].map(numbers).to_numpy(np.int64)
    saw, gave = ~table.duplicated(["row", "labeller"]).to_numpy(), tag >= 0
    voted = _counts(row[gave], tag[gave], candidates.shape) > 0
    other_rows, other_tags = (sparse.csr_array(brought_here(candidates) > 0) > voted).nonzero()
    votes = _counts(
        np.r_[row[gave], other_rows],
        np.r_[(tag * width + labeller)[gave], (other_tags.astype(np.int64) + 1) * width - 1],
        (n_rows, len(tags) * width),
    )
    others = np.unique(other_rows)
    seen = np.r_[row[saw], others], np.r_[labeller[saw], np.full(len(others), width - 1)]
    return names, votes, _counts(*seen, (n_rows, width))


def labeller_table(
    counts: LabellerCounts, labellers: Sequence[str], tags: Sequence[str]
) -> "pd.DataFrame":
    """A line for each labeller, those with the most wrong tags first. Intervals are 90%."""
    import pandas as pd

    precision = _shrunk(counts.true, counts.tags)
    recall = _shrunk(counts.true_when_shared, counts.to_find)
    recall[:, counts.to_find == 0] = np.nan
    ends = ("", "_low", "_high")
    table = pd.DataFrame(
        {
            "labeller": list(labellers),
            "rows": counts.rows.astype(int),
            "tags": counts.tags.astype(int),
            **{f"precision{end}": values for end, values in zip(ends, precision, strict=True)},
            **{f"recall{end}": values for end, values in zip(ends, recall, strict=True)},
            "pattern": _patterns(precision, recall, counts),
            "overused": _overused(counts, tags),
        }
    )
    order = np.argsort(counts.true - counts.tags, kind="stable")
    return table.iloc[order[counts.rows[order] > 0]].reset_index(drop=True)


def _checked(annotations: "pd.DataFrame", n_rows: int) -> "pd.DataFrame":
    if not set(_COLUMNS) <= set(getattr(annotations, "columns", ())):
        raise InputError("annotations must be a DataFrame with the columns row, labeller and tag.")
    table = annotations[_COLUMNS]
    if (outside := table["row"][~table["row"].isin(range(n_rows))]).size:
        raise InputError(
            f"annotations names the row {outside.tolist()[0]!r}; rows run from 0 to {n_rows - 1}. "
            "Cross-validation does not split annotations: number each fold's rows afresh."
        )
    if table["labeller"].isna().any():
        raise InputError("annotations has a line with no labeller. Name one, or remove the line.")
    # Numbers in a column with gaps have become floats.
    tags = table["tag"].convert_dtypes().astype("string").fillna("")
    return table.assign(labeller=table["labeller"].astype(str), tag=tags).drop_duplicates()


def _counts(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def _shrunk(hits: Array, tries: Array) -> Array:
    """Each rate, drawn towards the crowd's, and the ends of its interval, as three rows."""
    usual = float((hits.sum() + 0.5) / (tries.sum() + 1))
    good, bad = hits + _PRIOR_TAGS * usual, (tries - hits).clip(0) + _PRIOR_TAGS * (1 - usual)
    return np.vstack([good / (good + bad), betaincinv(good, bad, [[0.05], [0.95]])])


def _patterns(precision: Array, recall: Array, counts: LabellerCounts) -> Array:
    """Name those who plainly differ from their colleagues."""
    worked, shared = counts.rows > 0, counts.to_find > 0
    # In a small team the median labeller may be a poor one, so faults are seen from higher up.
    usual, good = np.quantile(precision[0, worked], [0.5, 0.75])
    is_imprecise = precision[2] < good - 2 * _CLEAR_GAP
    # Where nobody shares a row, giving few true tags a row is the only sign of missing them.
    finds = counts.true / np.maximum(counts.rows, 1)
    misses = is_imprecise & (finds < 0.7 * np.median(finds[worked]))
    if shared.any():
        misses[shared] = recall[2, shared] < np.median(recall[0, shared]) - 2 * _CLEAR_GAP
    patterns = {
        "spammer": is_imprecise & misses,
        "over-tagger": is_imprecise,
        "under-tagger": misses,
        "careful": (precision[1] > usual + _CLEAR_GAP) | (shared & (precision[1] > _PRECISE)),
    }
    return np.select(list(patterns.values()), list(patterns), "")


def _overused(counts: LabellerCounts, tags: Sequence[str]) -> list[str]:
    """The tags that each gives wrongly over twice as often as the others would, beyond chance."""
    wrong = counts.wrong.tocoo()
    rows = counts.rows[wrong.row]
    by_others = counts.wrong.sum(axis=0)[wrong.col] - wrong.data
    expected = by_others * rows / np.maximum(counts.rows.sum() - rows, 1)
    excess = (wrong.data - 2 * expected) / np.sqrt(2 * expected + 1)
    found: list[list[str]] = [[] for _ in counts.rows]
    for at in np.argsort(-excess)[: (excess > 3).sum() * (len(counts.rows) > 1)]:
        found[wrong.row[at]].append(tags[wrong.col[at]])
    return [", ".join(names[:_MOST_OVERUSED]) for names in found]
