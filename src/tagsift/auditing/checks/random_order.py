"""The rows, or the given tags, in a random order, so that any first part is a random sample.

A rank is a hash of the seed and of what the row holds. So the order is the same in memory and on a
cluster, and a row that is added later falls into it at a random place.
"""

from functools import partial

import numpy as np
import pandas as pd
from pandas.util import hash_array

from tagsift._arrays import Array
from tagsift.auditing.checks.row_keys import digests, hash_texts
from tagsift.auditing.checks.stamps import ROW_CHECK
from tagsift.auditing.source import DataSource, Part

# A person cannot answer every question. With more gaps than this, the answers look picked.
MOST_SKIPPED = 0.25
# Picked answers often begin with a few lines in a row.
_SHORTEST_RUN = 10


def fresh_seed(source: DataSource, seed: int) -> int:
    """The seed for a sample that is not under way yet. It changes if any tag does.

    In the old order, a cleaned copy would be measured on the very rows that were put right.
    """
    sums = source.parts.map(_sum_of_tags, source.once(_contents)).collect("Drawing the sample")
    return int(hash_texts([f"{seed} {sum(sums) % 2**64}"])[0]) % 10**9


def random_row_order(source: DataSource, seed: int, size: int | None = None) -> Array:
    """The positions of the first `size` rows, or of all, in the order of the row check."""
    return np.argsort(_row_ranks(source, f"rows {seed}"), kind="stable")[:size]


def random_tag_order(source: DataSource, seed: int, size: int) -> tuple[Array, Array]:
    """The rows and the tags of the first `size` given tags, in the order of the spot check."""
    by_part = np.split(_row_ranks(source, f"tags {seed}"), np.cumsum(source.lengths)[:-1])
    firsts = source.parts.map(partial(_first_tags, size), source.parts.beside(by_part))
    ranks, rows, tags = map(np.concatenate, zip(*firsts.collect("Drawing tags"), strict=True))
    order = np.argsort(ranks, kind="stable")[:size]
    return rows[order], tags[order]


def population(source: DataSource, kind: str) -> int:
    """How many rows, or given tags, a sheet of this kind is drawn from."""
    if kind == ROW_CHECK:
        return source.n_rows
    return source.parts.map(_count_tags).sum("Counting the tags")


def random_prefix(answered: Array, most_skipped: float = MOST_SKIPPED) -> int:
    """How many questions from the top are a random sample, given which of them are `answered`.

    Examples
    --------
    >>> random_prefix(np.array([True] * 12 + [False, True] + [False] * 9 + [True]))
    14
    >>> random_prefix(np.array([True, True, False, False, True, False, True]))
    0
    """
    lengths = np.flatnonzero(answered) + 1
    skipped = lengths - np.arange(1, len(lengths) + 1)
    # It ends where most questions begin to be skipped, even if the total would allow more.
    lead = np.where(skipped <= most_skipped * lengths, lengths - 2 * skipped, 0)
    length = int(lengths[lead == lead.max(initial=1)].max(initial=0))
    return 0 if length < _SHORTEST_RUN and answered[length:].any() else length


def _row_ranks(source: DataSource, salt: str) -> Array:
    contents = np.concatenate(list(source.once(_contents).collect("Drawing rows")))
    copies = pd.Series(contents).groupby(contents).cumcount().to_numpy(np.uint64)
    return hash_array(hash_array(contents ^ hash_texts([salt])) + copies)


def _count_tags(part: Part) -> int:
    return int((part.data.candidates != 0).sum())


def _contents(part: Part) -> Array:
    return digests(part.read_records()).telling


def _pair_ranks(part: Part, row_ranks: Array) -> tuple[Array, Array, Array]:
    rows, tags = part.data.candidates.nonzero()
    ranks = hash_array(row_ranks[rows] ^ hash_texts(part.data.label_names)[tags])
    return ranks, rows.astype(np.int64) + part.start, tags


def _first_tags(size: int, part: Part, row_ranks: Array) -> tuple[Array, Array, Array]:
    ranks, rows, tags = _pair_ranks(part, row_ranks)
    first = np.argpartition(ranks, size)[:size] if size < len(ranks) else slice(None)
    return ranks[first], rows[first], tags[first]


def _sum_of_tags(part: Part, contents: Array) -> int:
    return int(_pair_ranks(part, contents)[0].sum())
