"""The steps of Sift's fit, which an audit takes one by one: score, judge, train the tagger."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift._errors import TagsiftWarning
from tagsift._parts import Parts
from tagsift._sums import AddsUp
from tagsift.data.limits import check_tag_count
from tagsift.evidence import RowFacts, add_evidence
from tagsift.judge import FEWEST_USES, Judge, Judgement, Pairs, Verdict
from tagsift.judge.crowd import LabellerCounts
from tagsift.judge.judgement import best_cut
from tagsift.judge.model import ENOUGH_CHECKS
from tagsift.methods.checks import check_number
from tagsift.methods.fit_inputs import check_knowledge
from tagsift.solvers.sift.chunks import Chunks, one_blas_thread
from tagsift.solvers.sift.tagger import FittedTagger, fit_tagger
from tagsift.solvers.sift.training import ScoredRows, score_rows

if TYPE_CHECKING:
    from tagsift.methods.sift import Sift

# Below this, NumPy's and SciPy's pools of BLAS threads wait on each other more than they help.
_FEW_ROWS = 10_000
_ROWS_FOR_THE_THRESHOLD = 5000
_LOWEST_THRESHOLD = 0.1


def score(model: "Sift", rows: Chunks, facts: Parts[RowFacts]) -> ScoredRows:
    """Fit the scorer, and gather all the evidence on the rows. No answer has a part in this."""
    if model.n_centers is not None:
        check_number(model.n_centers, "n_centers", low=1, integer=True)
    check_number(model.sample_size, "sample_size", low=100, integer=True)
    check_knowledge(model.knowledge)
    check_tag_count(rows.n_tags, "y")
    seed = check_random_state(model.random_state).randint(2**31 - 1)
    with threads_for(rows):
        scored = score_rows(rows, model.n_centers, model.sample_size, seed)
    return replace(scored, pairs=scored.pairs.map(add_evidence, facts).persist())


def learn(
    model: "Sift", scored: ScoredRows, judgement: Judgement, keep_sparse: bool
) -> FittedTagger:
    """Train the tagger on the `judgement`'s probabilities, and set the fitted attributes."""
    pairs, census, judge = judgement.pairs, judgement.census, judgement.judge
    with threads_for(scored.rows):
        tagger = fit_tagger(scored, pairs.map(soft_labels))
    model.scorer_ = scored.scoring.for_new_rows(scored.mapped.features)
    model.judge_, model.rules_, model.predictor_ = judge, judgement.rules, tagger.predictor
    model.threshold_ = threshold_of(tagger)
    model.always_tagged_ = is_always_tagged(judgement)

    sums = pairs.map(partial(_TagSums.of, judge)).sum("Counting the wrong tags")
    model.noise_rate_, model.labeller_counts_ = sums.wrong / census.uses.clip(1), sums.labellers
    model.score_sums_ = sums.scores
    for name, (column, dtype) in _PER_ROW.items():
        like = sparse.csr_array((0, scored.rows.n_tags), dtype=dtype)
        like = like if keep_sparse or name == "suggestions_" else like.toarray()
        blocks = pairs.map(partial(_as_matrix, column, like))
        setattr(model, name, blocks.stacked(scored.rows.lengths, like))
    for message in _thin_evidence(model):
        warnings.warn(message, TagsiftWarning, stacklevel=3)
    return tagger


def soft_labels(pairs: Pairs) -> sparse.csr_array:
    """The probability of every pair, by row and tag."""
    return pairs.matrix(pairs.probability)


def threshold_of(tagger: FittedTagger) -> float:
    """The probability from which predicting a tag raises the expected F1."""
    some = tagger.left_out[:: len(tagger.left_out) // _ROWS_FOR_THE_THRESHOLD + 1]
    return max(best_cut(expit(some).ravel()), _LOWEST_THRESHOLD)


def score_sums(pairs: Pairs) -> Array:
    """(3, n_tags): the sums of 1, the score and its square, over each tag's scored uses."""
    counted = pairs.given & pairs.is_scored
    tags, scores = pairs.tags[counted], pairs.evidence["score"][counted]
    return np.array([np.bincount(tags, scores**power, pairs.n_tags) for power in range(3)])


def is_always_tagged(judgement: Judgement) -> bool:
    """Whether a new row should get a tag even if none is likely."""
    census = judgement.census
    return judgement.judge.one_label or bool(census.rows_by_tags[0] < 0.01 * census.n_rows)


def threads_for(rows: Chunks) -> AbstractContextManager[None]:
    return one_blas_thread() if rows.n_rows < _FEW_ROWS else nullcontext()


@dataclass(frozen=True)
class _TagSums(AddsUp):
    wrong: Array  # the expected number of each tag's wrong uses
    scores: Array
    labellers: LabellerCounts | None

    @classmethod
    def of(cls, judge: Judge, pairs: Pairs) -> "_TagSums":
        wrong = np.bincount(pairs.tags, (1 - pairs.probability) * pairs.given, pairs.n_tags)
        return cls(wrong, score_sums(pairs), LabellerCounts.of(pairs, judge.crowd))


def _confidence(pairs: Pairs) -> Array:
    return pairs.probability * pairs.given


def _credible(pairs: Pairs) -> Array:
    return pairs.kept & pairs.given


def _unsure(pairs: Pairs) -> Array:
    return (pairs.verdict == Verdict.UNSURE) & pairs.given


def _suggestions(pairs: Pairs) -> Array:
    return pairs.probability * (
        ~pairs.given & (pairs.verdict != Verdict.DROP) & (pairs.answer == 0)
    )


_PER_ROW = {
    "confidence_": (_confidence, np.float32),
    "credible_labels_": (_credible, np.int32),
    "unsure_": (_unsure, np.int32),
    "suggestions_": (_suggestions, np.float32),
}


def _as_matrix(column: Callable[[Pairs], Array], like: Matrix, pairs: Pairs) -> Matrix:
    matrix = pairs.matrix(column(pairs).astype(like.dtype))
    return matrix if sparse.issparse(like) else matrix.toarray()


def _thin_evidence(model: "Sift") -> list[str]:
    noise = model.scorer_.noise
    if not noise.informed and model.judge_.n_checks < ENOUGH_CHECKS:
        return [
            "The features say too little about the tags to tell false ones from true ones, so a "
            "tag with no other evidence is left as unsure. Add features, or check some rows."
        ]
    rare = np.flatnonzero((noise.uses > 0) & (noise.uses < FEWEST_USES))
    if not rare.size:
        return []
    names = ", ".join(repr(model.label_names_[label]) for label in rare[:5])
    return [
        f"Tags with under {FEWEST_USES} uses are too rare to judge by the features, and are "
        f"left as unsure: {names}" + (f" and {rare.size - 5:,} more." if rare.size > 5 else ".")
    ]
