"""The order in which tags are offered for checking."""

import numpy as np

from tagsift._arrays import Array

# A confident verdict may be wrong too, and only a check of one can show it.
_DOUBT_OF_THE_MODEL = 0.04


def review_order(tags: Array, confidence: Array) -> Array:
    """Indices of candidate cells, those whose answer teaches most first.

    The tags take turns, those with more doubt in them more often. Within a tag the order is a
    fixed random draw that strongly favours confidences near one half.

    Examples
    --------
    >>> review_order(np.array([0, 0, 0, 1]), np.array([0.99, 0.5, 0.01, 0.3])).tolist()[:2]
    [1, 3]
    """
    doubt = confidence * (1 - confidence) + _DOUBT_OF_THE_MODEL
    wait = np.random.default_rng(0).exponential(size=len(tags)) / doubt**3
    order = np.lexsort((wait, tags))
    turn = np.empty(len(order))
    turn[order] = np.arange(len(order)) - np.searchsorted(tags[order], tags[order]) + 0.5
    return np.argsort(turn / np.sqrt(np.bincount(tags, doubt))[tags], kind="stable")
