"""Whether repairing the tags gave a better tagger, as the randomly checked rows show."""

import numpy as np
from scipy import sparse
from scipy.special import logit

from tagsift._arrays import Array
from tagsift._parts import Parts, in_random_share
from tagsift.auditing.repair import Repair
from tagsift.judge import Drawn, Judgement
from tagsift.judge.judgement import apply_judge, fold_of
from tagsift.judge.measuring import TaggerQuality, bootstrap_weights, figure
from tagsift.judge.sampling import rows_at
from tagsift.methods.sift_fitting import is_always_tagged, soft_labels, threshold_of
from tagsift.solvers.sift.chunks import Chunks
from tagsift.solvers.sift.tagger import fit_tagger
from tagsift.solvers.sift.training import ScoredRows, score_rows

_FEWEST_ROWS = 20
_MOST_ROWS = 10_000  # Of more, both taggers learn from a sample.


def measure_tagger(repair: Repair) -> TaggerQuality | None:
    """Each checked row is tagged by a regression that saw neither it nor its fold's answers."""
    judgement, scored = repair.judgement, repair.scores.sift
    checked = judgement.checked
    is_random = checked.row_drawn == Drawn.AT_RANDOM
    if scored is None or is_random.sum() < _FEWEST_ROWS:
        return None
    index = np.arange(judgement.census.n_rows)
    index = index[in_random_share(index, _MOST_ROWS / len(index)) | np.isin(index, checked.index)]
    if (
        len(index) < judgement.census.n_rows
        or len(scored.rows.lengths) > 1
        or not scored.is_everything
    ):
        sample = scored.rows.gather(index)
        rows = Chunks.in_memory(sample.X, sample.candidates, scored.rows.n_jobs)
        scored = score_rows(rows, None, len(index), seed=0)
    pairs, at = rows_at(repair.scores.pairs, index), index.searchsorted(checked.index)

    before = _predictions(judgement, scored, pairs.matrix(pairs.given * 1.0))[at]
    after, folds = np.zeros_like(before), fold_of(checked)
    for fold, judge in enumerate(judgement.fold_judges):
        answers = judgement.answers
        others = answers[~np.isin(answers.rows, checked.index[folds == fold])]
        targets = soft_labels(apply_judge(judge, others, judgement.rules, pairs))
        after[folds == fold] = _predictions(judgement, scored, targets)[at[folds == fold]]

    truth = checked.matrix(checked.answer > 0)[is_random][:, scored.dense_tags].toarray()
    n_true = checked.row_sums(checked.answer > 0)[is_random]
    weights = bootstrap_weights(np.ones(len(truth)))
    old, new = (
        2 * weights @ (tags & truth).sum(axis=1) / (weights @ (tags.sum(axis=1) + n_true) + 1e-12)
        for tags in (before[is_random], after[is_random])
    )
    return TaggerQuality(
        rows=len(truth), before=figure(old), after=figure(new), gain=figure(new - old)
    )


def _predictions(judgement: Judgement, scored: ScoredRows, targets: sparse.csr_array) -> Array:
    """The tags that each of the scored rows gets, when it is left out of the training."""
    tagger = fit_tagger(scored, Parts([targets]))
    log_odds = tagger.left_out[scored.sample_row_of]
    chosen = (log_odds > logit(threshold_of(tagger))) & (not judgement.judge.one_label)
    chosen[np.arange(len(chosen)), log_odds.argmax(axis=1)] |= is_always_tagged(judgement)
    return chosen
