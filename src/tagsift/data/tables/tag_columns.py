"""The columns that hold a table's tags: read as one long table, and written back cell by cell."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift._spreadsheets import unguard
from tagsift.data.messages import quoted, shown, warn
from tagsift.data.tables import finding_tags, names
from tagsift.data.tables.notations import Indicator, Lists, Notation, Vector, Wanted
from tagsift.data.tables.spelling import MalformedError
from tagsift.data.tables.table import Column, Table, flatten, titles_of
from tagsift.data.tables.words import NOTHING
from tagsift.data.tags import tag_key

_SAMPLE_LINES = 2000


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

    def no_tag_markers(self, rows: Array) -> list[str]:
        """Words such as "(none)" that never stand beside a tag. `rows` has each line's row."""
        owners = rows[self.lines] + 1
        is_alone = np.bincount(owners)[owners] == 1
        markers = []
        for code in [at for at, word in enumerate(self.spellings) if NOTHING.fullmatch(word)]:
            is_own = self.codes == code
            chance = (is_alone[~is_own].sum() + 1) / (len(np.unique(owners[~is_own])) + 1)
            if is_alone[is_own].all() and chance ** is_own.sum() < 0.01:
                markers.append(self.spellings[code])
        return markers

    def padding(self) -> tuple[str, int]:
        """The word that fills short lists up to one length, and that length; or else "" and 0.

        It never comes before a tag. It repeats within lines, as no tag does, or it means nothing.
        """
        is_inner = np.diff(self.lines, append=-1) == 0
        repeats = is_inner & (np.diff(self.codes, append=-1) == 0)
        lengths = np.bincount(self.lines)[self.lines]
        for code in np.setdiff1d(self.codes[lengths > 1], self.codes[is_inner & ~repeats]):
            is_own, word = self.codes == code, self.spellings[code]
            is_filler = repeats[is_own].sum() >= max(3, 10 * repeats[~is_own].sum())
            is_filler |= is_own.sum() >= 3 and NOTHING.fullmatch(word) is not None
            if is_filler and lengths[is_own].max() == lengths.min():
                return word, int(lengths.min())
        return "", 0


@dataclass(frozen=True)
class TagColumns:
    """Each column's notation. A line has the tags of all its cells."""

    notations: dict[str, Notation]
    notes: list[str]
    # The word that fills every line's list up to `width`, if one does.
    padding: str = ""
    width: int = 0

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
        joined = {tag for one in lists for tag in one.spelling.joined}
        if new := quoted(sorted(joined.difference(map(tag_key, known)))):
            notes.append(f"Kept whole, as the parts only occur together: {new} (--separator).")
        plain = cls(dict(zip(titles, lists, strict=True)), notes)
        padding, width = plain._read([column[:_SAMPLE_LINES] for column in columns]).padding()
        if not padding or width < len(columns) or padding in whole or padding in known:
            return plain
        notes.append(
            f"{shown(padding)} only fills up short lists, and is no tag unless --labels lists it."
        )
        return replace(plain, padding=padding, width=width)

    @property
    def declared(self) -> list[str]:
        return [tag for notation in self.notations.values() for tag in notation.declared]

    def read(self, table: Table) -> LongTable:
        return self._read(table.select(self.notations))

    def _read(self, columns: list[Column]) -> LongTable:
        spellings = {tag: at for at, tag in enumerate(self.declared)}
        n_declared, found = len(spellings), [np.empty((2, 0), np.int32)]
        for column in columns:
            lines, lists, cells = _read_cells(column, self.notations[column.title])
            lists = [[tag for tag in one if tag != self.padding] for one in lists]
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

    def edits(self, table: Table, wanted: Wanted) -> dict[str, dict[int, object]]:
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
            if self.padding:
                # One word a column, and the rest in the last.
                words, n = tags + [self.padding] * (self.width - len(tags)), len(held) - 1
                kept = dict(zip(held, [*([word] for word in words[:n]), words[n:]], strict=True))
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
