"""For each tag, the threshold of ``decision_function`` with the highest F1."""

import numpy as np
from scipy.special import expit, logit

from tagsift._arrays import Array
from tagsift.judge import FEWEST_USES
from tagsift.methods.sift_fitting import threshold_of
from tagsift.solvers.sift.tagger import FittedTagger
from tagsift.solvers.sift.training import ScoredRows

_BINS = 200


def tag_thresholds(tagger: FittedTagger, scored: ScoredRows) -> Array:
    """Sift's, from the log odds of rows left out. The tail's tags keep the usual threshold."""
    thresholds = np.full(scored.rows.n_tags, logit(threshold_of(tagger)))
    histograms = score_histograms(tagger.left_out, tagger.targets)
    thresholds[scored.dense_tags] = best_thresholds(histograms)
    return thresholds


def score_histograms(scores: Array, truth: Array) -> Array:
    """Shape (2, n_tags, bins): the rows, and the true ones. `truth` may hold probabilities."""
    n_tags = scores.shape[1]
    bins = np.minimum(expit(scores) * _BINS, _BINS - 1).astype(int)
    slots = (np.arange(n_tags) * _BINS + bins).ravel()
    counts = [np.bincount(slots, each, n_tags * _BINS) for each in (None, truth.ravel())]
    return np.reshape(counts, (2, n_tags, _BINS))


def best_thresholds(histograms: Array) -> Array:
    """A tag with few uses takes the threshold that is best for all tags together."""
    chosen, hits = histograms[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    uses = hits[:, :1]
    of_tag = _middle_of_best(hits / np.maximum(chosen + uses, 1))
    of_all = _middle_of_best(hits.sum(axis=0) / np.maximum((chosen + uses).sum(axis=0), 1))
    return logit(np.where(uses[:, 0] >= FEWEST_USES, of_tag, of_all) / _BINS)


def _middle_of_best(f1: Array) -> Array:
    """Where a range of thresholds ties, its middle is safest. The lowest would pass every row."""
    is_best = f1[..., 1:] == f1[..., 1:].max(axis=-1, keepdims=True)
    ties = is_best.cumsum(axis=-1)
    return 1 + (2 * ties >= ties[..., -1:]).argmax(axis=-1)
