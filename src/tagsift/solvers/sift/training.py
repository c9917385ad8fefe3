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
from tagsift.solvers.sift.copies import find_copies, uncrowded
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere, fit_kernel_map, fit_sphere
from tagsift.solvers.sift.link import fit_link
from tagsift.solvers.sift.mapping import Lesson, Mapping, Scoring, Summands, candidate_views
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
    n_centers = n_centers or int(np.clip(6 * np.sqrt(n_rows), 500, 1000))
    kernel = fit_kernel_map(points[drawn], n_centers, rng)
    features, whitening = kernel(points), kernel.whitening()
    wide = min(points.shape) > n_centers and len(sample) >= 50

    uses = np.asarray(sample.candidates.sum(axis=0), float)
    common = common_tags(uses, sampling.n_dense(sample))
    tags = columns(sample.candidates, common)
    sums = Sums.of(features, tags, whitening)
    spectrum = own_spectrum = Spectrum.of(sums, whitening)
    tail = tail_sums = None
    # A few tags that are known to be too rare to judge need no scorer.
    if len(common) < len(uses) and (len(uses) > sampling.ALWAYS_DENSE or rows is not None):
        basis = spectrum.hat_basis(fit_ridge(sums, spectrum).penalty, n_rows)
        words = points if wide and sparse.issparse(points) else None
        tail = fit_tail(common, words, sample.candidates, spectrum.mean, basis, n_rows)
    if rows is not None:
        first_pass = partial(_first_pass, sphere, kernel, whitening, common, tail)
        (sums, tail_sums, uses), _ = rows.scan(first_pass, "Learning the tags")
        spectrum = Spectrum.of(sums, whitening)
    mapping = Mapping(sphere, kernel, spectrum, wide, tail)
    mapped = mapping.of(points, features)
    regression, scores = fit_regression(fit_ridge(sums, spectrum), mapped, tags, n_jobs)

    fair = drawn & uncrowded(features + kernel.mean, rng)
    noise = fit_noise(tags[fair], sample.index[fair], scores[fair], uses, n_rows, common)
    alone = mapped if rows is None else Mapped(None, features, own_spectrum.leverage(features))
    penalty = regression.ridge.penalty
    shares = fit_shares(sample.index, alone, own_spectrum, scores + noise.mean, tags, penalty)
    tail_scorer = None
    if tail is not None:
        views = candidate_views(tail, sample, points, mapped.components)
        tail_sums = tail_sums or TailSums.of(views)
        tail_scorer = fit_tail_scorer(tail, tail_sums, views[np.flatnonzero(fair)], noise, rng)
    return Scoring(mapping, regression, shares, noise, tail_scorer), mapped, scores


def _first_pass(
    sphere: Sphere,
    kernel: KernelMap,
    whitening: Array,
    common: Array,
    tail: Tail | None,
    chunk: Chunk,
) -> tuple[Summands, dict[str, Any]]:
    points = sphere(chunk.X)
    features = kernel(points)
    sums = Sums.of(features, columns(chunk.candidates, common), whitening)
    views = tail and candidate_views(tail, chunk, points, tail.components(features))
    uses = np.asarray(chunk.candidates.sum(axis=0), float)
    return Summands([sums, views and TailSums.of(views), uses]), {}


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
