"""Sift's fit: a sample for the settings, and two passes over all the rows for the sums."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift.solvers.sift.copies import without_copies
from tagsift.solvers.sift.judge import Judge, fit_judge
from tagsift.solvers.sift.kernel_map import KernelMap, Sphere, fit_kernel_map, fit_sphere
from tagsift.solvers.sift.link import fit_link
from tagsift.solvers.sift.regression import Predictor, Regression, Seen, fit_regression
from tagsift.solvers.sift.ridge import Spectrum, Sums, fit_ridge
from tagsift.solvers.sift.rows import Chunk, Rows, RowsInMemory

DROP_BELOW = 0.4
KEEP_FROM = 0.6
FEWEST_USES = 10
_FEWEST_CHECKS = 30  # with these, verdicts are given even where the features say little
_MOST_SAMPLE_CELLS = 8_000_000
_FEWEST_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Fit:
    """What a fit found. `per_row` holds the sparse (n_rows, n_labels) results by name."""

    predictor: Predictor
    per_row: dict[str, Matrix]
    uses: Array
    noise_rate: Array
    informed: bool
    always_tagged: bool


def train(
    rows: Rows,
    n_centers: int | None,
    sample_size: int,
    seed: int,
    n_jobs: int | None,
) -> Fit:
    n_rows, _, n_labels = rows.shape
    rng = np.random.default_rng(seed)
    sample, drawn = _draw_sample(rows, sample_size, rng)
    if len(sample) == n_rows and (copies := without_copies(sample)):
        distinct, places = copies
        fit = train(RowsInMemory(distinct, n_jobs), n_centers, sample_size, seed, n_jobs)
        return replace(fit, per_row={name: part[places] for name, part in fit.per_row.items()})
    sphere = fit_sphere(sample.X[drawn])
    points = sphere(sample.X)
    n_centers = n_centers or int(np.clip(6 * np.sqrt(n_rows), 500, 1000))
    kernel = fit_kernel_map(points[drawn], n_centers, rng)
    sample = replace(sample, mapped=kernel(points))
    if len(sample) == n_rows:
        rows = RowsInMemory(sample, n_jobs)

    # First pass: regress the candidates on the features, and learn the noise from the scores.
    whitening = kernel.whitening()
    sums, _ = rows.scan(partial(_candidate_sums, sphere, kernel, whitening), "Learning the tags")
    wide = min(points.shape) > n_centers and len(sample) >= 50
    view = _View(sphere, kernel, Spectrum.of(sums, whitening), wide)
    seen, tags = view(sample), sample.tags
    first = fit_regression(fit_ridge(sums, view.spectrum), seen, tags, n_jobs)
    scores = first.left_out(seen, tags)
    judge = fit_judge(sample, scores, seen.place, first.ridge.mean, n_rows, drawn)
    n_checks = 0 if sample.verified is None else (sample.verified != 0).sum()
    informed = judge.informed or bool(n_checks >= _FEWEST_CHECKS)
    sound = informed & (sums.targets >= FEWEST_USES)

    # Second pass: judge every candidate, and regress again on what is now believed.
    totals, per_row = rows.scan(partial(_verdicts, view, first, judge, sound), "Judging the tags")
    believed = _believed(sample, judge.confidence(sample, judge.prior(sample, scores), seen.place))
    second = fit_regression(fit_ridge(totals.believed, view.spectrum), seen, believed, n_jobs)
    share = second.ridge.mean.clip(0.5 / (n_rows + 1), 1 - 0.5 / (n_rows + 1))
    scores = second.left_out(seen, believed)
    link = fit_link(scores[drawn], believed[drawn], share, np.zeros(n_labels))

    noise_rate = (sums.targets - totals.true_uses) / np.maximum(sums.targets, 1)
    predictor = second.predictor(sphere, kernel, link)
    return Fit(predictor, per_row, sums.targets, noise_rate, informed, judge.shift is not None)


def _draw_sample(rows: Rows, size: int, rng: np.random.Generator) -> tuple[Chunk, Array | slice]:
    """A random sample and the checked rows, and which of them were drawn at random."""
    n_rows, _, n_labels = rows.shape
    size = min(size, max(_MOST_SAMPLE_CELLS // n_labels, _FEWEST_SAMPLE_ROWS), n_rows)
    chosen = rng.choice(n_rows, size, replace=False)
    sample = rows.gather(partial(_chosen_or_checked, chosen))
    drawn = np.isin(sample.index, chosen)
    return sample, slice(None) if drawn.all() else np.flatnonzero(drawn)


def _chosen_or_checked(chosen: Array, chunk: Chunk) -> Array:
    wanted = np.isin(chunk.index, chosen)
    if chunk.verified is None:
        return wanted
    return wanted | ((chunk.verified != 0).sum(axis=1) > 0)


def _mapped(sphere: Sphere, kernel: KernelMap, chunk: Chunk) -> Array:
    return kernel(sphere(chunk.X)) if chunk.mapped is None else chunk.mapped


def _candidate_sums(
    sphere: Sphere, kernel: KernelMap, whitening: Array, chunk: Chunk
) -> tuple[Sums, dict[str, Matrix]]:
    return Sums.of(_mapped(sphere, kernel, chunk), chunk.tags, whitening), {}


@dataclass(frozen=True)
class _View:
    """Turns a chunk into what the regression needs of it."""

    sphere: Sphere
    kernel: KernelMap
    spectrum: Spectrum
    wide: bool

    def __call__(self, chunk: Chunk) -> Seen:
        features = _mapped(self.sphere, self.kernel, chunk)
        points = self.sphere(chunk.X) if self.wide else None
        return Seen(points, features, *self.spectrum.locate(features))


@dataclass(frozen=True)
class _Totals:
    believed: Sums
    true_uses: Array

    def __add__(self, other: "_Totals") -> "_Totals":
        return _Totals(self.believed + other.believed, self.true_uses + other.true_uses)


def _verdicts(
    view: _View, regression: Regression, judge: Judge, sound: Array, chunk: Chunk
) -> tuple[_Totals, dict[str, Matrix]]:
    seen, tags = view(chunk), chunk.tags
    prior = judge.prior(chunk, regression.left_out(seen, tags))
    confidence = judge.confidence(chunk, prior, seen.place)

    is_candidate = tags > 0
    unchecked = np.True_ if chunk.verified is None else dense(chunk.verified) == 0
    dropped = (confidence < DROP_BELOW) & (sound | ~unchecked)
    kept = is_candidate & ~dropped
    per_row = {
        "confidence": confidence,
        "credible": kept,
        "unsure": kept & unchecked & ((confidence < KEEP_FROM) | ~sound),
        "suggestions": judge.omitted(prior) * (~is_candidate & unchecked & sound),
    }
    sums = Sums.of(seen.features, _believed(chunk, confidence))
    totals = _Totals(sums, confidence.sum(axis=0, dtype=float))
    return totals, {name: sparse.csr_array(matrix) for name, matrix in per_row.items()}


def _believed(chunk: Chunk, confidence: Array) -> Array:
    """The confidences, and the missing tags that a person confirmed."""
    if chunk.verified is None:
        return confidence
    return np.maximum(confidence, dense(chunk.verified) > 0)
