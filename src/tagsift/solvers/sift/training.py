"""Fit Sift's scorer: a sample for the settings, and a pass over the other rows for the sums."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift._parts import Parts
from tagsift.judge import Pairs
from tagsift.solvers.sift import sampling
from tagsift.solvers.sift.chunks import Chunk, Chunks
from tagsift.solvers.sift.copies import NearCopies, SignedRows, find_copies, is_empty
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.kernel_map import (
    KernelMap,
    Sphere,
    default_centres,
    fit_kernel_map,
    fit_sphere,
)
from tagsift.solvers.sift.mapping import Mapping, Scoring, TargetSums, candidate_views
from tagsift.solvers.sift.memory import Memory, largest_corrections
from tagsift.solvers.sift.noise import columns, common_tags, fit_noise
from tagsift.solvers.sift.regression import (
    Mapped,
    fit_regression,
)
from tagsift.solvers.sift.ridge import Spectrum, Sums, fit_ridge
from tagsift.solvers.sift.shares import fit_shares
from tagsift.solvers.sift.tail.regression import TailSums
from tagsift.solvers.sift.tail.scorer import (
    Tail,
    fit_tail,
    fit_tail_scorer,
)


@dataclass(frozen=True)
class ScoredRows:
    """The table of pairs, and what the tagger will need of the scorer's work."""

    rows: Chunks
    pairs: Parts[Pairs]
    scoring: Scoring
    sample: Chunk
    mapped: Mapped  # the sample's features
    # If the sample has every row or an exact copy of it: each row's place there.
    sample_row_of: Array | None

    @property
    def is_everything(self) -> bool:
        return self.sample_row_of is not None

    @property
    def dense_tags(self) -> Array:
        """All the tags but the tail's."""
        tail = self.scoring.mapping.tail
        return np.delete(np.arange(self.rows.n_tags), tail.tags if tail else [])


def score_rows(rows: Chunks, n_centers: int | None, sample_size: int, seed: int) -> ScoredRows:
    """Fit the scorer, and score each row as if it had been left out."""
    drawing, rng = np.random.default_rng(seed).spawn(2)
    sample = sampling.draw_sample(rows, sample_size, drawing)
    if len(sample) < rows.n_rows:
        scoring, mapped, _ = _fit_scorer(sample, rows, n_centers, rng, rows.n_jobs)
        pairs = rows.pairs(scoring, "Scoring the tags")
        return ScoredRows(rows, pairs, scoring, sample, mapped, None)

    copies = find_copies(sample)
    sample = sample if copies is None else sample[copies[0]]
    scoring, mapped, scores = _fit_scorer(sample, None, n_centers, rng, rows.n_jobs)
    table = scoring.pairs(sample, mapped, scores)
    if copies is not None:
        table = replace(table.take(copies[1]), index=np.arange(rows.n_rows), copy_of=copies[1])
    pairs = rows.parts.beside([table] if len(rows.lengths) == 1 else map(table.take, rows.indices))
    return ScoredRows(
        rows,
        pairs,
        scoring,
        sample,
        mapped,
        np.arange(rows.n_rows) if copies is None else copies[1],
    )


def _fit_scorer(
    sample: Chunk,
    rows: Chunks | None,
    n_centers: int | None,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[Scoring, Mapped, Array]:
    """The scorer, with the sample's features and scores. `rows` is None if the sample has all."""
    n_rows = len(sample) if rows is None else rows.n_rows
    sphere = fit_sphere(sample.X)
    points = sphere(sample.X)
    signed = SignedRows.of(sample, points)
    copies = NearCopies.among([signed, *_sign_other_rows(rows, sample.index, sphere)])
    groups = copies.groups_of(sample.index)
    n_centers = n_centers or default_centres(n_rows, points.shape[1], sample.candidates.shape[1])
    kernel = fit_kernel_map(points, n_centers, rng)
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
        totals = TargetSums(sums, tail_sums, uses) + rows.sum(first_pass, "Learning the tags")
        sums, tail_sums, uses = vars(totals).values()
        spectrum = Spectrum.of(sums, whitening)
    mapping = Mapping(sphere, kernel, spectrum, wide, tail, copies)
    mapped = mapping.of(points, features, groups)
    regression, scores = fit_regression(fit_ridge(sums, spectrum), mapped, tags, n_jobs)

    fair = _fair_rows(sample, groups)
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


def _fair_rows(sample: Chunk, groups: Groups) -> Array:
    """The rows from which the noise is read: none that is empty, and one of each group.

    Near-copies that mostly differ in their tags were tagged one by one, so then each counts.
    """
    is_blank = is_empty(sample.X)
    rows = np.flatnonzero(is_blank if is_blank.all() else ~is_blank)
    _, firsts, members = np.unique(groups.keys[rows], return_index=True, return_inverse=True)
    followers = np.delete(np.arange(len(rows)), firsts)
    own, leaders = (sample.candidates[rows[at]] for at in (followers, firsts[members[followers]]))
    n_different = np.count_nonzero((own != leaders).sum(axis=1))
    return rows if 2 * n_different > len(followers) else np.sort(rows[firsts])


def _sign_other_rows(rows: Chunks | None, sampled: Array, sphere: Sphere) -> list[SignedRows]:
    if rows is None:
        return []
    return rows.sum(partial(_sign_chunk, sampled, sphere), "Finding near-copies")


def _sign_chunk(sampled: Array, sphere: Sphere, chunk: Chunk) -> list[SignedRows]:
    chunk = chunk[np.flatnonzero(~np.isin(chunk.index, sampled))]
    return [SignedRows.of(chunk, sphere(chunk.X))]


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

    def __call__(self, chunk: Chunk) -> TargetSums:
        chunk = chunk[np.flatnonzero(~np.isin(chunk.index, self.sampled))]
        points, groups = self.sphere(chunk.X), self.copies.groups_of(chunk.index)
        features = self.kernel(points)
        sums = Sums.of(features, columns(chunk.candidates, self.common), groups, self.whitening)
        tail_sums = None
        if self.tail is not None:
            components = self.tail.components(features)
            views = candidate_views(self.tail, self.copies, chunk, points, components)
            tail_sums = TailSums.of(views)
        return TargetSums(sums, tail_sums, groups.weights.astype(float) @ chunk.candidates)
