"""Each labeller's hit rate and false-alarm rate, as in Dawid and Skene (1979), with a prior.

A labeller gives a true tag at one rate, and a tempting false one at another. Only tags that
somebody gave are seen, so each likelihood is divided by the chance that anybody does.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift._sums import AddsUp
from tagsift.judge.pairs import Pairs

_TYPICAL = np.array([1.0, -1.5])  # the log odds of the two rates
_CROWD_DEVIATION, _LABELLER_DEVIATION = 1.0, 0.8


@storable("judge_crowd")
@dataclass(frozen=True)
class Crowd:
    """The last axis of each array holds a value for true tags and one for false tags."""

    rates: Array  # (n_labellers + 1, 2), as log odds
    seen: Array  # the chance that anybody on an average row gives such a tag

    def evidence(self, pairs: Pairs) -> Array:
        """What the votes add to the log odds of each given tag."""
        return _log_chances(pairs, self.rates, self.seen) @ [1, -1] * pairs.given

    def missed(self, pairs: Pairs, n_true: float) -> Array:
        """For each row, how many true tags nobody gave, if `n_true` were given in all."""
        return n_true / pairs.shape[0] / self.seen[0] * _unseen(pairs.panels, self.rates)[:, 0]


def fit_crowd(pairs: Pairs, log_odds: Array, leeway: float) -> tuple[Crowd, float]:
    """The most probable rates, and the shift of `log_odds` that goes with them, from given `pairs`.

    `leeway` is the prior deviation of that shift.
    """
    votes, panels = pairs.votes, pairs.panels
    assert votes is not None
    assert panels is not None
    # A rate moves its likelihood by the root of its labeller's work, so steps are scaled to that.
    work = np.r_[len(pairs), len(pairs), len(pairs), votes.sum(axis=0).repeat(2)]
    deviations = np.r_[leeway, [_CROWD_DEVIATION] * 2, [_LABELLER_DEVIATION] * (len(work) - 3)]
    scale = 1 / np.sqrt(deviations**-2 + work / 10)

    def crowd(parameters: Array) -> Crowd:
        rates = _TYPICAL + parameters[1:3] + parameters[3:].reshape(-1, 2)
        return Crowd(rates, 1 - _unseen(panels, rates).mean(axis=0))

    def loss(scaled: Array) -> tuple[float, Array]:
        parameters = scaled * scale
        model, prior = crowd(parameters), log_odds + parameters[0]
        true, false = _log_chances(pairs, model.rates, model.seen).T
        posterior = expit(prior + true - false)
        fit = (np.logaddexp(prior + true, false) + log_expit(-prior)).sum()
        weights = np.column_stack([posterior, 1 - posterior])
        by_row = np.column_stack([pairs.row_sums(weight) for weight in weights.T])
        by_row += _unseen(panels, model.rates) * by_row.mean(axis=0) / model.seen
        by_rate = votes.T @ weights - expit(model.rates) * (panels.T @ by_row)
        gradient = np.r_[(posterior - expit(prior)).sum(), by_rate.sum(axis=0), by_rate.ravel()]
        standard = parameters / deviations
        return standard @ standard / 2 - fit, (standard / deviations - gradient) * scale

    options = {"ftol": 1e-7, "maxiter": 100}
    best = minimize(loss, np.zeros(len(work)), jac=True, method="L-BFGS-B", options=options)
    return crowd(best.x * scale), float(best.x[0] * scale[0])


def _log_chances(pairs: Pairs, rates: Array, seen: Array) -> Array:
    """Of each pair's votes, if it is true and if it is false."""
    assert pairs.votes is not None
    assert pairs.panels is not None
    silence = pairs.panels @ log_expit(-rates)
    return pairs.votes @ rates + silence[pairs.rows] - np.log(seen)


def _unseen(panels: sparse.csr_array, rates: Array) -> Array:
    return np.exp(panels @ log_expit(-rates))


@storable("labeller_counts")
@dataclass(frozen=True)
class LabellerCounts(AddsUp):
    """Sums for each labeller, which add up over parts of the rows."""

    rows: Array
    tags: Array
    true: Array  # the expected number of those tags that are true
    # The rest counts only the rows that somebody else saw too, since only they show a miss.
    true_when_shared: Array
    to_find: Array
    wrong: sparse.csr_array  # CSR (n_labellers, n_tags): the expected number of wrong uses

    @classmethod
    def of(cls, pairs: Pairs, crowd: Crowd | None) -> Self | None:
        """None unless the labellers have names."""
        if crowd is None or pairs.panels is None or pairs.panels.shape[1] == 1:
            return None
        pairs = pairs.where(pairs.given)
        confidence = pairs.probability.astype(float)
        assert pairs.votes is not None
        assert pairs.panels is not None
        gave, saw = pairs.votes[:, :-1].T, pairs.panels[:, :-1].T
        is_shared = pairs.panels.sum(axis=1) > 1
        to_find = pairs.row_sums(confidence) + crowd.missed(pairs, confidence.sum())
        cells = (1 - confidence, (np.arange(len(pairs)), pairs.tags))
        return cls(
            saw.sum(axis=1),
            gave.sum(axis=1),
            gave @ confidence,
            gave @ (confidence * is_shared[pairs.rows]),
            saw @ (to_find * is_shared),
            sparse.csr_array(gave @ sparse.csr_array(cells, (len(pairs), pairs.shape[1]))),
        )
