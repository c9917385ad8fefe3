"""From regression scores to the log odds that a tag is true.

A tag is a candidate when it is true or, at its noise rate, by mistake:
P(candidate) = rate + (1 - rate) p. The link p is logistic in a few terms, fitted to the
candidates under that model. Each tag has its own coefficients, shrunk towards common ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.solvers.sift.chunks import in_cache

# For the intercept, the relative score, the plain score and the context.
_START = np.array([0.0, 0.7, 0.3, 0.5])
_COMMON_DEVIATION = np.array([4.0, 1.0, 2.0, 0.4])
_OWN_DEVIATION = np.array([1.0, 0.2, 0.2, 0.2])
_MOST_STEPS = 8
_CELLS_AT_ONCE = 100_000


@storable("sift_link")
@dataclass(frozen=True)
class Link:
    """Per tag: the share of rows where it is true, its noise rate, and its coefficients."""

    share: Array
    rate: Array
    coefficients: Array  # (n_labels, 3), or (n_labels, 4) with context

    def __call__(self, scores: Array, context: Array | None = None) -> Array:
        level, *slopes = np.ascontiguousarray(self.coefficients.T)
        level = level + logit(self.share)
        log_odds = np.empty(scores.shape, np.result_type(scores, level))
        for rows, terms in _terms(scores, context, self.share, self.rate):
            log_odds[rows] = sum(map(np.multiply, slopes, terms), level)
        return log_odds


def fit_link(
    scores: Array, targets: Array, share: Array, rate: Array, context: Array | None = None
) -> Link:
    """Fit by Fisher scoring. `targets` are candidates, or, where `rate` is 0, probabilities."""
    share, rate = share.astype(np.float32), rate.astype(np.float32)
    n_terms = 3 if context is None else 4
    terms = np.ones((len(share), n_terms, len(scores)), np.float32)
    for rows, parts in _terms(scores, context, share, rate):
        for position, term in enumerate(parts, start=1):
            terms[:, position, rows] = term.T
    targets = np.ascontiguousarray(targets.T)
    coefficients = np.tile(_START[:n_terms], (len(share), 1))
    for _ in range(_MOST_STEPS):
        gradient, information = _derivatives(terms, targets, coefficients, logit(share), rate)
        step = _shrunk_optimum(coefficients, gradient, information) - coefficients
        coefficients += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        if np.abs(step).max() < 0.03:
            break
    return Link(share, rate, coefficients.astype(np.float32))


def sigmoid(log_odds: Array) -> Array:
    """Several times faster than scipy's expit on float32, and never exactly 0."""
    return 1 / (1 + np.exp(-log_odds.clip(-30, 30)))


def _arcsinh(values: Array) -> Array:
    """NumPy's own is not vectorised on most processors, and would take a tenth of a fit."""
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)


def _terms(
    scores: Array, context: Array | None, share: Array, rate: Array
) -> Iterator[tuple[slice, list[Array]]]:
    """The terms of a few rows at a time."""
    # For a rare tag, log odds grow as the log of the score; for a common one, as the score.
    unit = (1 - rate) * share * (1 - share)
    for rows in in_cache(scores):
        relative = _arcsinh(scores[rows] / unit)
        terms = [relative, scores[rows] * (4 / (1 - rate))]
        if context is not None:
            terms.append(_arcsinh((scores[rows] + context[rows]) / unit) - relative)
        yield rows, terms


def _derivatives(
    terms: Array, targets: Array, coefficients: Array, offset: Array, rate: Array
) -> tuple[Array, Array]:
    """Each tag's gradient and Fisher information, a few tags at a time so as to stay in cache."""
    n_labels, n_terms, n_rows = terms.shape
    gradient, information = np.empty((n_labels, n_terms)), np.empty((n_labels, n_terms, n_terms))
    coefficients = coefficients.astype(np.float32)
    at_once = _CELLS_AT_ONCE // n_rows + 1
    for start in range(0, n_labels, at_once):
        tags = slice(start, start + at_once)
        design = terms[tags]
        true = sigmoid((coefficients[tags, None] @ design)[:, 0] + offset[tags, None])
        candidate = rate[tags, None] + (1 - rate[tags, None]) * true
        ratio = true / candidate
        gradient[tags] = (design @ (ratio * (targets[tags] - candidate))[:, :, None])[:, :, 0]
        weighted = design * (ratio * true * (1 - candidate))[:, None]
        information[tags] = weighted @ design.transpose(0, 2, 1)
    return gradient, information


def _shrunk_optimum(coefficients: Array, gradient: Array, information: Array) -> Array:
    """The joint optimum of the tags' quadratic models and their common mean (Schur complement)."""
    n_labels, n_terms = coefficients.shape
    own = np.diag(_OWN_DEVIATION[:n_terms] ** -2)
    common = np.diag(_COMMON_DEVIATION[:n_terms] ** -2)
    covariance = np.linalg.inv(information + own)
    pull = gradient + np.einsum("qij,qj->qi", information, coefficients)
    alone = np.einsum("qij,qj->qi", covariance, pull)
    centre = np.linalg.solve(
        n_labels * own - own @ covariance.sum(axis=0) @ own + common,
        own @ alone.sum(axis=0) + common @ _START[:n_terms],
    )
    return alone + covariance @ (own @ centre)
