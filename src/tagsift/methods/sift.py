"""Sift, the default method. Its scorer is in `solvers.sift`, and its judge in `judge`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from tagsift._arrays import Array, Matrix, MatrixLike, has_no_entries
from tagsift._errors import InputError
from tagsift._labels import Labels, read_labels, to_tag_lists
from tagsift.evidence import RowFacts
from tagsift.judge import Answers, Judge, Knowledge, Rules, Tree, judge_pairs
from tagsift.judge.crowd import LabellerCounts
from tagsift.methods import fit_inputs, sift_fitting
from tagsift.methods import sift_predictions as steps
from tagsift.methods.base import Tagger
from tagsift.methods.checks import check_jobs, check_number, check_seed
from tagsift.methods.dask_input import (
    aligned,
    blockwise_precision,
    brought_here,
    in_parts,
    is_dask,
    map_rows,
)
from tagsift.methods.labellers import labeller_table, read_annotations
from tagsift.solvers.sift.chunks import Chunk, Chunks
from tagsift.solvers.sift.predictor import Predictor
from tagsift.solvers.sift.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd

_SPARE_TAGS = 5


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
        The centres of the kernel map. By default 250 to 1,000, growing with the rows.
    sample_size : int, default=50000
        About the most rows from which the settings and the noise are learnt. The kernel
        regression and the verdicts use every row.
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

    # Set by `sift_fitting.learn`.
    scorer_: Scorer
    judge_: Judge
    rules_: Rules
    predictor_: Predictor
    threshold_: float
    always_tagged_: bool
    noise_rate_: Array
    score_sums_: Array | None
    labeller_counts_: LabellerCounts | None
    labeller_names_: list[str]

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
        X: MatrixLike,
        y: Labels,
        verified: MatrixLike | None = None,
        *,
        votes: MatrixLike | None = None,
        voters: MatrixLike | None = None,
        label_names: Sequence[str] | None = None,
        annotations: "pd.DataFrame | None" = None,
        texts: Sequence[str] | None = None,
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
            obeyed. If they look like a random sample, they also correct the other confidences.
            A confirmed tag outside the candidates is learnt as true.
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
        keep_sparse = sparse.issparse(getattr(y, "_meta", y))
        X, y = self._checked(X, y, label_names)
        self.labeller_names_ = []
        if annotations is not None:
            found = read_annotations(annotations, y, self.label_names_)
            self.labeller_names_, votes, voters = found
        lengths, (features, tags, checks, *others) = in_parts(X, y, verified, texts, votes, voters)
        starts = features.beside(np.cumsum([0, *lengths[:-1]]).tolist())
        chunks = features.map(_checked_chunk if is_dask(X) else _chunk, tags, starts)
        facts = chunks.map(partial(_facts, self.label_names_, annotations is not None), *others)
        answers = Answers()
        if verified is not None:
            read = partial(_answers, self.label_names_)
            of_parts = checks.map(read, starts, starts.beside(lengths))
            answers = Answers.join(list(of_parts.collect("Reading the answers")))

        rows = Chunks(chunks, lengths, len(self.label_names_), None if is_dask(X) else self.n_jobs)
        scored = sift_fitting.score(self, rows, facts)
        judgement = judge_pairs(scored.pairs, answers, self.knowledge, Rules())
        sift_fitting.learn(self, scored, judgement, keep_sparse)
        return self

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.wrong_share, self.max_true)

    @property
    def labellers_(self) -> "pd.DataFrame | None":
        check_is_fitted(self)
        if self.labeller_counts_ is None:
            return None
        return labeller_table(self.labeller_counts_, self.labeller_names_, self.label_names_)

    def decision_function(self, X: MatrixLike) -> Array:
        """The log odds that each label is true, shape (n_rows, n_labels)."""
        return self._apply(X, steps.log_odds, float)

    def predict_proba(self, X: MatrixLike) -> Array:
        """The probability that each label is true, shape (n_rows, n_labels)."""
        return self._apply(X, steps.probabilities, float)

    def predict(self, X: MatrixLike) -> Array:
        """The labels that are likely enough to raise the expected F1, as 0/1.

        A row gets at least one if the training rows had one, and only one if they had only one.
        An empty row of a sparse matrix has nothing to go on, and gets none.
        """
        return self._apply(X, partial(steps.marks, self._label_sets()), int)

    def predict_tags(self, X: MatrixLike) -> list[list[str]]:
        """Predict each row's labels as a list of names. The lists are in memory, whatever `X`."""
        chosen = self._apply(X, partial(steps.marks, self._label_sets()), bool, is_sparse=True)
        return to_tag_lists(brought_here(chosen), self.label_names_)

    def predict_top_k(self, X: MatrixLike, k: int | None = 5) -> Matrix:
        """The probabilities of each row's `k` likeliest labels, as CSR (n_rows, n_labels).

        Of a long vocabulary only a shortlist is scored, so time and memory follow `k`. A row has
        fewer than `k` labels if its shortlist is shorter. With ``k=None``, it has the labels that
        `predict` gives it.
        """
        if k is not None:
            check_number(k, "k", low=1, integer=True)
        return self._apply(X, self._label_sets(k), float, is_sparse=True)

    def score(self, X: MatrixLike, y: Labels) -> float:
        """The average precision of the ranked labels against `y`."""
        if not is_dask(X):
            return super().score(X, brought_here(y))
        check_is_fitted(self)
        return blockwise_precision(self.decision_function, X, y, self.label_names_)

    @property
    def one_label_(self) -> bool:
        return self.judge_ is not None and self.judge_.one_label

    @property
    def tag_tree_(self) -> Tree | None:
        return None if self.judge_ is None else self.judge_.tree

    def _label_sets(self, k: int | None = None) -> steps.Step:
        check_is_fitted(self)
        tree = self.tag_tree_
        if k is not None:
            # Of a tag and its ancestor only one may stay, so others must be at hand.
            step = partial(steps.top_k, k if tree is None else _SPARE_TAGS * k)
        elif self.one_label_:
            step = partial(steps.top_k, 1)
        elif hasattr(self, "thresholds_"):
            step = partial(steps.above, self.thresholds_)
        else:
            step = partial(steps.likely, self.threshold_, self.always_tagged_)
        return partial(steps.settled, step, tree, k)

    def _apply(
        self, X: MatrixLike, step: steps.Step, dtype: type, *, is_sparse: bool = False
    ) -> Matrix:
        check_is_fitted(self)
        empty: Array = np.empty((0, len(self.label_names_)), dtype)
        like = sparse.csr_array(empty) if is_sparse else empty
        work = partial(steps.predict_block, self.predictor_, step, like)
        if not is_dask(X):
            return work(self._check_features(X), self.n_jobs)
        return map_rows(work, X, self.n_features_in_, like)

    def _checked(
        self, X: MatrixLike, y: Labels, label_names: Sequence[str] | None
    ) -> tuple[Matrix, Matrix]:
        """The features and the candidates. Of Dask arrays, only the shapes can be checked yet."""
        if is_dask(X) and y is not None:
            check_jobs(self.n_jobs)
            check_seed(self.random_state)
            names, features, candidates = aligned(X, y)
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = features.shape[1]
            self._name_labels(candidates.shape[1], names)
        else:
            features, candidates = self._check_training_data(X, brought_here(y))
        if label_names is not None:
            if len(label_names) != (n_labels := candidates.shape[1]):
                raise InputError(f"There are {len(label_names)} names for {n_labels} labels.")
            self.label_names_ = [str(name) for name in label_names]
        return features, candidates


def _chunk(X: Matrix, candidates: Matrix, start: int) -> Chunk:
    return Chunk(np.arange(start, start + X.shape[0]), X, candidates)


def _checked_chunk(X: MatrixLike, y: Labels, start: int) -> Chunk:
    """A block of Dask arrays, whose values could not be checked before."""
    with _naming_block(start):
        return _chunk(steps.checked_features(X), read_labels(y, "The candidates")[0], start)


@contextmanager
def _naming_block(start: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the block that starts at row {start}: {error}") from None


def _facts(
    names: list[str],
    by_labeller: bool,
    chunk: Chunk,
    texts: Sequence[str] | None,
    votes: Matrix | None,
    voters: Matrix | None,
) -> RowFacts:
    """`by_labeller` says that `read_annotations` has made the `votes` and the `voters`."""
    if not by_labeller:
        votes, voters = fit_inputs.read_votes(votes, voters, chunk.candidates, names)
    fit_inputs.check_texts(texts, len(chunk))
    return RowFacts(names, has_no_entries(chunk.X), texts, votes, voters)


def _answers(names: list[str], verified: MatrixLike, start: int, length: int) -> Answers:
    with _naming_block(start) if start else nullcontext():
        matrix = fit_inputs.read_verified(verified, (length, len(names)), names)
    return Answers.of_matrix(matrix, start)
