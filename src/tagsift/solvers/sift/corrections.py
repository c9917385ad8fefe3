"""What a few checked tags teach about the unchecked ones.

A small logistic model corrects the log odds of candidates. It models the answer given what was
known of the tag, so it does not matter that people check the suspect tags first.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from tagsift._arrays import Array, Matrix

_MOST_TERMS = 1500
_SLIP = 0.02  # the chance that a check is itself wrong, so that one slip overturns nothing

# From "the model is right" to "even its confident verdicts are wrong": a ceiling on the size of
# the uncorrected log odds, the scale of the weights, and the evidence that this view must bring.
_PRIORS = [(30, 0.15, 0), (30, 0.4, 1.5), (30, 1, 3.5), (4, 0.4, 4), (2, 0.6, 4), (2, 1, 4)]
# A handful of checks are often just the exceptions that somebody noticed among many right verdicts.
_FEWEST_TO_OVERTURN = 10


@dataclass(frozen=True)
class Cells:
    """Some candidates of a chunk, by `rows` and `labels`, with the chunk's arrays."""

    rows: Array
    labels: Array
    log_odds: Array  # of each of these candidates, before any check
    prior: Array  # (n_rows, n_labels): log odds from the features and the other tags
    tags: Array
    place: Array  # (n_rows, a few): the row's leading kernel components
    typical_count: float  # of candidates in a row

    def design(self) -> Matrix:
        """One row a candidate. Each term is scaled by the prior deviation of its weight."""
        n_cells, n_labels = len(self.rows), self.tags.shape[1]
        true = expit(self.prior) * self.tags
        count = self.tags.sum(axis=1)[self.rows]
        share = true[self.rows, self.labels] / (true.sum(axis=1)[self.rows] + 1e-30)
        score = self.prior[self.rows, self.labels].clip(-5, 5)
        common = np.column_stack(
            [
                np.ones(n_cells),
                0.3 * _tempered(self.log_odds, 4),
                0.5 * score,
                # The most suspect tags get a term of their own, or they would speak for all.
                2.0 * np.clip(self.log_odds + 1, -3, 0),
                0.5 * np.log((share + 1e-3) * count),
                0.5 * np.log(count / self.typical_count),
            ]
        )
        own = np.column_stack([np.full(n_cells, 1.5), 0.3 * score, 0.25 * self.place[self.rows]])
        beside = sparse.csr_array(self.tags)[self.rows].tocoo()
        beside.data *= 0.7 * np.sqrt(2 / count[beside.row])
        beside.data[beside.col == self.labels[beside.row]] = 0

        # Each tag has its own copy of the terms that are not common.
        by_tag = sparse.hstack([sparse.coo_array(own), beside], format="coo")
        columns = self.labels[by_tag.row].astype(np.int64) * by_tag.shape[1] + by_tag.col
        shape = (n_cells, n_labels * by_tag.shape[1])
        spread = sparse.csr_array((by_tag.data, (by_tag.row, columns)), shape=shape)
        return sparse.hstack([sparse.csr_array(common), spread], format="csr")


@dataclass(frozen=True)
class Correction:
    """Weights of the terms that the checked tags had."""

    terms: Array
    weights: Array
    ceiling: float  # on the size of the uncorrected log odds

    def __call__(self, cells: Cells) -> Array:
        """The corrected log odds."""
        change = cells.design()[:, self.terms] @ self.weights
        return _tempered(cells.log_odds, self.ceiling) + change


def fit_correction(cells: Cells, is_true: Array) -> Correction:
    """Choose among priors by their evidence, so that the checks change no more than they must."""
    design = cells.design()
    seen, uses = np.unique(design.indices, return_counts=True)
    terms = np.sort(seen[np.argsort(-uses, kind="stable")[:_MOST_TERMS]])
    design = design[:, terms]
    options = []
    for ceiling, scale, cost in _PRIORS if len(is_true) >= _FEWEST_TO_OVERTURN else _PRIORS[:1]:
        weights, evidence = _logistic(design, _tempered(cells.log_odds, ceiling), is_true, scale)
        options.append((evidence - cost, Correction(terms, weights, ceiling)))
    return max(options, key=lambda option: option[0])[1]


def _tempered(log_odds: Array, ceiling: float) -> Array:
    return ceiling * np.tanh(log_odds / ceiling)


def _logistic(design: Matrix, offset: Array, is_true: Array, scale: float) -> tuple[Array, float]:
    """The most probable weights by damped Newton steps, and Laplace's log evidence."""
    sign = np.where(is_true, 1, -1)

    def agreement(weights: Array) -> Array:
        return expit(sign * (offset + design @ weights))

    def log_posterior(weights: Array) -> float:
        fit = np.log(_SLIP + (1 - 2 * _SLIP) * agreement(weights)).sum()
        return float(fit - weights @ weights / (2 * scale**2))

    weights = np.zeros(design.shape[1])
    for _ in range(30):
        agrees = agreement(weights)
        meant = 1 - _SLIP / (_SLIP + (1 - 2 * _SLIP) * agrees)
        curvature = design.T @ sparse.diags_array(meant * agrees * (1 - agrees)) @ design
        root = linalg.cho_factor(curvature.toarray() * scale**2 + np.eye(len(weights)))
        gradient = design.T @ (meant * sign * (1 - agrees))
        step = linalg.cho_solve(root, scale**2 * gradient - weights)
        while log_posterior(weights + step) < log_posterior(weights):
            step /= 2
        weights = weights + step
        if np.abs(step).max() < 1e-2:
            break
    return weights, log_posterior(weights) - float(np.log(np.diag(root[0])).sum())
