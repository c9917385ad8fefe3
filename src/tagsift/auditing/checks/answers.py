"""A person's answers, as a long table."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix


@dataclass(frozen=True)
class Checks:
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
        return cls(
            np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.int8), np.zeros(0, bool), seed
        )

    def __len__(self) -> int:
        return len(self.rows)

    def within(self, start: int, n_rows: int) -> Self:
        """Those of a part, with its rows counted from 0."""
        inside = self._where((start <= self.rows) & (self.rows < start + n_rows))
        return replace(inside, rows=inside.rows - start)

    @property
    def random(self) -> Self:
        return self._where(self.is_random)

    def matrix(self, shape: tuple[int, int]) -> Matrix:
        """The answers as a CSR array."""
        return sparse.csr_array((self.answers, (self.rows, self.tags)), shape, dtype=np.int8)

    def at(self, rows: Array, tags: Array) -> Array:
        """The answer on each of these cells, or 0."""
        answers, near = np.zeros(len(rows), np.int8), np.flatnonzero(np.isin(rows, self.rows))
        found = pd.Index(_cells(self.rows, self.tags)).get_indexer(_cells(rows[near], tags[near]))
        answers[near] = np.append(self.answers, 0)[found]
        return answers

    def _where(self, chosen: Array) -> Self:
        columns = ("rows", "tags", "answers", "is_random")
        return replace(self, **{name: getattr(self, name)[chosen] for name in columns})


def _cells(rows: Array, tags: Array) -> Array:
    return rows.astype(np.int64) << 24 | tags
