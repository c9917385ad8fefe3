"""Sift, the default method. Its mathematics is in `tagsift.solvers.sift`."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift._labels import read_labels, to_tag_lists
from tagsift.methods.base import Tagger, check_finite
from tagsift.methods.checks import check_jobs, check_number, check_seed, machine_memory
from tagsift.methods.dask_input import (
    aligned,
    blockwise_precision,
    brought_here,
    is_dask,
    map_rows,
)
from tagsift.methods.evidence import read_verified, read_votes
from tagsift.solvers.sift.regression import Predictor
from tagsift.solvers.sift.rows import Chunk, Rows, RowsInMemory, in_threads, row_batches
from tagsift.solvers.sift.training import FEWEST_USES, Fit, train

_BYTES_A_TAG_PAIR = 160
# Below this, NumPy's and SciPy's pools of BLAS threads wait on each other more than they help.
_FEW_ROWS = 10_000


class Sift(Tagger):
    """Find false tags from out-of-sample scores and a model of the noise. Needs no tuning.

    Kernel ridge scores each row as if it had been left out. The rate at which tags are still
    given at the lowest scores is the noise rate, and Bayes' rule then gives each candidate's
    probability of being true. A second regression, on those probabilities, tags new rows.

    Time and memory are linear in the rows. `fit` and the predictions also take Dask arrays, and
    then give Dask arrays.

    Parameters
    ----------
    n_centers : int, optional
        The centres of the kernel map. By default 500 to 1,000, growing with the rows.
    sample_size : int, default=50000
        The most rows from which the settings and the noise are learnt. The kernel regression and
        the verdicts use every row.
    random_state : int, RandomState or None, default=None
        Draws the sample and the centres.
    n_jobs : int, optional
        Threads for the chunks of large data; -1 is all cores. It does not change the result.

    Attributes
    ----------
    confidence_ : ndarray or CSR array of shape (n_rows, n_labels)
        The probability that each candidate is true; 0 outside the candidates.
    credible_labels_ : ndarray or CSR array of shape (n_rows, n_labels)
        1 for the candidates that are kept.
    unsure_ : ndarray or CSR array of shape (n_rows, n_labels)
        1 for those kept on thin evidence: a confidence from 0.4 to 0.6, a tag with under ten
        uses, or features that say too little.
    suggestions_ : CSR array of shape (n_rows, n_labels)
        The probability of each tag that a row does not have but probably should.
    noise_rate_ : ndarray of shape (n_labels,)
        Each tag's estimated share of false uses.
    label_names_ : list of str

    Examples
    --------
    >>> import numpy as np
    >>> from tagsift import Sift
    >>> rng = np.random.default_rng(0)
    >>> truth = np.eye(3, dtype=int)[rng.integers(3, size=300)]
    >>> X = truth + rng.normal(scale=0.1, size=truth.shape)
    >>> candidates = truth | (rng.random(truth.shape) < 0.2)
    >>> model = Sift(random_state=0).fit(X, candidates)
    >>> bool((model.credible_labels_ == truth).mean() > 0.99)
    True
    >>> model.predict([[0, 1, 0]])
    array([[0, 1, 0]])
    """

    def __init__(
        self,
        *,
        n_centers: int | None = None,
        sample_size: int = 50_000,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_centers = n_centers
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        verified: Any = None,
        *,
        votes: Any = None,
        voters: Any = None,
        label_names: Sequence[str] | None = None,
    ) -> Self:
        """Learn from rows and their candidate tags.

        Parameters
        ----------
        X : array, sparse matrix or Dask array of shape (n_rows, n_features)
        y : labels of shape (n_rows, n_labels)
            0/1, booleans or -1/+1, dense or sparse; a DataFrame; or lists of tag names. With
            lists, give scikit-learn's searches a splitter such as ``cv=KFold(5)``, not a number.
        verified : array or sparse matrix of shape (n_rows, n_labels), optional
            +1 for a confirmed tag, -1 for a rejected one, 0 for an unreviewed one. These are
            obeyed, and correct the other confidences. A confirmed tag outside the candidates is
            learnt as true.
        votes : array or sparse matrix of shape (n_rows, n_labels), optional
            How many labellers gave each tag.
        voters : array of shape (n_rows,), optional
            How many labellers saw each row. By default, the row's highest count of votes.
        label_names : sequence of str, optional
            Names for the columns of `y`, where it carries none.
        """
        if self.n_centers is not None:
            check_number(self.n_centers, "n_centers", low=1, integer=True)
        check_number(self.sample_size, "sample_size", low=100, integer=True)
        read = self._rows_on_dask if is_dask(X) and y is not None else self._rows_in_memory
        rows = read(X, y, verified, votes, voters)
        _check_tags_fit(rows.shape[2])
        if label_names is not None:
            if len(label_names) != rows.shape[2]:
                raise InputError(f"There are {len(label_names)} names for {rows.shape[2]} labels.")
            self.label_names_ = [str(name) for name in label_names]
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        with threadpool_limits(1 if rows.shape[0] < _FEW_ROWS else None):
            fit = train(rows, self.n_centers, self.sample_size, seed, self.n_jobs)

        self.predictor_ = fit.predictor
        self.always_tagged_ = fit.always_tagged
        self.noise_rate_ = fit.noise_rate
        keep_sparse = sparse.issparse(y._meta if is_dask(y) else y)
        per_row = {name: rows.spread(matrix) for name, matrix in fit.per_row.items()}
        self.confidence_ = _as_given(per_row["confidence"], np.float32, keep_sparse)
        self.credible_labels_ = _as_given(per_row["credible"], np.int32, keep_sparse)
        self.unsure_ = _as_given(per_row["unsure"], np.int32, keep_sparse)
        self.suggestions_ = per_row["suggestions"]
        self._warn_of_thin_evidence(fit)
        return self

    def decision_function(self, X: Any) -> Array:
        """The log odds that each label is true, shape (n_rows, n_labels)."""
        return self._apply(X, np.asarray, float)

    def predict_proba(self, X: Any) -> Array:
        """The probability that each label is true, shape (n_rows, n_labels)."""
        return self._apply(X, expit, float)

    def predict(self, X: Any) -> Array:
        """The labels more likely than not, as 0/1; at least one, if training rows had one."""
        check_is_fitted(self)
        return self._apply(X, partial(_label_sets, self.always_tagged_), int)

    def predict_tags(self, X: Any) -> list[list[str]]:
        """Predict each row's labels as a list of names. The lists are in memory, whatever `X`."""
        return to_tag_lists(brought_here(self.predict(X)), self.label_names_)

    def score(self, X: Any, y: Any) -> float:
        """The average precision of the ranked labels against `y`."""
        if not is_dask(X):
            return super().score(X, brought_here(y))
        check_is_fitted(self)
        return blockwise_precision(self.decision_function, X, y, self.label_names_)

    def _apply(self, X: Any, finish: Callable[[Array], Array], dtype: type) -> Array:
        check_is_fitted(self)
        work = partial(_predict_block, self.predictor_, finish, dtype)
        if not is_dask(X):
            return work(self._check_features(X), self.n_jobs)
        return map_rows(work, X, self.n_features_in_, np.empty((0, len(self.label_names_)), dtype))

    def _rows_in_memory(self, X: Any, y: Any, *evidence: Any) -> Rows:
        y, evidence = brought_here(y), tuple(map(brought_here, evidence))
        X, candidates = self._check_training_data(X, y)
        return RowsInMemory(_chunk(self.label_names_, 0, X, candidates, *evidence), self.n_jobs)

    def _rows_on_dask(self, X: Any, y: Any, *evidence: Any) -> Rows:
        from tagsift.solvers.sift.dask_rows import RowsOnDask

        check_jobs(self.n_jobs)
        check_seed(self.random_state)
        names, X, y, *others = aligned(X, y, *evidence)
        self.__dict__.pop("feature_names_in_", None)
        self.n_features_in_ = X.shape[1]
        self._name_labels(y.shape[1], names)
        return RowsOnDask.of(partial(_checked_chunk, self.label_names_), X, y, *others)

    def _warn_of_thin_evidence(self, fit: Fit) -> None:
        rare = np.flatnonzero((fit.uses > 0) & (fit.uses < FEWEST_USES))
        if not fit.informed:
            message = (
                "The features say too little about the tags to tell false ones from true ones, "
                "so every unchecked tag is left as unsure. Add features, or check some tags."
            )
        elif rare.size:
            names = ", ".join(repr(self.label_names_[label]) for label in rare[:5])
            message = (
                f"Tags with under {FEWEST_USES} uses are too rare to judge, and are left as "
                f"unsure: {names}" + (f" and {rare.size - 5} more." if rare.size > 5 else ".")
            )
        else:
            return
        warnings.warn(message, TagsiftWarning, stacklevel=3)


def _check_tags_fit(n_labels: int) -> None:
    needed = _BYTES_A_TAG_PAIR * n_labels**2
    if needed > machine_memory():
        raise InputError(
            f"Relating {n_labels:,} tags to each other needs about {needed / 1e9:,.0f} GB, more "
            "than this machine has. Leave out the rarest tags, which cannot be judged anyway."
        )


def _chunk(
    names: list[str], start: int, X: Matrix, candidates: Matrix, verified: Any, *ballots: Any
) -> Chunk:
    votes, voters = ballots
    return Chunk(
        np.arange(start, start + X.shape[0]),
        X,
        candidates,
        read_verified(verified, candidates.shape, names),
        *read_votes(votes, voters, candidates.shape, names),
    )


def _checked_chunk(names: list[str], start: int, X: Any, y: Any, *evidence: Any) -> Chunk:
    """A block of Dask arrays, whose values could not be checked before."""
    try:
        return _chunk(names, start, _checked(X), read_labels(y, "The candidates")[0], *evidence)
    except InputError as error:
        raise InputError(f"In the block that starts at row {start}: {error}") from None


def _checked(X: Any) -> Matrix:
    try:
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=0)
    except ValueError as error:
        raise InputError(f"X must hold numbers: {error}") from None
    check_finite(X)
    return sparse.csr_array(X) if sparse.issparse(X) else X


def _predict_block(
    predictor: Predictor,
    finish: Callable[[Array], Array],
    dtype: type,
    X: Any,
    n_jobs: int | None = None,
) -> Array:
    X = _checked(X)
    result = np.empty((X.shape[0], len(predictor.intercept)), dtype)

    def fill(rows: slice) -> None:
        result[rows] = finish(predictor(X[rows]).astype(float))

    if len(result):
        list(in_threads(fill, row_batches(X, result.shape[1]), n_jobs))
    return result


def _label_sets(always_tagged: bool, log_odds: Array) -> Array:
    chosen = log_odds > 0
    if always_tagged:
        chosen[np.arange(len(chosen)), log_odds.argmax(axis=1)] = True
    return chosen


def _as_given(matrix: Matrix, dtype: type, keep_sparse: bool) -> Matrix:
    if is_dask(matrix):
        convert = partial(_as_given, dtype=dtype, keep_sparse=keep_sparse)
        return matrix.map_blocks(convert, meta=convert(matrix._meta))
    return matrix.astype(dtype) if keep_sparse else matrix.astype(dtype).toarray()
