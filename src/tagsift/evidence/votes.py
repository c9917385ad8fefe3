"""Who gave each tag. The judge weighs each labeller apart, so this is a matrix and no column."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from tagsift._arrays import values_at
from tagsift.evidence.base import RowFacts
from tagsift.judge import Pairs


def with_votes(pairs: Pairs, facts: RowFacts) -> Pairs:
    if facts.votes is None or facts.panels is None:
        return pairs
    cast, n_labellers = sparse.coo_array(facts.votes), facts.panels.shape[1]
    tags, labellers = np.divmod(cast.col, n_labellers)
    # Pairs are numbered from 1 here, so that 0 gathers the votes for tags that were not given.
    numbered = pairs.matrix(np.arange(1, len(pairs) + 1) * pairs.given)
    cells = values_at(numbered, cast.row, tags).astype(int), labellers
    votes = sparse.csr_array((cast.data.astype(np.float32), cells), (len(pairs) + 1, n_labellers))
    return replace(pairs, votes=votes[1:], panels=sparse.csr_array(facts.panels, dtype=np.float32))
