"""The tail's counterparts of the common tags' noise model and predictor."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.judge.pairs import FEWEST_USES, nonzero_pairs
from tagsift.solvers.sift.floor import LOW_FLOOR
from tagsift.solvers.sift.folds import Groups
from tagsift.solvers.sift.noise import TRUST_IN_CONTEXT, Noise, TailScores
from tagsift.solvers.sift.tail.link import SHORTLIST, TailLink, draw_cells, fit_tail_link, floor_of
from tagsift.solvers.sift.tail.regression import (
    TailRegression,
    TailSums,
    TrainingViews,
    Views,
    fit_tail_regression,
)

_MOST_WEIGHTS = 4_000_000  # of the kernel ridge: more tags get fewer components
_MOST_PRODUCTS = 50_000_000  # of a key and a tag; beyond this, the indexes skip rows
_NOISE_SHARES = (0.001, 0.95)


@storable("sift_tail")
@dataclass(frozen=True)
class Tail:
    """Which tags are the tail's, and how its regression sees a row."""

    tags: Array
    feature_mean: Array
    basis: Array
    has_words: bool
    stride: int

    def components(self, features: Array) -> Array:
        return ((features - self.feature_mean) @ self.basis).astype(np.float32, copy=False)

    def views(self, points: Matrix, features: Array) -> Views:
        return Views(self.components(features), points if self.has_words else None)

    def remembered(self, views: Views, keys: Array, group_tags: sparse.csr_array) -> Views:
        """Mark the rows that were trained on: those with a key of their `Groups`, not -1."""
        return replace(
            views,
            group_targets=group_tags[:, self.tags],
            indexed=keys % self.stride == 0,
            trained=keys >= 0,
        )

    def training_views(
        self,
        points: Matrix | None,
        components: Array,
        groups: Groups,
        targets: Matrix,
        group_targets: Matrix,
    ) -> TrainingViews:
        """Both kinds of targets have a column for every tag."""
        views = Views(components, points if self.has_words else None)
        views = self.remembered(views, groups.keys, sparse.csr_array(group_targets, dtype="f4"))
        own = sparse.csr_array(targets, dtype=np.float32)[:, self.tags]
        return TrainingViews(**vars(views), targets=own, weights=groups.weights)


def fit_tail(
    common: Array,
    words: sparse.csr_array | None,
    candidates: Matrix,
    mean: Array,
    basis: Array,
    n_rows: int,
) -> Tail:
    """From the `words`, if any, and the `candidates` of a sample of the `n_rows` rows."""
    tags = np.delete(np.arange(candidates.shape[1]), common)
    n_keys = candidates.sum(axis=1) + (0 if words is None else np.diff(words.indptr))
    n_products = n_rows * np.mean(n_keys * candidates[:, tags].sum(axis=1))
    leading = basis[:, -(_MOST_WEIGHTS // len(tags)) :].copy()
    return Tail(tags, mean, leading, words is not None, int(n_products // _MOST_PRODUCTS) + 1)


@storable("sift_tail_scorer")
@dataclass(frozen=True)
class TailScorer:
    """The tail's regression on the candidates, and what was learnt about their noise."""

    tail: Tail
    regression: TailRegression
    rate: Array
    plain: TailLink
    with_context: TailLink

    def __call__(self, views: Views) -> TailScores:
        candidates = sparse.csr_array(views.other_tags)[:, self.tail.tags]
        rows, tags = nonzero_pairs(candidates)
        plain, prior = self._log_odds(views, rows, tags)
        rate = self.rate[tags]
        listed_rows, listed = self.regression.shortlisted(views, SHORTLIST)
        return TailScores(
            prior - np.log(rate),
            rate + (1 - rate) * expit(plain),
            (listed_rows, self.tail.tags[listed]),
            self._log_odds(views, listed_rows, listed)[1],
        )

    def _log_odds(self, views: Views, rows: Array, tags: Array) -> tuple[Array, Array]:
        """That each cell is true: by the features alone, and with the row's other tags."""
        scores = self.regression.at(views, rows, tags)
        plain = self.plain(scores[:-1], tags)
        return plain, plain + TRUST_IN_CONTEXT * (self.with_context(scores, tags) - plain)


def fit_tail_scorer(
    tail: Tail, sums: TailSums, sample: TrainingViews, noise: Noise, rng: np.random.Generator
) -> TailScorer:
    """The `noise` of the common tags bounds the tail's, whose scores are often too weak to."""
    noise_share = noise.rate.sum() / max(noise.mean.sum(), 1e-9)
    regression = fit_tail_regression(sums, tail.tags, noise_share > LOW_FLOOR[0])
    mean, n_rows = regression.mean, sums.n_rows
    cells = draw_cells(regression, sample, rng)
    n_views = len(cells.scores)
    without_noise = fit_tail_link(cells, n_views, mean, np.zeros_like(mean), n_rows)
    even, by_use = floor_of(cells, without_noise, mean, sums.targets >= FEWEST_USES, noise_share)
    even = min(even, float(np.median(noise.rate)))
    unit = without_noise.unit
    rate = (unit * (even / unit + by_use).clip(*_NOISE_SHARES)).astype(np.float32)
    links = (fit_tail_link(cells, count, mean, rate, n_rows) for count in (n_views - 1, n_views))
    return TailScorer(tail, regression, rate, *links)


@storable("sift_tail_predictor")
@dataclass(frozen=True)
class TailPredictor:
    """Gives new rows the log odds of the tail's tags."""

    tail: Tail
    regression: TailRegression
    link: TailLink

    def __call__(self, points: Matrix, features: Array) -> Array:
        return self.link(self.regression.everywhere(self.tail.views(points, features)))

    def shortlist(self, points: Matrix, features: Array, k: int) -> tuple[Array, Array]:
        """Tags that should hold each row's `k` likeliest, and their log odds; -inf fills a row."""
        views = self.tail.views(points, features)
        best = self.regression.shortlist(views, 2 * k + SHORTLIST)
        rows, tags = np.nonzero(best >= 0)[0], best[best >= 0]
        log_odds = np.full(best.shape, -np.inf)
        log_odds[best >= 0] = self.link(self.regression.at(views, rows, tags), tags)
        return self.tail.tags[best], log_odds


def fit_tail_predictor(
    tail: Tail, sums: TailSums, sample: TrainingViews, rng: np.random.Generator
) -> TailPredictor:
    regression = fit_tail_regression(sums, tail.tags)
    cells, mean = draw_cells(regression, sample, rng), regression.mean
    link = fit_tail_link(cells, len(cells.scores), mean, np.zeros_like(mean), sums.n_rows)
    return TailPredictor(tail, regression, link)
