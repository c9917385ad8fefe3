"""Tables with several lines for one item: a line for each tag, or for each labeller.

An item is one row of the data set, and has all the tags of its lines.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift.data.tables import names
from tagsift.data.tables.kinds import kind_of
from tagsift.data.tables.spelling import Spelling
from tagsift.data.tables.table import Column, Table, Values, as_text, titles_of

# Under this share of items to lines, lines that repeat are no accident.
OFTEN = 0.8
_ITEMS_TRIED = 1000
_REMARK = names.Names(r"(?:\w+_)?(?:comment|note|remark|reason|feedback|explanation|rationale)s?")


class Items(NamedTuple):
    """How the lines of tags make up the rows of a data set."""

    # One line for each row, with its features. Items that nobody has labelled may be left out.
    table: Table
    # The number of each row among all `n_items`, from 1.
    numbers: Array
    n_items: int
    # For each line of tags, its row, or -1 if it does not count.
    rows: Array
    # Whether any item has several lines, and the columns that are not the same in all.
    is_grouped: bool
    differing: list[str]


def gather_items(table: Table, key: str | None, keep_unlabelled: bool) -> Items:
    """Lines with the same `key` are one item. An export may say itself which are."""
    export, firsts, differing = table.export, np.arange(len(table)), []
    owners = number_rows(table.columns[key]) if key else export.rows
    owners = firsts if owners is None else owners
    is_grouped = bool(np.bincount(owners, minlength=1).max() > 1)
    counted = np.ones(len(owners), dtype=bool) if export.counted is None else export.counted
    if key and is_grouped:
        firsts = np.unique(owners, return_index=True)[1]
        differing = [column.title for column in table.select() if _differs(column, firsts[owners])]
        items = f"{len(firsts):,} items, a row each" if len(firsts) > 1 else "one item"
        table.notes.append(f"{len(owners):,} lines are about {items}.")
    is_kept = np.full(len(firsts), keep_unlabelled)
    is_kept[owners[counted]] = True
    kept = np.flatnonzero(is_kept)
    if n_others := len(firsts) - len(kept):
        table.notes.append(f"Left out {n_others:,} of {len(firsts):,} rows, as not labelled yet.")
    if n_void := np.count_nonzero(~counted & is_kept[owners]):
        table.notes.append(f"{n_void:,} lines do not count, as rejected, skipped or unanswered.")
    rows = np.where(counted, (np.cumsum(is_kept) - 1)[owners], -1)
    return Items(table.take(firsts[kept]), kept + 1, len(firsts), rows, is_grouped, differing)


def number_rows(ids: Values) -> Array:
    """For each line, its id's number in order of first appearance. No two blanks are one id."""
    codes = (cells := as_text(ids)).dictionary_encode().indices.to_numpy()
    codes = np.where(pc.equal(cells, ""), -1 - np.arange(len(codes)), codes)
    return pa.array(codes).dictionary_encode().indices.to_numpy()


def names_items(key: Column, features: list[Column], tags: list[str], labeller: str | None) -> bool:
    """Whether lines with the same `key` are one item, and not, say, the orders of one shop."""
    table = key.table
    if key.n_distinct() == len(table) or (key.n_distinct() == 1 and not labeller):
        return False
    owners = number_rows(key.values)
    lines = np.flatnonzero(np.isin(owners, np.flatnonzero(np.bincount(owners) > 1)[:_ITEMS_TRIED]))
    _, starts, own = np.unique(owners[lines], return_index=True, return_inverse=True)
    tried = table.take(lines)
    same = {c.title for c in features if not _differs(tried[c.title], starts[own])}
    texts = set(titles_of(column for column in features if kind_of(column) == "text"))
    texts = {title for title in texts if title not in _REMARK} or texts
    if not len(lines) or not texts <= same or (not texts and len(same) < len(features) / 2):
        return False
    is_often = owners.max() + 1 <= OFTEN * len(table)
    if texts and is_often and (labeller or key.title not in texts):
        return True
    # Otherwise each repeat must say something new: another tag, or another labeller's answer.
    telling = tried.select([key.title, *filter(None, [labeller]), *tags[:1]])
    are_new = len(set(zip(*map(Column.cells, telling), strict=True))) > 0.9 * len(lines)
    is_single = len(tags) == 1 and holds_one_tag(table[tags[0]])
    return are_new and bool(labeller or (is_single and (is_often or key.title not in texts)))


def is_a_line_a_tag(table: Table, items: Items, tags: list[str], labeller: str | None) -> bool:
    """A labeller who has only one line for an item gives an answer there, even if of one tag."""
    if table.export.item or not items.is_grouped or len(tags) != 1:
        return table.export.one_tag_a_line
    if labeller:
        pairs = zip(items.rows, table.tagged[labeller].distinct()[1], strict=True)
        if len(set(pairs)) == len(items.rows):
            return False
    return holds_one_tag(table.tagged[tags[0]])


def holds_one_tag(column: Column) -> bool:
    """Whether each cell is one tag: cutting "Food, drink" at its comma would only make more."""
    if column.is_list:
        return False
    cells = list(filter(None, column.distinct()[0]))
    lists = (spelling := Spelling.infer(cells)).read_all(cells)
    if spelling.bracketed or all(len(tags) == 1 for tags in lists):
        return lists == [[cell] for cell in cells]
    pieces = [tag for tags in lists for tag in tags]
    return len(set(pieces)) > max(len(cells), 0.9 * len(pieces))


def _differs(column: Column, firsts: Array) -> bool:
    """Whether lines differ from their item's first, more often than a stray edit would explain."""
    if column.is_list and len(pc.list_flatten(column.values)) > 20 * len(firsts):
        return False  # An embedding is the item's own, and costly to compare.
    cells = column.text()
    n_filled = np.count_nonzero(~column.is_in("") & (firsts != np.arange(len(firsts))))
    return pc.not_equal(cells, cells.take(firsts)).true_count > n_filled / 10
