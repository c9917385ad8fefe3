"""How a table's tags are written, and what they are called: settled once, and then read."""

from collections import Counter
from collections.abc import Collection
from typing import TypeAlias

from tagsift.data.tables.finding_tags import are_indicators, tag_names
from tagsift.data.tables.indicator_columns import IndicatorColumns, VectorColumn
from tagsift.data.tables.list_columns import ListColumns
from tagsift.data.tables.table import Column, Table
from tagsift.data.tables.vocabulary import count_spellings

TagColumns: TypeAlias = ListColumns | IndicatorColumns | VectorColumn


def settle_columns(
    table: Table,
    titles: list[str],
    known: Collection[str] = (),
    separator: str | None = None,
    whole: Collection[str] = (),
) -> TagColumns | None:
    """`known` tags are likely to occur, and `whole` ones are never split."""
    if not titles:
        return None
    if are_indicators(table, titles):
        return IndicatorColumns.settle(table, tag_names(titles))
    vector = VectorColumn.settle(table, titles[0]) if len(titles) == 1 else None
    return vector or ListColumns.settle(table, titles, known, separator, whole)


def spellings_in(columns: TagColumns | None, lists: Column, weight: int = 1) -> Counter[str]:
    """How often each spelling occurs. The truth has `weight` 0: it has no say in spelling."""
    if columns is None:
        return Counter()
    counts = {tag: n * weight for tag, n in count_spellings(lists).items()}
    return Counter(dict.fromkeys(columns.declared, 0) | counts)
