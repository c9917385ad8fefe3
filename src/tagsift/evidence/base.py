"""What a piece of evidence is, and what it may look at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from scipy import sparse

from tagsift._arrays import Array
from tagsift.judge import Pairs


@dataclass(frozen=True)
class RowFacts:
    """What is known about some rows, besides their features and their tags."""

    tag_names: Sequence[str]
    is_blank: Array  # whether a row has nothing to go on, such as an empty text
    texts: Sequence[object] | Array | None = None
    # A row of `votes` holds, tag after tag, one column for each column of `panels`.
    votes: sparse.csr_array | None = None
    panels: sparse.csr_array | None = None


class Evidence(Protocol):
    """One column of the table of pairs.

    The judge learns its weight from people's answers, once for given tags and once for missing
    ones. It starts from the weight in `judge.prior.WEIGHTS`, or else from none.

    To word its part in a reason, a piece may also have ``explain(value, tag)``, which returns a
    clause such as "the text names 'billing'". Without one, it is called by its `name`.
    """

    name: str  # Stored models hold their weights under this name.

    def measure(self, pairs: Pairs, facts: RowFacts) -> Array | None:
        """A number for each pair, or NaN where there is none. None if it does not apply at all."""
