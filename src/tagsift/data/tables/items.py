"""Tables with several lines for one item: a line for each tag, or for each labeller.

An item is one row of the data set, and has all the tags of its lines.
"""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift.data.tables import names
from tagsift.data.tables.records import kind_of
from tagsift.data.tables.spelling import MalformedListError, Spelling
from tagsift.data.tables.table import Column, Table, as_text, distinct, is_list, number_rows

# Under this share of items to lines, lines that repeat are no accident.
_OFTEN = 0.8
_ITEMS_TRIED = 1000
_REMARK = re.compile(r"(?:\w+_)?(?:comment|note|remark|reason|feedback|explanation|rationale)s?")


@dataclass(frozen=True)
class Items:
    """How the lines of tags make up the rows of a data set."""

    # One line for each row, with its features. Items that nobody has labelled may be left out.
    table: Table
    # The number of each row among all `n_items`, from 1.
    numbers: Array
    n_items: int
    # For each line of tags, its row, or -1 if it does not count.
    rows: Array
    # The columns whose cells are not the same in all the lines of an item.
    differing: list[str] = field(default_factory=list)


def gather_items(table: Table, owners: Array | None, keep_unlabelled: bool) -> Items:
    """`owners` has the item of each line of tags, or is None if each line is an item."""
    export = table.export
    owners = np.arange(len(table)) if owners is None else owners
    counted = np.ones(len(owners), dtype=bool) if export.counted is None else export.counted
    firsts, differing = np.arange(len(table)), []
    if export.answers is None and len(owners) and owners.max() + 1 < len(owners):
        firsts = np.unique(owners, return_index=True)[1]
        differing = [t for t, cells in table.columns.items() if _differs(cells, firsts[owners])]
        table.notes.append(f"{len(owners):,} lines are about {len(firsts):,} items, a row each.")
    is_kept = np.full(len(firsts), keep_unlabelled)
    is_kept[owners[counted]] = True
    kept = np.flatnonzero(is_kept)
    if len(kept) < len(firsts):
        n_others = len(firsts) - len(kept)
        table.notes.append(f"Left out {n_others:,} of {len(firsts):,} rows, as not labelled yet.")
    if n_void := int(np.count_nonzero(~counted & is_kept[owners])):
        table.notes.append(f"{n_void:,} lines do not count, as rejected, skipped or unanswered.")
    rows = np.where(counted, (np.cumsum(is_kept) - 1)[owners], -1)
    return Items(table.take(firsts[kept]), kept + 1, len(firsts), rows, differing)


def names_items(
    table: Table, key: str, features: list[str], tags: list[str], labeller: str | None
) -> bool:
    """Whether lines with the same `key` are one item, and not, say, the orders of one shop."""
    if len(pc.unique(table.columns[key])) == len(table):
        return False
    owners = number_rows(table.columns[key])
    repeated = np.flatnonzero(np.bincount(owners) > 1)
    if not len(repeated) or not owners.any():
        return False
    tried = table.take(np.flatnonzero(np.isin(owners, repeated[:_ITEMS_TRIED])))
    own = number_rows(tried.columns[key])
    firsts = np.unique(own, return_index=True)[1][own]
    same = {title for title in features if not _differs(tried.columns[title], firsts)}
    texts = {title for title in features if kind_of(table.columns[title], title) == "text"}
    texts = {title for title in texts if not names.says(_REMARK, title)} or texts
    if not texts <= same or (not texts and len(same) < len(features) / 2):
        return False
    is_single = len(tags) == 1 and holds_one_tag(table.columns[tags[0]])
    telling = [tried.columns[title] for title in [key, *filter(None, [labeller]), *tags[:1]]]
    n_told = len(set(zip(*(as_text(column).to_pylist() for column in telling), strict=True)))
    is_often = owners.max() + 1 <= _OFTEN * len(table)
    if labeller or is_single:
        return n_told > 0.9 * len(tried) or (is_often and bool(texts))
    return is_often and bool(texts)


def holds_one_tag(column: Column) -> bool:
    """Whether each cell is one tag: cutting "Food, drink" at its comma would only make more."""
    if is_list(column):
        return False
    cells = [cell for cell in distinct(column)[0] if cell]
    try:
        spelling = Spelling.infer(cells)
        lists = list(map(spelling.tags, cells))
    except MalformedListError:
        return False
    if spelling.bracketed or all(len(tags) == 1 for tags in lists):
        return lists == [[cell] for cell in cells]
    pieces = [tag for tags in lists for tag in tags]
    return len(set(pieces)) > max(len(cells), 0.9 * len(pieces))


def _differs(column: Column, firsts: Array) -> bool:
    if is_list(column) and len(pc.list_flatten(column)) > 20 * len(column):
        return False  # An embedding is the item's own, and costly to compare.
    cells = as_text(column)
    return pc.not_equal(cells, cells.take(firsts)).true_count > 0
