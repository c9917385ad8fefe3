"""A person's answers, as a long table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix


@dataclass(frozen=True)
class Lines:
    """At most one answer for a row and a tag, each counted from 0."""

    rows: Array
    tags: Array
    answers: Array  # +1 keep, -1 drop
    is_random: Array  # whether it belongs to the answered first part of the spot check
    seed: int = 0  # of the spot check's order
    warnings: tuple[str, ...] = ()
    revised: frozenset[tuple[int, int]] = frozenset()  # cells that overrule an earlier round

    @classmethod
    def none(cls, seed: int = 0) -> Self:
        empty = np.zeros(0, int)
        return cls(empty, empty, empty.astype(np.int8), empty.astype(bool), seed)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> "Lines":
        cells = self.rows[chosen], self.tags[chosen]
        return Lines(*cells, self.answers[chosen], self.is_random[chosen])

    @property
    def random(self) -> "Lines":
        return self[self.is_random]

    def matrix(self, shape: tuple[int, int], start: int = 0) -> Matrix:
        """The answers as a CSR array, whose first row is the row `start`."""
        own = self[(start <= self.rows) & (self.rows < start + shape[0])]
        return sparse.csr_array((own.answers, (own.rows - start, own.tags)), shape, dtype=np.int8)

    def at(self, rows: Array, tags: Array) -> Array:
        """The answer on each of these cells, or 0."""
        answers, near = np.zeros(len(rows), np.int8), np.flatnonzero(np.isin(rows, self.rows))
        cells = pd.Index(self.rows.astype(np.int64) << 24 | self.tags)
        found = cells.get_indexer(rows[near].astype(np.int64) << 24 | tags[near])
        answers[near] = np.append(self.answers, 0)[found]
        return answers
