"""What a stored scorer remembers of its training rows, so that it does not vouch for their tags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.solvers.near_copies import SignatureIndex, row_signatures

_OTHER_TAGS = 5  # beside its candidates, a row's corrections are kept for so many tags


@storable("sift_memory")
@dataclass(frozen=True)
class Memory:
    """A line for each row of the training sample. It holds no features, only their signatures."""

    signatures: Array
    limit: float  # the largest distance between the signatures of near-copies
    keys: Array  # of the rows' `Groups`
    # What turns the scores of the stored weights into those of a fit without the row's group.
    score_corrections: sparse.csr_array
    share_corrections: sparse.csr_array
    group_tags: sparse.csr_array | None  # where there is a tail, which takes them out itself

    def recall(self, points: Matrix) -> sparse.csr_array:
        """(n_rows, n_lines), with a 1 where a row is a copy or a near-copy of a line's."""
        lines = self._index.nearest(row_signatures(points), self.limit)
        rows = np.flatnonzero(lines >= 0)
        ones = np.ones(len(rows), np.int8)
        return sparse.csr_array((ones, (rows, lines[rows])), (len(lines), len(self.keys)))

    @cached_property
    def _index(self) -> SignatureIndex:
        return SignatureIndex(self.signatures)


def largest_corrections(corrections: Array, tags: Array) -> sparse.csr_array:
    """Keep those of each row's candidates, and of the few other tags that a user might add."""
    sizes = np.abs(corrections) * (tags == 0)
    rank = min(_OTHER_TAGS, tags.shape[1])
    is_kept = (tags > 0) | (sizes >= np.partition(sizes, -rank, axis=1)[:, [-rank]])
    return sparse.csr_array(corrections * is_kept, dtype=np.float32)
