"""The table that every step after reading works on: one line for each (row, tag) pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, stack, values_at

# A tag with fewer uses cannot be learnt from the features.
FEWEST_USES = 10
_ROWS_A_BATCH = 20_000


class Verdict(IntEnum):
    """For a tag that was not given, `KEEP` adds it and `UNSURE` suggests it."""

    DROP = 0
    UNSURE = 1
    KEEP = 2


class Reason(IntEnum):
    """What had the last word on a verdict."""

    EVIDENCE = 0
    TOO_LITTLE_EVIDENCE = 1
    MAX_TRUE = 2
    PROTECTED = 3
    KEEP_ONE = 4
    NO_ADD = 5
    ANSWER = 6
    OTHER_METHOD = 7
    PARENT = 8  # It stays or is added as the ancestor of another tag.
    TOO_GENERAL = 9  # The row keeps one of its descendants, and rows list no parents.
    RULED_OUT = 10  # by an answer or a rule on an ancestor


# Marks the columns, so that selecting and joining treat each by its length.
_PAIR, _ROW = {"per": "pair"}, {"per": "row"}
_UNFILLED: Any = None  # a column that a later step fills


@dataclass(frozen=True)
class Pairs:
    """Each given tag of some rows, and each row's few likeliest others; by row, then by tag."""

    n_tags: int
    index: Array = field(metadata=_ROW)  # each row's position among all the rows, ascending
    rows: Array = field(metadata={})  # each pair's row, as a position in `index`
    tags: Array = field(metadata=_PAIR)
    given: Array = field(metadata=_PAIR)

    # From the scorer. Both log odds are that the tag is true: by the features, and then knowing
    # whether it was given, if noise falls at random.
    predicted: Array = field(metadata=_PAIR)
    log_odds: Array = field(metadata=_PAIR)
    # False for a rare tag, on a row with nothing to go on, and for a pair that an answer brought.
    is_scored: Array = field(metadata=_PAIR)
    positions: Array = field(metadata=_ROW)  # the row's leading components, of typical length 1
    is_blank: Array = field(metadata=_ROW)  # whether the row has nothing to go on
    is_informed: bool = True  # whether the scores follow the tags at all
    copy_of: Array | None = field(default=None, metadata=_ROW)  # the same for exact copies

    # Named columns for the judge to weigh. NaN means that the evidence says nothing of the pair.
    evidence: dict[str, Array] = field(default_factory=dict)
    # Who gave each pair, and who saw each row. The last column is for labellers with no name.
    votes: sparse.csr_array | None = field(default=None, metadata=_PAIR)
    panels: sparse.csr_array | None = field(default=None, metadata=_ROW)
    # What another method made of the given tags.
    own_confidence: Array | None = field(default=None, metadata=_PAIR)
    own_verdict: Array | None = field(default=None, metadata=_PAIR)

    # From people: +1 for true, -1 for false and 0 for no answer, and an `answers.Drawn`.
    answer: Array = field(default=_UNFILLED, metadata=_PAIR)
    drawn: Array = field(default=_UNFILLED, metadata=_PAIR)
    # The same for the row as a whole; 0 unless all of its true tags are known.
    row_drawn: Array = field(default=_UNFILLED, metadata=_ROW)

    # From the judge, and from `decide`.
    probability: Array = field(default=_UNFILLED, metadata=_PAIR)
    verdict: Array = field(default=_UNFILLED, metadata=_PAIR)
    reason: Array = field(default=_UNFILLED, metadata=_PAIR)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.index), self.n_tags

    @property
    def kept(self) -> Array:
        """Whether each pair is in the cleaned copy."""
        return self.verdict > np.where(self.given, Verdict.DROP, Verdict.UNSURE)

    @property
    def voters(self) -> Array:
        """How many labellers saw each pair's row."""
        if self.panels is None:
            return np.ones(len(self))
        return self.panels.sum(axis=1).clip(1)[self.rows]

    @cached_property
    def starts(self) -> Array:
        """Where each row's pairs begin, and where the last row's end."""
        return np.r_[0, np.bincount(self.rows, minlength=len(self.index)).cumsum()]

    def at(self, matrix: Matrix | None) -> Array:
        """The values of a rows-by-tags matrix at the pairs."""
        return values_at(matrix, self.rows, self.tags)

    def matrix(self, values: Array) -> sparse.csr_array:
        """A rows-by-tags matrix with one of `values` at each pair."""
        matrix = sparse.csr_array((values, self.tags, self.starts), self.shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    def row_sums(self, values: Array) -> Array:
        return np.bincount(self.rows, values, len(self.index))

    def row_maxima(self, values: Array) -> Array:
        """Each row's highest value, ignoring NaN; NaN if it has none."""
        maxima, has_pairs = np.full(len(self.index), np.nan), np.diff(self.starts) > 0
        maxima[has_pairs] = np.fmax.reduceat(values, self.starts[:-1][has_pairs])
        return maxima

    def best_of_rows(self, values: Array, among: Array) -> Array:
        """Marks each row's pair with the highest value `among` some. Of ties, the first."""
        values = np.where(among, values, np.nan)
        highest = np.flatnonzero(values == self.row_maxima(values)[self.rows])
        is_best = np.zeros(len(self), bool)
        is_best[highest[np.diff(self.rows[highest], prepend=-1) > 0]] = True
        return is_best

    def with_evidence(self, name: str, values: Array) -> "Pairs":
        return replace(self, evidence=self.evidence | {name: values.astype(np.float32)})

    def where(self, chosen: Array) -> "Pairs":
        """Some of the pairs, with all of the rows."""
        return self._with_pairs(chosen, self.rows[chosen])

    def take(self, rows: Array) -> "Pairs":
        """Some of the rows, with all of their pairs."""
        counts = np.diff(self.starts)[rows]
        chosen = np.repeat(self.starts[rows] - counts.cumsum() + counts, counts)
        taken = self._with_pairs(
            chosen + np.arange(len(chosen)), np.arange(len(rows), dtype=np.int32).repeat(counts)
        )
        return replace(taken, **{name: each[rows] for name, each in self._columns("row").items()})

    def batches(self) -> Iterator["Pairs"]:
        """Runs of rows whose working arrays stay small."""
        n_batches = len(self.index) // _ROWS_A_BATCH + 1
        if n_batches == 1:
            return iter([self])
        return map(self.take, np.array_split(np.arange(len(self.index)), n_batches))

    def including(self, rows: Array, tags: Array) -> "Pairs":
        """The table with these pairs too. Those that it lacked come with no evidence."""
        own = self.rows.astype(np.int64) * self.n_tags + self.tags
        wanted = np.unique(rows.astype(np.int64) * self.n_tags + tags)
        new = wanted[np.append(own, -1)[own.searchsorted(wanted)] != wanted]
        if not len(new):
            return self

        def extended(column: Matrix, absent: float) -> Matrix:
            return stack([column, np.full((len(new), *column.shape[1:]), absent, column.dtype)])

        keys = np.append(own, new)
        order = np.argsort(keys, kind="stable")
        columns: dict[str, Any] = {
            name: extended(each, 0) for name, each in self._columns("pair").items()
        }
        columns["tags"] = (keys % self.n_tags).astype(np.int32)
        evidence = {name: extended(each, np.nan) for name, each in self.evidence.items()}
        longer = replace(self, evidence=evidence, **columns)
        return longer._with_pairs(order, (keys[order] // self.n_tags).astype(np.int32))

    @staticmethod
    def join(parts: Iterable["Pairs"]) -> "Pairs":
        """The tables of consecutive runs of rows, as one."""
        tables = list(parts)
        first = tables[0]
        if len(tables) == 1:
            return first
        offsets = np.cumsum([0, *(len(table.index) for table in tables[:-1])]).tolist()
        names = [*first._columns("pair"), *first._columns("row")]
        columns: dict[str, Any] = {
            name: stack([getattr(t, name) for t in tables]) for name in names
        }
        rows = np.concatenate([t.rows + at for t, at in zip(tables, offsets, strict=True)])
        evidence = {name: stack([t.evidence[name] for t in tables]) for name in first.evidence}
        return replace(first, rows=rows, evidence=evidence, **columns)

    def _with_pairs(self, chosen: Array, rows: Array) -> "Pairs":
        evidence = {name: column[chosen] for name, column in self.evidence.items()}
        columns = {name: column[chosen] for name, column in self._columns("pair").items()}
        return replace(self, rows=rows, evidence=evidence, **columns)

    def _columns(self, per: str) -> dict[str, Any]:
        """The columns that are filled, of those with a value `per` pair or row."""
        names = [each.name for each in fields(self) if each.metadata.get("per") == per]
        return {name: column for name in names if (column := getattr(self, name)) is not None}


def nonzero_pairs(matrix: Matrix) -> tuple[Array, Array]:
    """The row and the tag of each entry that is not zero, in the table's order."""
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix).sorted_indices()
    rows, tags = matrix.nonzero()
    return rows.astype(np.int32), tags.astype(np.int32)
