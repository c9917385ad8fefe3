"""Exports in which an item's first line has its text, and further lines only add to it."""

import numpy as np

from tagsift._arrays import Array
from tagsift.data.tables import ids
from tagsift.data.tables.kinds import kind_of
from tagsift.data.tables.roles import Roles
from tagsift.data.tables.table import Table


def join_continued_lines(table: Table, roles: Roles) -> bool:
    """Make such lines part of their item. True if they have no tags, as a shop's variants."""
    if roles.item or table.export.questions or (found := _find(table, roles)) is None:
        return False
    key, continues = found
    firsts = np.maximum.accumulate(np.where(continues, 0, np.arange(len(table))))
    blank = {column.title for column in table.select() if column.is_in("")[continues].all()}
    table.columns |= {title: table.columns[title].take(firsts) for title in blank - {*roles.tags}}
    roles.item = roles.id = key
    roles.features = [title for title in roles.features if title != key]
    # The cleaned copy must not remove an item's first line, which alone has its text.
    table.can_copy_lines = False
    if have_no_tags := blank.issuperset(roles.tags):
        table.export.counted = ~continues
    return have_no_tags


def _find(table: Table, roles: Roles) -> tuple[str, Array] | None:
    """A key that is blank, or repeats the line above, in exactly the lines that have no text."""
    for text in table.select([*roles.trained.values(), *roles.features][:30]):
        if not (text.is_text and (is_blank := text.is_in("")).any() and kind_of(text) == "text"):
            continue
        for key in table.select([t for t in table.columns if t != text.title][:2]):
            cells, codes = key.distinct()
            continues = (key.is_in("") & ids.is_named_id(key)) | (np.diff(codes, prepend=-1) == 0)
            is_unique = len(set(cells) - {""}) == np.count_nonzero(~is_blank) > 2
            if is_unique and not is_blank[0] and np.array_equal(continues, is_blank):
                return key.title, continues
    return None
