"""What an audit decided, as long tables with a line for each (row, tag) that it speaks of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix

VERDICTS = ("drop", "unsure", "keep")
DROP, UNSURE, KEEP = range(3)


@dataclass(frozen=True)
class TagVerdicts:
    """Arrays of one length, in the order of the rows and then of the tags."""

    rows: Array
    tags: Array
    confidence: Array
    verdict: Array  # an index into VERDICTS
    checked: Array  # +1 confirmed by a person, -1 rejected, 0 neither
    is_random: Array  # whether that check was part of the spot check
    spared: Array  # whether it is safe from any cut: by the policy, or for want of evidence
    doomed: Array  # whether any cut drops it: by a check, or as one too many for its row

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    def matrix(self, shape: tuple[int, int], chosen: Array) -> Matrix:
        """A CSR array with a 1 at each of the `chosen` lines."""
        cells = self.rows[chosen], self.tags[chosen]
        return sparse.csr_array((np.ones(len(cells[0]), np.int64), cells), shape)

    def dropped_below(self, cut: float | None) -> Array:
        """Which lines that `cut` would drop. None stands for the verdicts as they are."""
        if cut is None:
            return self.verdict == DROP
        return self.doomed | ((self.confidence < cut) & ~self.spared)


@dataclass(frozen=True)
class Verdicts:
    """The candidates, and the tags that rows may lack: those are `UNSURE` until checked."""

    shape: tuple[int, int]
    given: TagVerdicts
    missing: TagVerdicts

    def kept(self) -> Matrix:
        """The tags of the cleaned copy, as a 0/1 CSR array."""
        added = self.missing.matrix(self.shape, self.missing.verdict == KEEP)
        return (self.given.matrix(self.shape, self.given.verdict != DROP) + added).astype(np.int8)
