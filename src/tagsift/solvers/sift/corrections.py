"""What a few checked tags teach about the unchecked ones.

A small logistic model corrects the log odds of candidates. It models the answer given what was
known of the tag, so it does not matter that people check the suspect tags first.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, log_expit

from tagsift._arrays import Array, Matrix

_MOST_TERMS = 1500
_PRIOR_SCALES = (0.15, 0.4, 1.0)
D = dict(one=1.0, slope=0.3, rel=0.5, share=0.5, count=0.5, tag=1.5, tagslope=0.3, pair=0.7, clip=4)


@dataclass(frozen=True)
class Correction:
    """Weights of the terms that the checked tags had."""

    terms: Array
    weights: Array

    def __call__(self, cells: "Cells") -> Array:
        return cells.design(self.terms) @ self.weights


@dataclass(frozen=True)
class Cells:
    """Some candidates of a chunk, by `rows` and `labels`, with the chunk's arrays."""

    rows: Array
    labels: Array
    log_odds: Array  # of each of these candidates, before any check
    prior: Array  # (n_rows, n_labels): log odds from the features and the other tags
    tags: Array
    mean: Array  # (n_labels,) how often each tag is a candidate

    @property
    def tempered(self) -> Array:
        """Log odds that a few checks can overturn, however sure the model was."""
        return D["clip"] * np.tanh(self.log_odds / D["clip"])

    def design(self, terms: Array | None = None) -> Matrix:
        """One row a candidate. Each term is scaled by the prior deviation of its weight."""
        n_cells, n_labels = len(self.rows), self.tags.shape[1]
        true = expit(self.prior) * self.tags
        strength = np.log(true[self.rows, self.labels] / true.sum(axis=1)[self.rows] + 1e-3)
        score = self.prior[self.rows, self.labels].clip(-5, 5)
        count = self.tags.sum(axis=1)[self.rows]
        common = np.column_stack(
            [
                np.full(n_cells, D["one"]),
                D["slope"] * self.tempered,
                D["rel"] * score,
                D["share"] * (strength + np.log(count)),
                D["count"] * np.log(count / self.mean.sum()),
            ]
        )
        cell = np.arange(n_cells)
        beside = sparse.csr_array(self.tags)[self.rows].tocoo()
        other = beside.col != self.labels[beside.row]
        pair_cell, pair_tag = beside.row[other], beside.col[other]
        first = common.shape[1]
        own = first + self.labels.astype(np.int64) * (n_labels + 2)
        parts = [
            (cell.repeat(first), np.tile(np.arange(first), n_cells), common.ravel()),
            (cell, own, np.full(n_cells, D["tag"])),
            (cell, own + 1, D["tagslope"] * score),
            (pair_cell, own[pair_cell] + 2 + pair_tag, D["pair"] * np.sqrt(2 / count[pair_cell])),
        ]
        row, column, value = map(np.concatenate, zip(*parts, strict=True))
        shape = (n_cells, first + n_labels * (n_labels + 2))
        design = sparse.csr_array((value, (row, column)), shape=shape)
        return design if terms is None else design[:, terms]


def fit_correction(cells: Cells, is_true: Array) -> Correction:
    """Try priors from narrow to wide, so that checks which agree with the model change little."""
    design = cells.design()
    seen, uses = np.unique(design.indices, return_counts=True)
    terms = np.sort(seen[np.argsort(-uses, kind="stable")[:_MOST_TERMS]])
    design = design[:, terms]
    fits = [_logistic(design, cells.tempered, is_true, scale) for scale in _PRIOR_SCALES]
    weights, _ = max(fits, key=lambda fit: fit[1])
    return Correction(terms, weights)


def _logistic(design: Matrix, offset: Array, is_true: Array, scale: float) -> tuple[Array, float]:
    """The most probable weights by damped Newton steps, and Laplace's log evidence."""
    sign = np.where(is_true, 1, -1)

    def log_posterior(weights: Array) -> float:
        fit = log_expit(sign * (offset + design @ weights)).sum()
        return float(fit - weights @ weights / (2 * scale**2))

    weights = np.zeros(design.shape[1])
    for _ in range(30):
        chance = expit(offset + design @ weights)
        curvature = (design.T @ sparse.diags_array(chance * (1 - chance)) @ design).toarray()
        root = linalg.cho_factor(curvature * scale**2 + np.eye(len(weights)))
        step = linalg.cho_solve(root, scale**2 * (design.T @ (is_true - chance)) - weights)
        while log_posterior(weights + step) < log_posterior(weights):
            step /= 2
        weights = weights + step
        if np.abs(step).max() < 1e-3:
            break
    return weights, log_posterior(weights) - float(np.log(np.diag(root[0])).sum())
