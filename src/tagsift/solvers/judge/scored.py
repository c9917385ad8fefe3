"""What a scorer hands to the judge: a long table with one line for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, stack, values_at

FEWEST_USES = 10
SIGNALS = ("log odds", "score", "share of the row", "log frequency", "named")
POSITIONS = 8
# Noise that falls at random seldom falls on a word of the text.
_NAMED_LOG_ODDS = 4.0
# Beyond these, the log odds say more about a tiny noise rate than about the candidate.
_LOG_ODDS_RANGE = (-8, 12)

_BY_LINE = ("tags", "log_odds", "signals", "judgeable", "votes", "own")
_BY_ROW = ("positions", "panels", "originals")


@dataclass(frozen=True)
class Scored:
    """The candidates of some rows, in the order of the rows and then of the tags."""

    shape: tuple[int, int]
    rows: Array
    tags: Array
    log_odds: Array  # that the line is true, if noise falls at random
    signals: Array  # (n_lines, len(SIGNALS))
    judgeable: Array  # False where the tag is too rare to have been learnt
    positions: Array  # (n_rows, POSITIONS): where each row lies, at a typical length of 1
    informed: bool = True  # whether the scores follow the tags at all
    # The last column of these two stands for labellers who have no name.
    votes: Matrix | None = None  # CSR (n_lines, n_labellers + 1): who gave the tag
    panels: Matrix | None = None  # CSR (n_rows, n_labellers + 1): who saw the row
    own: Array | None = None  # (n_lines, 3): another method's confidence, kept and unsure
    originals: Array | None = None  # (n_rows,): a number that exact copies of a row share

    @classmethod
    def of(
        cls,
        candidates: Matrix,
        *,
        log_odds: Array,
        scores: Array,
        shares: Array,
        uses: Array,
        n_rows: int,
        judgeable: Array | None = None,
        positions: Array | None = None,
        informed: bool = True,
    ) -> "Scored":
        """Gather what a scorer found, with one value for each of `lines_of(candidates)`.

        `scores` estimate the chance that a row is given the tag, and `shares` that the tag is
        the row's main one. `uses` counts each tag in the `n_rows` rows that the scorer saw.
        """
        rows, tags = lines_of(candidates)
        frequency = np.log(np.maximum(uses, 1) / n_rows)[tags]
        signals = [log_odds.clip(*_LOG_ODDS_RANGE), scores.clip(0, 1), shares, frequency, 0 * rows]
        if positions is None:
            positions = np.zeros((candidates.shape[0], POSITIONS))
        return cls(
            candidates.shape,
            rows,
            tags,
            log_odds.astype(np.float32),
            np.column_stack(signals).astype(np.float32),
            (uses >= FEWEST_USES)[tags] if judgeable is None else judgeable,
            positions.astype(np.float32),
            informed,
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def named_log_odds(self) -> Array:
        """What it adds, if noise falls at random, that the row's text names the tag."""
        return _NAMED_LOG_ODDS * self.signals[:, -1] ** 2

    @property
    def voters(self) -> Array:
        """How many labellers saw each line's row."""
        if self.panels is None:
            return np.ones(len(self))
        return self.panels.sum(axis=1).clip(1)[self.rows]

    def told(self, named: Matrix | None, votes: Matrix | None, panels: Matrix | None) -> "Scored":
        """Add evidence by row: how far its text names each tag, and its votes.

        A row of `votes` holds, tag after tag, one column for each column of `panels`.
        """
        signals = np.column_stack([self.signals[:, :-1], self.at(named).astype(np.float32)])
        if votes is None or panels is None:
            return replace(self, signals=signals)
        cast = sparse.coo_array(votes)
        tags, labellers = np.divmod(cast.col, panels.shape[1])
        lines = values_at(self.matrix(np.arange(1, len(self) + 1)), cast.row, tags).astype(int)
        by_line = sparse.csr_array(
            (cast.data.astype(np.float32), (lines, labellers)), (len(self) + 1, panels.shape[1])
        )
        # Line 0 has gathered the votes for tags that are no candidates.
        panels = sparse.csr_array(panels, dtype=np.float32)
        return replace(self, signals=signals, votes=by_line[1:], panels=panels)

    def at(self, matrix: Matrix | None) -> Array:
        """The values of a (n_rows, n_tags) matrix at the lines."""
        return values_at(matrix, self.rows, self.tags)

    def matrix(self, values: Array) -> Matrix:
        """A CSR array of shape (n_rows, n_tags), with one of `values` at each line."""
        matrix = sparse.csr_array((values, self.tags, self._starts()), self.shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    def row_sums(self, values: Array) -> Array:
        return np.bincount(self.rows, values, self.shape[0])

    def lines_in(self, rows: Array) -> Array:
        """The numbers of the lines of `rows`, row after row."""
        starts = self._starts()
        counts = np.diff(starts)[rows]
        return np.repeat(starts[rows] - counts.cumsum() + counts, counts) + np.arange(counts.sum())

    def take(self, rows: Array) -> "Scored":
        """Those rows, numbered from 0 again."""
        return replace(
            self,
            shape=(len(rows), self.shape[1]),
            rows=np.repeat(np.arange(len(rows)), np.diff(self._starts())[rows]),
            **self._select(_BY_LINE, self.lines_in(rows)),
            **self._select(_BY_ROW, rows),
        )

    @staticmethod
    def join(parts: Sequence["Scored"]) -> "Scored":
        starts = np.cumsum([0, *(part.shape[0] for part in parts)])
        present = [name for name in _BY_LINE + _BY_ROW if getattr(parts[0], name) is not None]
        return replace(
            parts[0],
            shape=(int(starts[-1]), parts[0].shape[1]),
            rows=np.concatenate([p.rows + start for p, start in zip(parts, starts, strict=False)]),
            **{name: stack([getattr(part, name) for part in parts]) for name in present},
        )

    def _starts(self) -> Array:
        return np.r_[0, np.bincount(self.rows, minlength=self.shape[0]).cumsum()]

    def _select(self, names: Sequence[str], chosen: Array) -> dict[str, Any]:
        columns = {name: getattr(self, name) for name in names}
        return {name: column[chosen] for name, column in columns.items() if column is not None}


def lines_of(candidates: Matrix) -> tuple[Array, Array]:
    """The row and the tag of each candidate."""
    if sparse.issparse(candidates):
        candidates = sparse.csr_array(candidates).sorted_indices()
    rows, tags = candidates.nonzero()
    return rows.astype(np.int32), tags.astype(np.int32)
