"""What an audit decided, as flat arrays with one entry for each (row, tag) that it speaks of."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense

VERDICTS = ("drop", "unsure", "keep")
DROP, UNSURE, KEEP = range(3)


@dataclass(frozen=True)
class Cells:
    """Arrays of one length, in the order of the rows and then of the tags."""

    rows: Array
    tags: Array
    confidence: Array
    verdict: Array  # an index into VERDICTS
    checked: Array  # +1 confirmed by a person, -1 rejected, 0 neither

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def matrix(self, shape: tuple[int, int]) -> Matrix:
        """A CSR array with a 1 at each of these cells."""
        return sparse.csr_array((np.ones(len(self), np.int64), (self.rows, self.tags)), shape)


@dataclass(frozen=True)
class Judgement:
    """The candidates, and the tags that rows may lack: those are `UNSURE` until checked."""

    shape: tuple[int, int]
    given: Cells
    missing: Cells

    def kept(self) -> Matrix:
        """The tags of the cleaned copy, as a 0/1 CSR array."""
        remaining = self.given[self.given.verdict != DROP].matrix(self.shape)
        added = self.missing[self.missing.verdict == KEEP].matrix(self.shape)
        return (remaining + added).astype(np.int8)


def decide(
    candidates: Matrix,
    confidence: Matrix,
    credible: Matrix,
    *,
    unsure: Matrix | None = None,
    suggestions: Matrix | None = None,
    verified: Matrix | None = None,
) -> Judgement:
    """Turn a method's (n_rows, n_labels) results into verdicts. A person's check overrules it."""
    given = _mask(candidates)
    rows, tags = given.nonzero()
    verdict = np.where(values_at(unsure, rows, tags), UNSURE, KEEP)
    verdict[values_at(credible, rows, tags) <= 0] = DROP

    others = sparse.csr_array(given.shape, dtype=bool)
    for matrix in (suggestions, verified):
        if matrix is not None:
            others = others + _mask(matrix)
    other_rows, other_tags = _mask(others > given).nonzero()
    undecided = np.full(len(other_rows), UNSURE)
    return Judgement(
        given.shape,
        _obeying(verified, rows, tags, confidence, verdict),
        _obeying(verified, other_rows, other_tags, suggestions, undecided),
    )


def values_at(matrix: Matrix | None, rows: Array, tags: Array) -> Array:
    """The entries of a dense or sparse matrix at the cells; zeros if there is no matrix."""
    if matrix is None or not len(rows):
        return np.zeros(len(rows))
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
    return dense(matrix[rows, tags])


def _mask(matrix: Matrix) -> Matrix:
    return sparse.csr_array(matrix != 0).sorted_indices()


def _obeying(
    verified: Matrix | None, rows: Array, tags: Array, confidence: Matrix | None, verdict: Array
) -> Cells:
    checked = values_at(verified, rows, tags).astype(np.int8)
    answers = [checked > 0, checked < 0]
    return Cells(
        rows,
        tags,
        np.select(answers, [1.0, 0.0], values_at(confidence, rows, tags).astype(float)),
        np.select(answers, [KEEP, DROP], verdict).astype(np.int8),
        checked,
    )
