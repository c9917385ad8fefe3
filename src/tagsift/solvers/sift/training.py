"""Sift's fit: a sample for the settings, and two passes over all the rows for the sums."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._sums import AddsUp
from tagsift.solvers.judge import Judge, LabellerCounts, Scored
from tagsift.solvers.sift import sampling
from tagsift.solvers.sift.chunks import Chunk, Chunks
from tagsift.solvers.sift.copies import NearCopies, SignedRows, find_copies, is_empty
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere, fit_kernel_map, fit_sphere
from tagsift.solvers.sift.link import fit_link
from tagsift.solvers.sift.mapping import Lesson, Mapping, Scoring, Summands, candidate_views
from tagsift.solvers.sift.memory import Memory, largest_corrections
from tagsift.solvers.sift.noise import columns, common_tags, fit_noise
from tagsift.solvers.sift.predictor import Predictor
from tagsift.solvers.sift.regression import (
    Mapped,
    fit_regression,
    fit_stacking,
)
from tagsift.solvers.sift.ridge import Spectrum, Sums, fit_ridge
from tagsift.solvers.sift.scorer import Scorer
from tagsift.solvers.sift.shares import fit_shares
from tagsift.solvers.sift.tail.regression import TailSums
from tagsift.solvers.sift.tail.scorer import (
    Tail,
    fit_tail,
    fit_tail_predictor,
    fit_tail_scorer,
)


@dataclass(frozen=True)
class Trained:
    """What a fit found. `per_row` holds the results for the training rows, by name."""

    scorer: Scorer
    judge: Judge
    predictor: Predictor
    per_row: dict[str, Any]
    noise_rate: Array
    labellers: LabellerCounts | None
    always_tagged: bool


def train(
    rows: Chunks,
    fit_judge: Callable[..., Judge],
    n_centers: int | None,
    sample_size: int,
    seed: int,
    n_jobs: int | None,
) -> Trained:
    """Score the candidates, judge them, and learn to tag new rows from what is then believed."""
    drawing, rng = np.random.default_rng(seed).spawn(2)
    whole, drawn = sampling.draw_sample(rows, sample_size, drawing)
    is_everything = len(whole) == rows.shape[0]
    firsts, originals = (is_everything and find_copies(whole)) or (slice(None), None)
    sample = whole if originals is None else whole[firsts]
    others = None if is_everything else rows

    scoring, mapped, scores = _fit_scorer(sample, drawn[firsts], others, n_centers, rng, n_jobs)
    scored, suggestions = scoring.finish(sample, mapped, scores)
    if originals is not None:
        scored = replace(scored.take(originals), originals=originals)
        suggestions = suggestions[originals]
    scored = scored.told(whole.named, whole.votes, whole.panels)
    judge = fit_judge(scored, scored.at(whole.verified), drawn=drawn[scored.rows])

    totals, per_row = _judged(judge, whole, scored, suggestions)
    believed = scoring.mapping.lesson(sample, mapped, _believed(whole, per_row)[firsts])
    if is_everything:
        sums = believed.sums()
    else:
        totals, per_row = rows.scan(partial(_second_pass, scoring, judge), "Judging the tags")
        sums = totals.believed
    predictor = _fit_predictor(scoring.mapping, sums, believed, drawn[firsts], rng, n_jobs)

    return Trained(
        scoring.for_new_rows(mapped.features[drawn[firsts]]),
        judge,
        predictor,
        per_row,
        totals.wrong_uses / np.maximum(totals.uses, 1),
        totals.labellers,
        bool((whole.candidates[drawn].sum(axis=1) > 0).mean() > 0.99),
    )


def _fit_scorer(
    sample: Chunk,
    drawn: Array,
    rows: Chunks | None,
    n_centers: int | None,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[Scoring, Mapped, Array]:
    """The scorer, with the sample's features and scores. `rows` is None if the sample has all."""
    n_rows = len(sample) if rows is None else rows.shape[0]
    sphere = fit_sphere(sample.X[drawn])
    points = sphere(sample.X)
    signed = SignedRows.of(sample, points)
    copies = NearCopies.among([signed, *_sign_other_rows(rows, sample.index, sphere)])
    groups = copies.groups_of(sample.index)
    n_centers = n_centers or int(np.clip(6 * np.sqrt(n_rows), 500, 1000))
    kernel = fit_kernel_map(points[drawn], n_centers, rng)
    features, whitening = kernel(points), kernel.whitening()
    wide = min(points.shape) > n_centers and len(sample) >= 50

    uses = groups.weights.astype(float) @ signed.tags
    common = common_tags(uses, sampling.n_dense(sample))
    tags = columns(sample.candidates, common)
    sums = Sums.of(features, tags, groups, whitening)
    spectrum = Spectrum.of(sums, whitening)
    tail = views = tail_sums = None
    # A few tags that are known to be too rare to judge need no scorer.
    if len(common) < len(uses) and (len(uses) > sampling.ALWAYS_DENSE or rows is not None):
        basis = spectrum.hat_basis(fit_ridge(sums, spectrum).penalty, copies.count(n_rows))
        words = points if wide and sparse.issparse(points) else None
        tail = fit_tail(common, words, sample.candidates, spectrum.mean, basis, n_rows)
        views = candidate_views(tail, copies, sample, points, tail.components(features))
        tail_sums = TailSums.of(views)
    if rows is not None:
        first_pass = _FirstPass(sample.index, sphere, kernel, whitening, common, tail, copies)
        others, _ = rows.scan(first_pass, "Learning the tags")
        sums, tail_sums, uses = Summands([sums, tail_sums, uses]) + others
        spectrum = Spectrum.of(sums, whitening)
    mapping = Mapping(sphere, kernel, spectrum, wide, tail, copies)
    mapped = mapping.of(points, features, groups)
    regression, scores = fit_regression(fit_ridge(sums, spectrum), mapped, tags, n_jobs)

    fair = _fair_rows(sample, drawn, groups)
    noise = fit_noise(tags[fair], groups.keys[fair], scores[fair], uses, round(sums.n_rows), common)
    penalty = regression.ridge.penalty
    shares = fit_shares(sample.index, mapped, spectrum, scores + noise.mean, tags, penalty)
    tail_scorer = None
    if tail and views and tail_sums:
        tail_scorer = fit_tail_scorer(tail, tail_sums, views[fair], noise, rng)

    in_sample = regression.for_new_rows().in_single_precision(features, points)
    memory = Memory(
        signed.signatures,
        copies.limit,
        groups.keys,
        largest_corrections(scores - in_sample, tags),
        sparse.csr_array(shares.left_out - tags * shares.weights.in_single_precision(features)),
        copies.tags_of(sample) if tail else None,
    )
    return Scoring(mapping, regression, shares, noise, tail_scorer, memory), mapped, scores


def _fair_rows(sample: Chunk, drawn: Array, groups: Groups) -> Array:
    """The rows from which the noise is read: one of each group, drawn at random and not empty."""
    informative = drawn & ~is_empty(sample.X)
    rows = np.flatnonzero(informative if informative.any() else drawn)
    return np.sort(rows[np.unique(groups.keys[rows], return_index=True)[1]])


def _sign_other_rows(rows: Chunks | None, sampled: Array, sphere: Sphere) -> list[SignedRows]:
    if rows is None:
        return []
    return rows.scan(partial(_sign_chunk, sampled, sphere), "Finding near-copies")[0]


def _sign_chunk(
    sampled: Array, sphere: Sphere, chunk: Chunk
) -> tuple[list[SignedRows], dict[str, Matrix]]:
    chunk = chunk[np.flatnonzero(~np.isin(chunk.index, sampled))]
    return [SignedRows.of(chunk, sphere(chunk.X))], {}


@dataclass(frozen=True)
class _FirstPass:
    """Sums up the rows of a chunk that are not in the sample, whose sums are known already."""

    sampled: Array
    sphere: Sphere
    kernel: KernelMap
    whitening: Array
    common: Array
    tail: Tail | None
    copies: NearCopies

    def __call__(self, chunk: Chunk) -> tuple[Summands, dict[str, Matrix]]:
        chunk = chunk[np.flatnonzero(~np.isin(chunk.index, self.sampled))]
        points, groups = self.sphere(chunk.X), self.copies.groups_of(chunk.index)
        features = self.kernel(points)
        sums = Sums.of(features, columns(chunk.candidates, self.common), groups, self.whitening)
        tail_sums = None
        if self.tail is not None:
            components = self.tail.components(features)
            views = candidate_views(self.tail, self.copies, chunk, points, components)
            tail_sums = TailSums.of(views)
        return Summands([sums, tail_sums, groups.weights.astype(float) @ chunk.candidates]), {}


@dataclass(frozen=True)
class _Totals(AddsUp):
    uses: Array
    wrong_uses: Array
    labellers: LabellerCounts | None
    believed: Any = 0


def _second_pass(scoring: Scoring, judge: Judge, chunk: Chunk) -> tuple[_Totals, dict[str, Any]]:
    mapped = scoring.mapping(chunk)
    scored, suggestions = scoring(chunk, mapped)
    scored = scored.told(chunk.named, chunk.votes, chunk.panels)
    totals, per_row = _judged(judge, chunk, scored, suggestions)
    believed = scoring.mapping.lesson(chunk, mapped, _believed(chunk, per_row)).sums()
    return replace(totals, believed=believed), per_row


def _judged(
    judge: Judge, chunk: Chunk, scored: Scored, suggestions: Matrix
) -> tuple[_Totals, dict[str, Any]]:
    answers = scored.at(chunk.verified)
    confidence, kept, unsure = judge.verdicts(scored, answers)
    if chunk.verified is not None:
        suggestions = suggestions - suggestions * sparse.csr_array(chunk.verified != 0)
    per_row = {
        "confidence": scored.matrix(confidence.astype(np.float32)),
        "credible": scored.matrix(kept),
        "unsure": scored.matrix(unsure),
        "suggestions": suggestions,
        "scored": scored,
    }
    uses, wrong = (np.bincount(scored.tags, w, scored.shape[1]) for w in (None, 1 - confidence))
    return _Totals(uses, wrong, judge.labellers(scored, answers)), per_row


def _believed(chunk: Chunk, per_row: dict[str, Any]) -> Matrix:
    """The confidences, and the missing tags that a person confirmed."""
    if chunk.verified is None:
        return per_row["confidence"]
    return per_row["confidence"].maximum(sparse.csr_array(chunk.verified > 0))


def _fit_predictor(
    mapping: Mapping,
    totals: Summands,
    sample: Lesson,
    drawn: Array,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Predictor:
    sums, tail_sums = totals
    ridge = fit_ridge(sums, mapping.spectrum)
    regression, scores = fit_regression(ridge, sample.mapped, sample.targets, n_jobs)
    edge = 0.5 / (sums.n_rows + 1)
    share = ridge.mean.clip(edge, 1 - edge)
    scores, targets = scores[drawn], sample.targets[drawn]
    stacking = fit_stacking(scores, targets)
    link = fit_link(scores @ stacking, targets, share, np.zeros(len(share)))
    tail = None
    if mapping.tail is not None and sample.tail is not None:
        tail = fit_tail_predictor(mapping.tail, tail_sums, sample.tail[np.flatnonzero(drawn)], rng)
    weights = vars(regression.for_new_rows().stacked(stacking))
    return Predictor(mapping.sphere, mapping.kernel, **weights, link=link, tail=tail)
