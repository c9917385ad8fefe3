"""The order in which tags are offered for checking."""

import numpy as np

from tagsift._arrays import Array


def review_order(rows: Array, tags: Array, confidence: Array) -> Array:
    """Indices of candidate cells, those whose answer teaches most first.

    An answer teaches most where the model is uncertain, and less with each earlier answer on the
    same tag or the same row.

    Examples
    --------
    >>> rows, tags = np.arange(4), np.array([0, 0, 0, 1])
    >>> review_order(rows, tags, np.array([0.99, 0.5, 0.45, 0.3])).tolist()
    [1, 3, 2, 0]
    """
    worth = confidence * (1 - confidence)
    worth = worth / (1 + _rank_within(rows, worth))
    worth = worth / np.sqrt(1 + _rank_within(tags, worth))
    return np.lexsort((confidence, -worth))


def _rank_within(groups: Array, worth: Array) -> Array:
    """How many cells of the same group are worth more."""
    order = np.lexsort((-worth, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
