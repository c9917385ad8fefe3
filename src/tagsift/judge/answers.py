"""What people said about pairs, and how each question came to be asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.judge.pairs import Pairs

# In place of a tag: every tag that the row's other answers do not name. Its value is always -1.
OTHER_TAGS = -1
_TAG_BITS = 24


class Drawn(IntEnum):
    """How a question was chosen. Every answer is obeyed; this says what else it may do."""

    # Perhaps for its answer, as when somebody lists the mistakes. It says nothing of other pairs.
    BY_HAND = 1
    # Nobody said. It teaches the judge if the answers of its source look like a random sample.
    UNKNOWN = 2
    # From the evidence alone, before the answer was known. It teaches the judge.
    BLINDLY = 3
    # At random. It teaches the judge, and measures the result.
    AT_RANDOM = 4


_EMPTY = partial(np.zeros, 0, int)


@dataclass(frozen=True)
class Answers:
    """At most one answer for a row and a tag. Rows are positions among all the rows.

    A row that was checked whole has an answer for each true tag, and one for `OTHER_TAGS`.
    """

    rows: Array = field(default_factory=_EMPTY)
    tags: Array = field(default_factory=_EMPTY)
    values: Array = field(default_factory=_EMPTY)  # +1 if the tag is true, -1 if it is false
    drawn: Array = field(default_factory=_EMPTY)  # a `Drawn`
    sources: Array = field(default_factory=_EMPTY)  # the same for the answers of one file

    @classmethod
    def of(cls, rows: Array, tags: Array, values: Array, drawn: Drawn, source: int = 0) -> Self:
        """Answers that were all drawn in one way."""
        return cls(rows, tags, values, np.full(len(rows), drawn), np.full(len(rows), source))

    @classmethod
    def of_rows(cls, rows: Array, true_tags: Matrix, drawn: Drawn, source: int = 0) -> "Answers":
        """Whole `rows`, each with its line of the 0/1 matrix `true_tags`."""
        within, tags = true_tags.nonzero()
        true = cls.of(rows[within], tags, np.ones_like(tags), drawn, source)
        rest = np.full(len(rows), OTHER_TAGS)
        return cls.join([true, cls.of(rows, rest, -np.ones_like(rest), drawn, source)])

    @classmethod
    def of_matrix(cls, verified: Matrix, start: int = 0) -> "Answers":
        """From +1, -1 and 0 for each tag of the rows from `start`, drawn in an unknown way."""
        cells = sparse.coo_array(verified)
        found = cls.of(cells.row + start, cells.col, cells.data.astype(int), Drawn.UNKNOWN)
        found = found[cells.data != 0]
        whole = np.flatnonzero((verified != 0).sum(axis=1) == verified.shape[1]) + start
        rest = np.full(len(whole), OTHER_TAGS)
        is_implied = (found.values < 0) & np.isin(found.rows, whole)
        return cls.join(
            [found[~is_implied], cls.of(whole, rest, -np.ones_like(rest), Drawn.UNKNOWN)]
        )

    @staticmethod
    def join(tables: Sequence["Answers"]) -> "Answers":
        columns = zip(*(vars(table).values() for table in [Answers(), *tables]), strict=True)
        return Answers(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> "Answers":
        return Answers(*(column[chosen] for column in vars(self).values()))

    @property
    def whole_rows(self) -> "Answers":
        """One line for each row whose true tags are all known."""
        return self[self.tags == OTHER_TAGS]

    def find(self, rows: Array, tags: Array) -> Array:
        """For each of these pairs, the number of the answer that settles it, or -1."""
        found, near = np.full(len(rows), -1), np.flatnonzero(np.isin(rows, self.rows))
        own = _keys(self.rows, self.tags)
        order = np.argsort(own)
        for wanted in (_keys(rows[near], np.asarray(OTHER_TAGS)), _keys(rows[near], tags[near])):
            at = order[own.searchsorted(wanted, sorter=order).clip(max=len(own) - 1)]
            found[near] = np.where(own[at] == wanted, at, found[near])
        return found

    def at(self, rows: Array, tags: Array) -> Array:
        """The answer on each of these pairs, or 0."""
        return np.append(self.values, 0).astype(np.int8)[self.find(rows, tags)]

    def matrix(self, candidates: Matrix) -> sparse.csr_array:
        """+1 and -1 for the answered `candidates`, and for the other tags that answers name."""
        named = self[self.tags != OTHER_TAGS]
        cells = np.ones(len(named), bool), (named.rows, named.tags)
        listed = sparse.csr_array(cells, candidates.shape) + sparse.csr_array(candidates != 0)
        rows, tags = listed.nonzero()
        matrix = sparse.csr_array((self.at(rows, tags), (rows, tags)), candidates.shape)
        matrix.eliminate_zeros()
        return matrix

    def entered_in(self, pairs: Pairs) -> Pairs:
        """The table with its columns of answers filled, and with any pair that only they name."""
        named = self[(self.tags != OTHER_TAGS) & np.isin(self.rows, pairs.index)]
        if len(named):
            pairs = pairs.including(pairs.index.searchsorted(named.rows), named.tags)
        found = self.find(pairs.index[pairs.rows], pairs.tags)
        of_rows = self.find(pairs.index, np.full(len(pairs.index), OTHER_TAGS))
        values, drawn = (np.append(each, 0).astype(np.int8) for each in (self.values, self.drawn))
        return replace(pairs, answer=values[found], drawn=drawn[found], row_drawn=drawn[of_rows])


def _keys(rows: Array, tags: Array) -> Array:
    return (rows.astype(np.int64) << _TAG_BITS) + tags
