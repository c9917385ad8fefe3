"""The columns that hold a table's tags: read as one long table, and written back cell by cell."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift._spreadsheets import unguard
from tagsift.data.messages import quoted, shown, warn
from tagsift.data.tables import finding_tags, names
from tagsift.data.tables.notations import Indicator, Lists, Notation, Vector, Wanted
from tagsift.data.tables.spelling import MalformedError
from tagsift.data.tables.table import Column, Table, flatten, titles_of
from tagsift.data.tags import tag_key


class LongTable(NamedTuple):
    """Each tag that is given, by line: its line, and its index among the `spellings`."""

    lines: Array
    codes: Array
    spellings: list[str]
    # The first so many spellings are tags even if no line has them.
    n_declared: int

    def counts(self, counted: Array | None = None) -> Counter[str]:
        """How often each spelling occurs, in the lines that are `counted`."""
        codes = self.codes if counted is None else self.codes[counted[self.lines]]
        counts = enumerate(np.bincount(codes, minlength=len(self.spellings)).tolist())
        return Counter({self.spellings[at]: n for at, n in counts if n or at < self.n_declared})


@dataclass(frozen=True)
class TagColumns:
    """Each column's notation. A line has the tags of all its cells."""

    notations: dict[str, Notation]
    notes: list[str]

    @classmethod
    def settle(
        cls,
        columns: list[Column],
        separator: str | None,
        whole: Collection[str],
        known: Collection[str] = (),
        is_matrix: bool = False,
    ) -> "TagColumns":
        """`known` tags are likely to occur, and `whole` ones are never split."""
        titles = titles_of(columns)
        if finding_tags.are_indicators(columns):
            tags = titles if is_matrix else finding_tags.tag_names(titles)
            if is_matrix and names.are_numbered(titles):
                tags = list(map(str, range(len(titles))))
            indicators = Indicator.settle(columns, tags, must_be_filled=is_matrix)
            notes = [f"Tags: one in each of the columns {quoted(titles, 30)} (--tags)."]
            return cls(dict(zip(titles, indicators, strict=True)), notes + indicators[0].notes)
        if len(columns) == 1 and (vector := Vector.settle(columns[0])):
            note = f"Tags: a 0 or 1 for each in {titles[0]!r}, numbered from 0 (--tags, --labels)."
            return cls({titles[0]: vector}, [note])
        lists = [Lists.settle(column, separator, whole, known) for column in columns]
        marks = " and ".join(dict.fromkeys(repr(m) for one in lists for m in one.spelling.marks))
        how = f", split at {marks} (--tags, --separator)" if marks else " (--tags)"
        notes = [f"Tags: {quoted(titles)}{how}."] if titles else []
        return cls(dict(zip(titles, lists, strict=True)), notes)

    @property
    def declared(self) -> list[str]:
        return [tag for notation in self.notations.values() for tag in notation.declared]

    def read(self, table: Table) -> LongTable:
        spellings = {tag: at for at, tag in enumerate(self.declared)}
        n_declared, found = len(spellings), [np.empty((2, 0), np.int32)]
        for title, notation in self.notations.items():
            lines, lists, cells = _read_cells(table[title], notation)
            codes = [[spellings.setdefault(tag, len(spellings)) for tag in one] for one in lists]
            at, given = flatten(pa.array(codes, pa.large_list(pa.int32())).take(cells))
            found.append(np.array([lines[at], given.to_numpy()], np.int32))
        lines, codes = np.hstack(found)
        order = np.argsort(lines, kind="stable")
        return LongTable(lines[order], codes[order], list(spellings), n_declared)

    def held(self, table: Table, lines: list[int]) -> Wanted:
        """The tags that some lines have now."""
        given = self.read(table.take(np.array(lines, int)))
        held: Wanted = {line: [] for line in lines}
        for at, code in zip(given.lines.tolist(), given.codes.tolist(), strict=True):
            held[lines[at]].append(given.spellings[code])
        return held

    def votes(self, table: Table) -> Array:
        """How many people gave each tag that `read` finds, if the columns count them."""
        counters = {t: n for t, n in self.notations.items() if type(n) is Indicator and n.has_votes}
        found = [np.empty(0)]
        for title, counter in counters.items():
            cells, codes = table[title].distinct()
            found.append(np.array(list(map(counter.amount, cells)))[codes])
        amounts = np.column_stack(found[1:] or found).ravel()
        return found[0] if (amounts % 1).any() else amounts[amounts > 0]

    def edits(self, table: Table, wanted: Wanted) -> dict[str, dict[int, Any]]:
        """New cells by column and line. An added tag takes its own column, or an empty one."""
        held = {t: TagColumns({t: n}, []).held(table, [*wanted]) for t, n in self.notations.items()}
        owners = {tag_key(tag): [t] for t, n in self.notations.items() for tag in n.declared}
        shares: dict[str, Wanted] = {title: {} for title in held}
        for line, tags in wanted.items():
            kept = {title: [tag for tag in held[title][line] if tag in tags] for title in held}
            for tag in tags:
                if any(tag in own for own in kept.values()):
                    continue
                if takers := owners.get(tag_key(tag)) if owners else list(kept):
                    kept[min(takers, key=lambda title: bool(kept[title]))].append(tag)
                else:
                    warn(f"The cleaned copy lacks the tag {tag!r}, which has no column.")
            for title, own in kept.items():
                if own != held[title][line]:
                    shares[title][line] = own
        return {t: self.notations[t].edits(table[t], own) for t, own in shares.items() if own}


def _read_cells(column: Column, notation: Notation) -> tuple[Array, list[list[str]], Array]:
    """Each cell's line, the tags of the distinct cells, and which of those each cell is."""
    if column.is_list and isinstance(notation, Lists):
        lines, items = flatten(column.values)
        cells, codes = Column(column.title, items, column.table).distinct()
        return lines, [[cell] if cell else [] for cell in cells], codes
    (cells, codes), lists = column.distinct(), []
    for cell in cells:
        try:
            lists.append(notation.tags(unguard(cell) if column.table.separator else cell))
        except MalformedError as problem:
            raise column.error(cell, f"{shown(cell)} {problem}") from None
    return np.arange(len(codes)), lists, codes
