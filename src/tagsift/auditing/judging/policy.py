"""The user's rules for what may be dropped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagsift._arrays import Array
from tagsift.auditing.parts import Parts
from tagsift.auditing.scoring import ScoredPart
from tagsift.data.spellings import Spellings
from tagsift.methods.checks import check_number
from tagsift.solvers.judge import DROP_BELOW


@dataclass(frozen=True)
class Policy:
    """It binds the judge, and never a person's check."""

    drop_below: float | None = None
    protect: Sequence[str] = ()
    keep_one: bool = False

    def __post_init__(self) -> None:
        if self.drop_below is not None:
            check_number(self.drop_below, "drop_below", low=0, high=1)

    @property
    def cut(self) -> float:
        return DROP_BELOW if self.drop_below is None else self.drop_below

    def protected(self, parts: Parts) -> Array:
        """The indices of the protected tags. Raises `InputError` if the data lacks one."""
        names = Spellings(parts.heading.label_names)
        return parts.targets[[names.find_tag(name, "--protect") for name in self.protect]]

    def spares(
        self,
        protected: Array,
        scored: ScoredPart,
        confidence: Array,
        answers: Array,
        added: Any = (),
    ) -> Array:
        """Which lines no cut may drop. The rows in `added` have gained a tag by a check."""
        rows = scored.lines.rows
        spared = np.isin(scored.lines.tags, protected) | scored.unreadable[rows]
        if self.keep_one:
            safe_rows = np.r_[added, rows[(answers > 0) | (spared & (answers == 0))]]
            at_risk = np.flatnonzero((answers == 0) & ~np.isin(rows, safe_rows))
            best_first = at_risk[np.lexsort((-confidence[at_risk], rows[at_risk]))]
            spared[best_first[np.unique(rows[best_first], return_index=True)[1]]] = True
        return spared
