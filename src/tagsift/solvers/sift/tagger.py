"""The regression that tags new rows. It learns from the judge's probabilities."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift._parts import Parts
from tagsift.solvers.sift.chunks import Chunk
from tagsift.solvers.sift.link import fit_link
from tagsift.solvers.sift.mapping import Mapping, TargetSums
from tagsift.solvers.sift.noise import columns
from tagsift.solvers.sift.predictor import Predictor
from tagsift.solvers.sift.regression import FEW_STEPS, Mapped, fit_regression, fit_stacking
from tagsift.solvers.sift.ridge import Sums, fit_ridge
from tagsift.solvers.sift.tail.regression import TailSums, TrainingViews
from tagsift.solvers.sift.tail.scorer import fit_tail_predictor
from tagsift.solvers.sift.training import ScoredRows

# On few rows, solving the linear model further is cheap, and tags new rows better.
_FEW_ROWS, _STEPS_ON_FEW_ROWS = 1500, 6


@dataclass(frozen=True)
class FittedTagger:
    """The predictor, and what it makes of the scorer's sample when each row is left out."""

    predictor: Predictor
    left_out: Array  # log odds, like the targets with a column for each of the dense tags
    targets: Array


def fit_tagger(scored: ScoredRows, targets: Parts[sparse.csr_array]) -> FittedTagger:
    """Regress the `targets`, which are probabilities by row and tag, on the scorer's features."""
    rows, mapping, mapped = scored.rows, scored.scoring.mapping, scored.mapped
    own = rows.rows_of(targets, scored.sample.index)
    tags = scored.dense_tags
    sums, views = _sums(mapping, mapped, own, tags)
    if not scored.is_everything:
        of_others = partial(_sums_of_others, mapping, scored.sample.index, tags)
        sums += rows.with_tags(targets).sum(of_others, "Training the tagger")

    ridge, dense_targets = fit_ridge(sums.common, mapping.spectrum), columns(own, tags)
    n_steps = _STEPS_ON_FEW_ROWS if len(dense_targets) <= _FEW_ROWS else FEW_STEPS
    regression, scores = fit_regression(ridge, mapped, dense_targets, rows.n_jobs, n_steps)
    edge = 0.5 / (sums.common.n_rows + 1)
    stacking = fit_stacking(scores, dense_targets)
    scores = scores @ stacking
    link = fit_link(scores, dense_targets, ridge.mean.clip(edge, 1 - edge), np.zeros(len(tags)))
    tail = None
    if mapping.tail and sums.tail and views:
        tail = fit_tail_predictor(mapping.tail, sums.tail, views, np.random.default_rng(0))
    weights = vars(regression.for_new_rows().stacked(stacking))
    predictor = Predictor(mapping.sphere, mapping.kernel, **weights, link=link, tail=tail)
    return FittedTagger(predictor, link(scores), dense_targets)


def _sums(
    mapping: Mapping, rows: Mapped, targets: sparse.csr_array, tags: Array
) -> tuple[TargetSums, TrainingViews | None]:
    sums = TargetSums(Sums.of(rows.features, columns(targets, tags), rows.groups))
    if mapping.tail is None or rows.components is None:
        return sums, None
    views = mapping.tail.training_views(rows.points, rows.components, rows.groups, targets, targets)
    return replace(sums, tail=TailSums.of(views)), views


def _sums_of_others(mapping: Mapping, sampled: Array, tags: Array, chunk: Chunk) -> TargetSums:
    """The sums over the rows of a chunk that are not in the sample. Its tags are the targets."""
    chunk = chunk[np.flatnonzero(~np.isin(chunk.index, sampled))]
    return _sums(mapping, mapping(chunk, with_leverage=False), chunk.candidates, tags)[0]
