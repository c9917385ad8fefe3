"""Sift, the default method. Its scorer is in `solvers.sift`, and its judge in `solvers.judge`."""

import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift._labels import read_labels, to_tag_lists
from tagsift.data.limits import check_tag_count
from tagsift.methods import sift_predictions as steps
from tagsift.methods.base import Tagger
from tagsift.methods.checks import check_jobs, check_number, check_seed
from tagsift.methods.dask_input import (
    aligned,
    blockwise_precision,
    brought_here,
    is_dask,
    map_rows,
)
from tagsift.methods.evidence import check_knowledge, find_names, read_verified, read_votes
from tagsift.methods.labellers import labeller_table, read_annotations
from tagsift.solvers.judge import FEWEST_USES, fit_judge
from tagsift.solvers.judge.judge import ENOUGH_CHECKS
from tagsift.solvers.sift.chunks import (
    Chunk,
    Chunks,
    ChunksInMemory,
    one_blas_thread,
)
from tagsift.solvers.sift.training import train

# Below this, NumPy's and SciPy's pools of BLAS threads wait on each other more than they help.
_FEW_ROWS = 10_000


class Sift(Tagger):
    """Find false tags from out-of-sample scores and a model of the noise. Needs no tuning.

    Kernel ridge scores each row as if it had been left out. A judge turns the scores, and any
    checks and votes, into each candidate's probability of being true. A second regression, on
    those probabilities, tags new rows.

    Unaided, it finds the wrong tags that do not fit their rows. Mistakes that are made
    consistently need some 30 random checks, or `wrong_share`.

    Time and memory are linear in the rows. `fit` and the predictions also take Dask arrays, and
    then give Dask arrays.

    Parameters
    ----------
    wrong_share : float, optional
        About what share of the candidates is wrong, if that is known. Enough checks outweigh it.
    max_true : int, optional
        The most true tags that a row can have.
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
    labellers_ : DataFrame or None
        With `annotations`, a line for each labeller: volume, estimated precision and recall with
        90% intervals, a pattern such as ``over-tagger``, and the tags that they overuse.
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
        wrong_share: float | None = None,
        max_true: int | None = None,
        n_centers: int | None = None,
        sample_size: int = 50_000,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.wrong_share = wrong_share
        self.max_true = max_true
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
        annotations: Any = None,
        texts: Any = None,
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
        annotations : DataFrame, optional
            Who gave each tag, in place of `votes`: columns ``row`` (from 0), ``labeller`` and
            ``tag``. An empty tag means that the labeller saw the row and gave none.
        texts : sequence of str, optional
            Each row's text. That it names a tag is evidence for the tag.
        """
        if self.n_centers is not None:
            check_number(self.n_centers, "n_centers", low=1, integer=True)
        check_number(self.sample_size, "sample_size", low=100, integer=True)
        check_knowledge(self.wrong_share, self.max_true)
        on_dask = is_dask(X) and y is not None
        keep_sparse = sparse.issparse(y._meta if is_dask(y) else y)
        X, y = (self._check_on_dask if on_dask else self._check_in_memory)(X, y)
        check_tag_count(y.shape[1], "y")
        if label_names is not None:
            if len(label_names) != y.shape[1]:
                raise InputError(f"There are {len(label_names)} names for {y.shape[1]} labels.")
            self.label_names_ = [str(name) for name in label_names]
        self.labeller_names_: list[str] = []
        if annotations is not None:
            self.labeller_names_, votes, voters = read_annotations(
                annotations, y, self.label_names_
            )
        rows = self._chunks(X, y, verified, texts, votes, voters)

        seed = check_random_state(self.random_state).randint(2**31 - 1)
        judging = partial(fit_judge, wrong_share=self.wrong_share, max_true=self.max_true)
        with one_blas_thread() if rows.shape[0] < _FEW_ROWS else nullcontext():
            fit = train(rows, judging, self.n_centers, self.sample_size, seed, self.n_jobs)

        self.scorer_, self.judge_, self.predictor_ = fit.scorer, fit.judge, fit.predictor
        self.always_tagged_ = fit.always_tagged
        self.noise_rate_ = fit.noise_rate
        self.labeller_counts_ = fit.labellers
        self._scored = rows.spread(fit.per_row.pop("scored"))
        per_row = {name: rows.as_array(rows.spread(part)) for name, part in fit.per_row.items()}
        self.confidence_ = _as_given(per_row["confidence"], np.float32, keep_sparse)
        self.credible_labels_ = _as_given(per_row["credible"], np.int32, keep_sparse)
        self.unsure_ = _as_given(per_row["unsure"], np.int32, keep_sparse)
        self.suggestions_ = per_row["suggestions"]
        for message in [*self._thin_evidence(), *self.judge_.warnings]:
            warnings.warn(message, TagsiftWarning, stacklevel=2)
        return self

    @property
    def scored_(self) -> Any:
        """The training rows as the judge takes them; on Dask, a task for each block."""
        return self._scored

    @property
    def labellers_(self) -> Any:
        check_is_fitted(self)
        counts = self.labeller_counts_
        return counts and labeller_table(counts, self.labeller_names_, self.label_names_)

    def decision_function(self, X: Any) -> Array:
        """The log odds that each label is true, shape (n_rows, n_labels)."""
        return self._apply(X, steps.log_odds, float)

    def predict_proba(self, X: Any) -> Array:
        """The probability that each label is true, shape (n_rows, n_labels)."""
        return self._apply(X, steps.probabilities, float)

    def predict(self, X: Any) -> Array:
        """The labels more likely than not, as 0/1; at least one, if training rows had one."""
        return self._apply(X, partial(steps.marks, self._label_sets()), int)

    def predict_tags(self, X: Any) -> list[list[str]]:
        """Predict each row's labels as a list of names. The lists are in memory, whatever `X`."""
        chosen = self._apply(X, partial(steps.marks, self._label_sets()), bool, is_sparse=True)
        return to_tag_lists(brought_here(chosen), self.label_names_)

    def predict_top_k(self, X: Any, k: int | None = 5) -> Matrix:
        """The probabilities of each row's `k` likeliest labels, as CSR (n_rows, n_labels).

        Of a long vocabulary only a shortlist is scored, so time and memory follow `k`. A row has
        fewer than `k` labels if its shortlist is shorter. With ``k=None``, it has the labels that
        `predict` gives it.
        """
        if k is None:
            return self._apply(X, self._label_sets(), float, is_sparse=True)
        check_number(k, "k", low=1, integer=True)
        return self._apply(X, partial(steps.top_k, k), float, is_sparse=True)

    def score(self, X: Any, y: Any) -> float:
        """The average precision of the ranked labels against `y`."""
        if not is_dask(X):
            return super().score(X, brought_here(y))
        check_is_fitted(self)
        return blockwise_precision(self.decision_function, X, y, self.label_names_)

    def _label_sets(self) -> steps.Step:
        check_is_fitted(self)
        if hasattr(self, "thresholds_"):
            return partial(steps.above, self.thresholds_)
        return partial(steps.likelier_than_not, self.always_tagged_)

    def _apply(self, X: Any, step: steps.Step, dtype: type, *, is_sparse: bool = False) -> Matrix:
        check_is_fitted(self)
        empty: Array = np.empty((0, len(self.label_names_)), dtype)
        like = sparse.csr_array(empty) if is_sparse else empty
        work = partial(steps.predict_block, self.predictor_, step, like)
        if not is_dask(X):
            return work(self._check_features(X), self.n_jobs)
        return map_rows(work, X, self.n_features_in_, like)

    def _check_in_memory(self, X: Any, y: Any) -> tuple[Matrix, Matrix]:
        return self._check_training_data(X, brought_here(y))

    def _check_on_dask(self, X: Any, y: Any) -> tuple[Any, Any]:
        check_jobs(self.n_jobs)
        check_seed(self.random_state)
        names, X, y = aligned(X, y)
        self.__dict__.pop("feature_names_in_", None)
        self.n_features_in_ = X.shape[1]
        self._name_labels(y.shape[1], names)
        return X, y

    def _chunks(self, X: Any, y: Any, *evidence: Any) -> Chunks:
        names = self.label_names_, self.labeller_names_
        if not is_dask(X):
            return ChunksInMemory(
                _chunk(*names, 0, X, y, *map(brought_here, evidence)), self.n_jobs
            )
        from tagsift.solvers.sift.dask_chunks import ChunksOnDask

        return ChunksOnDask.of(partial(_checked_chunk, *names), *aligned(X, y, *evidence)[1:])

    def _thin_evidence(self) -> list[str]:
        uses = self.scorer_.noise.uses
        rare = np.flatnonzero((uses > 0) & (uses < FEWEST_USES))
        if not self.scorer_.noise.informed and self.judge_.n_checks < ENOUGH_CHECKS:
            return [
                "The features say too little about the tags to tell false ones from true ones, "
                "so a tag with no other evidence is left as unsure. Add features, or check some "
                "tags."
            ]
        if not rare.size:
            return []
        names = ", ".join(repr(self.label_names_[label]) for label in rare[:5])
        return [
            f"Tags with under {FEWEST_USES} uses are too rare to judge by the features, and are "
            f"left as unsure: {names}" + (f" and {rare.size - 5:,} more." if rare.size > 5 else ".")
        ]


def _chunk(
    names: list[str], labellers: list[str], start: int, X: Matrix, candidates: Matrix, *told: Any
) -> Chunk:
    verified, texts, votes, voters = told
    if not labellers:
        votes, voters = read_votes(votes, voters, candidates, names)
    verified = read_verified(verified, candidates.shape, names)
    index = np.arange(start, start + X.shape[0])
    return Chunk(
        index, X, candidates, verified, find_names(texts, candidates, names), votes, voters
    )


def _checked_chunk(
    names: list[str], labellers: list[str], start: int, X: Any, y: Any, *told: Any
) -> Chunk:
    """A block of Dask arrays, whose values could not be checked before."""
    try:
        candidates = read_labels(y, "The candidates")[0]
        return _chunk(names, labellers, start, steps.checked_features(X), candidates, *told)
    except InputError as error:
        raise InputError(f"In the block that starts at row {start}: {error}") from None


def _as_given(matrix: Matrix, dtype: type, keep_sparse: bool) -> Matrix:
    if is_dask(matrix):
        convert = partial(_as_given, dtype=dtype, keep_sparse=keep_sparse)
        return matrix.map_blocks(convert, meta=convert(matrix._meta))
    return matrix.astype(dtype) if keep_sparse else matrix.astype(dtype).toarray()
