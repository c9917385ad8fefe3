"""Two views of the noise, each a Bayesian logistic regression of "this candidate is true".

    log odds = base + terms . weights + local terms . the weights of the line's tag

In one view noise falls at random, and the base is the scorer's own log odds and the votes. In the
other it follows the features. The scores then only rank the candidates, the level is unknown, and
labellers tend to make the same mistakes.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.solvers.judge.scored import POSITIONS

_SLIP = 0.01  # the chance that a check is itself wrong


@dataclass(frozen=True)
class Design:
    """Lines as the regression sees them."""

    tags: Array
    terms: Array  # 1, the centred signals, and whether the tag is too rare to have any
    local: Array  # 1, and the row's position
    bases: Array  # (n_lines, n_views)

    def __getitem__(self, lines: Array) -> "Design":
        return Design(self.tags[lines], self.terms[lines], self.local[lines], self.bases[lines])


@storable("judge_view")
@dataclass(frozen=True)
class View:
    """The weights, and the normal prior about them, of one view."""

    log_belief: float  # in this view, up to a constant
    trust: float  # in the scorer's log odds
    echo: float  # n labellers of a row count as n ** (1 - echo) opinions
    weights: Array
    deviations: Array
    local_deviations: Array
    checked_tags: Array = field(default_factory=lambda: np.empty(0, int))
    local_weights: Array = field(default_factory=lambda: np.empty((0, 1 + POSITIONS)))

    def log_odds(self, design: Design, base: Array) -> Array:
        log_odds = base + design.terms @ self.weights.astype(design.terms.dtype)
        lines = np.flatnonzero(np.isin(design.tags, self.checked_tags))
        own = self.local_weights[np.searchsorted(self.checked_tags, design.tags[lines])]
        log_odds[lines] += np.einsum("ij,ij->i", design.local[lines], own)
        return log_odds

    def shifted(self, shift: float, log_evidence: float) -> "View":
        weights = np.r_[self.weights[0] + shift, self.weights[1:]]
        return replace(self, weights=weights, log_belief=self.log_belief + log_evidence)

    def checked(
        self, design: Design, base: Array, is_true: Array, say: float
    ) -> tuple["View", float]:
        """The most probable weights given checks, and Laplace's log evidence for the view.

        The answers are modelled given the signals, so lines may be chosen by any of those.
        Each counts as `say` of a check.
        """
        tags, groups = np.unique(design.tags, return_inverse=True)
        terms, local = design.terms * self.deviations, design.local * self.local_deviations
        offset = base + design.terms @ self.weights
        common, own, evidence = _logistic(terms, local, groups, offset, is_true, say)
        fitted = replace(
            self,
            weights=self.weights + common * self.deviations,
            checked_tags=tags,
            local_weights=own * self.local_deviations,
        )
        return fitted, evidence


def _logistic(
    terms: Array, local: Array, groups: Array, offset: Array, is_true: Array, say: float
) -> tuple[Array, Array, float]:
    """Damped Newton steps on common weights and each group's own, all standard normal a priori."""
    sign, n_local = np.where(is_true, 1, -1), local.shape[1]
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    products = (local[:, :, None] * np.hstack([local, terms])[:, None]).reshape(len(local), -1)

    def posterior(common: Array, own: Array) -> tuple[float, Array]:
        agrees = expit(sign * (offset + terms @ common + (local * own[groups]).sum(axis=1)))
        fit = say * np.log(_SLIP + (1 - 2 * _SLIP) * agrees).sum()
        return float(fit - (common @ common + (own * own).sum()) / 2), agrees

    common, own = np.zeros(terms.shape[1]), np.zeros((members.shape[0], n_local))
    value, agrees = posterior(common, own)
    for _ in range(50):
        meant = say * (1 - _SLIP / (_SLIP + (1 - 2 * _SLIP) * agrees))
        pull, curvature = meant * sign * (1 - agrees), meant * agrees * (1 - agrees)
        # Groups meet only through the common weights, so each is eliminated (Schur complement).
        weighted = sparse.csr_array((curvature[members.indices], members.indices, members.indptr))
        blocks = (weighted @ products).reshape(len(own), n_local, -1)
        blocks[:, :, :n_local] += np.eye(n_local)
        within, across = blocks[:, :, :n_local], blocks[:, :, n_local:]
        own_gradient = members @ (local * pull[:, None]) - own
        solved = np.linalg.solve(within, np.dstack([own_gradient, across]))
        reduced = np.einsum("gli,glj->ij", across, solved)
        hessian = (terms.T * curvature) @ terms + np.eye(len(common)) - reduced[:, 1:]
        step = np.linalg.solve(hessian, terms.T @ pull - common - reduced[:, 0])
        own_step = solved[:, :, 0] - solved[:, :, 1:] @ step
        while (found := posterior(common + step, own + own_step))[0] < value:
            step, own_step = step / 2, own_step / 2
        common, own, gain, (value, agrees) = common + step, own + own_step, found[0] - value, found
        if gain < 1e-4:
            break
    volume = np.linalg.slogdet(within)[1].sum() + np.linalg.slogdet(hessian)[1]
    return common, own, value - float(volume) / 2
