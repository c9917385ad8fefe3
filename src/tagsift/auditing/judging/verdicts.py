"""What an audit decided, as long tables with a line for each (row, tag) that it speaks of."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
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
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def matrix(self, shape: tuple[int, int]) -> Matrix:
        """A CSR array with a 1 at each of these lines."""
        return sparse.csr_array((np.ones(len(self), np.int64), (self.rows, self.tags)), shape)

    def dropped_below(self, cut: float) -> Array:
        """Which lines that `cut` would drop."""
        return self.doomed | ((self.confidence < cut) & ~self.spared)

    def of_rows(self, rows: Array) -> Self:
        """The lines of the sorted `rows`, which are numbered anew."""
        lines = self[np.isin(self.rows, rows)]
        return replace(lines, rows=np.searchsorted(rows, lines.rows))

    @classmethod
    def join(cls, parts: Sequence[Self], starts: Sequence[int]) -> Self:
        moved = [replace(p, rows=p.rows + start) for p, start in zip(parts, starts, strict=True)]
        return cls(*(np.concatenate([getattr(p, f.name) for p in moved]) for f in fields(cls)))


@dataclass(frozen=True)
class Verdicts:
    """The candidates, and the tags that rows may lack: those are `UNSURE` until checked."""

    shape: tuple[int, int]
    given: TagVerdicts
    missing: TagVerdicts

    def kept(self) -> Matrix:
        """The tags of the cleaned copy, as a 0/1 CSR array."""
        remaining = self.given[self.given.verdict != DROP].matrix(self.shape)
        added = self.missing[self.missing.verdict == KEEP].matrix(self.shape)
        return (remaining + added).astype(np.int8)

    def of_rows(self, rows: Array) -> Self:
        shape = len(rows), self.shape[1]
        return type(self)(shape, self.given.of_rows(rows), self.missing.of_rows(rows))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        *starts, n_rows = np.cumsum([0, *(part.shape[0] for part in parts)]).tolist()
        given = TagVerdicts.join([part.given for part in parts], starts)
        missing = TagVerdicts.join([part.missing for part in parts], starts)
        return cls((n_rows, parts[0].shape[1]), given, missing)
