"""The spot check: the candidates in a random order, so that any first part is a random sample.

A candidate's rank comes from a hash of the seed, its row's id and its tag. So the order is the
same on every run and on a cluster, survives rows that are added or moved, and can be drawn again
to tell which answers were not picked by hand.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from pandas.util import hash_array

from tagsift._arrays import Array
from tagsift.auditing.checks.lines import Lines
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.wording import plural

_LINES = 200
# A person cannot answer every line. With more gaps than this, the answers look picked.
_MOST_SKIPPED = 0.1
# Picked answers often begin with a few lines in a row.
_SHORTEST_RUN = 10


def draw_spot_check(parts: DataSource, size: int, seed: int) -> tuple[Array, Array]:
    """The rows and the tags of its first `size` candidates."""
    firsts = parts.parts.map(partial(_first_of_part, size, seed)).collect("Drawing the spot check")
    keys, rows, tags = map(np.concatenate, zip(*firsts, strict=True))
    order = np.argsort(keys, kind="stable")[:size]
    return rows[order], tags[order]


def lines_to_offer(checks: Lines) -> int:
    """The sheet grows before its open lines run out."""
    return _LINES * (1 + (len(checks.random) + _LINES // 4) // _LINES)


def random_prefix(answered: Array) -> int:
    """How many lines from the top are a random sample, given which of them are `answered`.

    Examples
    --------
    >>> random_prefix(np.array([True] * 12 + [False, True, False, False, True]))
    14
    >>> random_prefix(np.array([True, True, False, False, True, False, True]))
    0
    """
    lengths = np.flatnonzero(answered) + 1
    skipped = lengths - np.arange(1, len(lengths) + 1)
    length = int(lengths[skipped <= _MOST_SKIPPED * lengths].max(initial=0))
    return 0 if length < _SHORTEST_RUN and answered[length:].any() else length


def mark_random(checks: Lines, parts: DataSource) -> Lines:
    """The `checks` from a spot check come marked as random. Keep the mark where it is earned."""
    from_sheet = checks.random
    rows, tags = draw_spot_check(parts, _LINES + 2 * len(from_sheet), checks.seed)
    answered = from_sheet.at(rows, tags) != 0
    length = random_prefix(answered)
    sample = Lines(rows[:length], tags[:length], answered[:length], answered[:length])
    n_random, warnings = int(answered[:length].sum()), []
    if n_random < length:
        warnings.append(
            f"Of the first {length:,} lines of the spot check, {length - n_random:,} went "
            "unanswered. The measured figures hold only if those are like the others."
        )
    if n_random < len(from_sheet):
        warnings.append(
            f"Of {plural(len(from_sheet), 'answer')} in the spot check, "
            f"{len(from_sheet) - n_random:,} came after open lines. They are obeyed, but measure "
            "nothing: a random sample runs from the top, and skips at most one line in ten. "
            "New rows open gaps too. Fill the gaps in the new spot-check.csv."
        )
    is_random = sample.at(checks.rows, checks.tags) != 0
    return replace(checks, is_random=is_random, warnings=tuple(warnings))


def _first_of_part(size: int, seed: int, part: Part) -> tuple[Array, Array, Array]:
    data = part.data
    rows, tags = data.candidates.nonzero()
    of_row = hash_array(np.array(data.ids, dtype=object), categorize=False)
    if not pd.Index(of_row).is_unique:
        of_row += pd.Series(of_row).groupby(of_row).cumcount().to_numpy(np.uint64)
    of_tag = hash_array(np.array([f"{seed} {name}" for name in data.label_names], dtype=object))
    keys = hash_array(hash_array(of_row)[rows] ^ of_tag[tags])
    first = np.argpartition(keys, size)[:size] if size < len(keys) else slice(None)
    return keys[first], rows[first].astype(np.int64) + part.start, tags[first]
