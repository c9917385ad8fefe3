"""Synthetic noise: false tags added to true ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._labels import read_labels
from tagsift.solvers.scaling import fit_scaling

_VALUES_AT_ONCE = 1_000_000


class Noise(NamedTuple):
    """A kind of noise and its amount, written as ``flip:0.2``."""

    kind: str
    amount: float

    @classmethod
    def parse(cls, text: str) -> "Noise":
        kind, _, number = str(text).strip().lower().partition(":")
        try:
            amount = float(number)
        except ValueError:
            amount = math.nan
        is_count = amount >= 0 and amount.is_integer()
        if not {"flip": 0 <= amount <= 1, "extra": is_count, "features": is_count}.get(kind):
            raise InputError(
                f"{text!r} is not a noise. Give flip:P, with a probability from 0 to 1, or "
                "extra:R or features:R, with a whole number of false tags a row."
            )
        return cls(kind, amount)

    def __str__(self) -> str:
        return f"{self.kind}:{self.amount:.12g}"


def add_false_tags(
    truth: ArrayLike | Matrix,
    per_row: int | None = None,
    *,
    noise: str | None = None,
    X: ArrayLike | Matrix | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
) -> Matrix:
    """Add false tags to true ones. Give either `per_row` or `noise`.

    Parameters
    ----------
    truth : array-like or sparse matrix of shape (n_rows, n_labels)
        The true tags, as 0/1, booleans or -1/+1.
    per_row : int, optional
        Add tags, chosen uniformly, until each row has this many candidates. A row that has so
        many true tags already is left as it is.
    noise : str, optional
        ``"flip:0.2"`` adds each absent tag with probability 0.2. ``"extra:2"`` adds two to each
        row, chosen uniformly. ``"features:2"`` adds two that suit the row: its absent tags are
        ranked by the cosine of its scaled features with their rows' mean, and each is half as
        likely to be drawn as the one before. A row that lacks fewer gets all that it lacks.
    X : array-like or sparse matrix of shape (n_rows, n_features), optional
        The features, for ``"features:R"``.
    random_state : int, Generator, RandomState or None
        The same seed gives the same tags, whether `truth` is dense or sparse.

    Returns
    -------
    candidates : ndarray, or CSR array if `truth` is sparse, of shape (n_rows, n_labels)
        0/1, and a superset of `truth`.

    Examples
    --------
    >>> from tagsift import add_false_tags
    >>> truth = [[1, 0, 0, 0], [1, 1, 1, 0]]
    >>> add_false_tags(truth, 2).sum(axis=1).tolist()
    [2, 3]
    >>> add_false_tags(truth, noise="extra:2").sum(axis=1).tolist()
    [3, 4]
    """
    if (per_row is None) == (noise is None):
        raise InputError("Give either a number of candidates a row or a noise, such as flip:0.2.")
    tags = sparse.csr_array(read_labels(truth, "The true tags")[0])
    tags.sort_indices()
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    rng = np.random.default_rng(random_state)

    n_labels, n_true = tags.shape[1], np.diff(tags.indptr)
    if noise is None:
        false = _at_random(tags, np.maximum(_count(per_row, n_labels) - n_true, 0), rng)
    else:
        kind, amount = Noise.parse(noise)
        n_absent = n_labels - n_true
        if kind == "flip":
            n_false = rng.binomial(n_absent, amount)
        else:
            n_false = np.minimum(amount, n_absent).astype(int)
        by_features = kind == "features"
        false = (
            _by_likeness(tags, n_false, X, rng) if by_features else _at_random(tags, n_false, rng)
        )

    indices = np.concatenate(false).astype(np.int32)
    pointers = np.cumsum([0, *map(len, false)]).astype(tags.indptr.dtype)
    added = sparse.csr_array((np.ones(len(indices), np.int8), indices, pointers), tags.shape)
    candidates = tags.astype(np.int8) + added.sorted_indices()
    return candidates if sparse.issparse(truth) else candidates.toarray()


def _count(per_row: object, n_labels: int) -> int:
    if isinstance(per_row, int | np.integer) and per_row is not True and 0 < per_row <= n_labels:
        return int(per_row)
    raise InputError(
        f"A row cannot have {per_row} candidates: there are {n_labels} tags. "
        f"Give a whole number from 1 to {n_labels}."
    )


def _at_random(tags: sparse.csr_array, n_false: Array, rng: np.random.Generator) -> list[Array]:
    false = []
    for true, count in zip(np.split(tags.indices, tags.indptr[1:-1]), n_false, strict=True):
        # Draw among the absent tags, then step over the true ones: no row costs n_labels.
        drawn = rng.choice(tags.shape[1] - len(true), count, replace=False)
        false.append(drawn + np.searchsorted(true - np.arange(len(true)), drawn, side="right"))
    return false


def _by_likeness(
    tags: sparse.csr_array,
    n_false: Array,
    features: ArrayLike | Matrix | None,
    rng: np.random.Generator,
) -> list[Array]:
    X = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    X = X.astype(float)
    if X.ndim != 2 or X.shape[0] != tags.shape[0] or not np.isfinite(X.sum()):
        raise InputError(f"This noise needs X: finite features of all {tags.shape[0]} rows.")
    X = fit_scaling(X, "standard")(X)
    centres = normalize(tags.T.astype(float) @ X)
    false = []
    for rows in gen_batches(len(n_false), _VALUES_AT_ONCE // tags.shape[1] + 1):
        is_true, likeness = dense(tags[rows]), dense(X[rows] @ centres.T)
        # Ties, as in a row without features, fall at random.
        ranking = np.lexsort([rng.random(is_true.shape), -likeness, is_true])
        # The largest of log-weights plus Gumbel noise are a draw without replacement.
        keys = rng.gumbel(size=ranking.shape) - np.log(2) * np.arange(tags.shape[1])
        keys[np.take_along_axis(is_true, ranking, axis=1)] = -np.inf
        drawn = np.take_along_axis(ranking, np.argsort(-keys), axis=1)
        false += [row[:count].copy() for row, count in zip(drawn, n_false[rows], strict=True)]
    return false
