"""The papers' synthetic noise: false tags drawn at random, up to a count per row."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._labels import read_labels


def add_false_tags(truth: Any, per_row: int, *, random_state: Any = None) -> Matrix:
    """Add false tags, chosen uniformly, until each row has `per_row` candidates.

    A row that has so many true tags already is left as it is.

    Parameters
    ----------
    truth : array-like or sparse matrix of shape (n_rows, n_labels)
        The true tags, as 0/1, booleans or -1/+1.
    per_row : int
        The wanted number of candidates in a row, from 1 to ``n_labels``.
    random_state : int, Generator, RandomState or None
        The same seed gives the same tags, whether `truth` is dense or sparse.

    Returns
    -------
    candidates : ndarray, or CSR array if `truth` is sparse, of shape (n_rows, n_labels)
        0/1, and a superset of `truth`.

    Examples
    --------
    >>> from tagsift import add_false_tags
    >>> add_false_tags([[1, 0, 0, 0], [1, 1, 1, 0]], 2, random_state=0).sum(axis=1).tolist()
    [2, 3]
    """
    tags = sparse.csr_array(read_labels(truth, "The true tags")[0])
    tags.sort_indices()
    n_labels = tags.shape[1]
    if (
        isinstance(per_row, bool)
        or not isinstance(per_row, Integral)
        or not 1 <= per_row <= n_labels
    ):
        raise InputError(
            f"A row cannot have {per_row} candidates: there are {n_labels} tags. "
            f"Give a whole number from 1 to {n_labels}."
        )
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    rng = np.random.default_rng(random_state)

    rows = [
        _fill(true, per_row, n_labels, rng) for true in np.split(tags.indices, tags.indptr[1:-1])
    ]
    indices = np.concatenate(rows).astype(np.int32)
    pointers = np.cumsum([0, *map(len, rows)])[: tags.shape[0] + 1].astype(tags.indptr.dtype)
    candidates = sparse.csr_array((np.ones(len(indices), np.int8), indices, pointers), tags.shape)
    return candidates if sparse.issparse(truth) else candidates.toarray()


def _fill(true: Array, per_row: int, n_labels: int, rng: np.random.Generator) -> Array:
    if len(true) >= per_row:
        return true
    # Draw places among the absent tags, then step over the true ones: no row costs n_labels.
    places = rng.choice(n_labels - len(true), per_row - len(true), replace=False)
    false = places + np.searchsorted(true - np.arange(len(true)), places, side="right")
    return np.sort(np.concatenate([true, false]))
