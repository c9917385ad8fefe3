"""Each labeller's hit rate and false-alarm rate, as in Dawid and Skene (1979), with a prior.

A labeller gives a true tag at one rate, and a tempting false one at another. Only tags that
somebody gave are seen, so each likelihood is divided by the chance that anybody does.

Where labellers pick one tag each, a row's true tags share the hit rate: with three of them, each
gets a third. How often a true tag is one of one, two or more is learnt with the rates, knowing
that the shares add up to about one a row. Otherwise any split vote could pass for false alarms.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import brentq, minimize
from scipy.special import bdtrc, expit, log_expit, logit, logsumexp, softmax

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift._sums import AddsUp
from tagsift.judge.pairs import Pairs

_TYPICAL = np.array([1.0, -1.5])  # the log odds of the two rates
_CROWD_DEVIATION, _LABELLER_DEVIATION = 1.0, 0.8
# Labellers pick one tag each if under this share of their votes are second votes on a row.
_SECOND_VOTES = 0.05
# The prior of the log shares of the true tags that are one of one, two, three and four.
_TYPICAL_MIXTURE, _MIXTURE_DEVIATION = -np.arange(4.0), 1.0
_SHARES_DEVIATION = 0.2  # of the log of the sum of a row's shares
# A few split votes may mean several true tags, or careless labellers. Dropping true tags is the
# worse mistake, so the crowd is taken to pick a true one at least this often.
_LEAST_HIT_RATE = 0.8
_RULED_OUT = 0.02  # the chance of a majority, under which it rules out an even split


@storable("judge_crowd")
@dataclass(frozen=True)
class Crowd:
    """A tag is of one of several kinds: true and one of 1, 2, ... true tags, or lastly false."""

    rates: Array  # (n_labellers + 1, 2): the log odds of a hit and of a false alarm
    seen: Array  # for each kind, the chance that anybody on an average row gives such a tag
    mixture: Array  # each kind's share of the true tags; [1] unless labellers pick one tag each

    @property
    def rates_by_kind(self) -> Array:
        return _by_kind(self.rates, len(self.mixture))

    def log_chances(self, pairs: Pairs) -> tuple[Array, Array]:
        """Of each pair's votes: with each kind of true tag if it is true, and if it is false."""
        assert pairs.votes is not None
        assert pairs.panels is not None
        rates = self.rates_by_kind
        silence = pairs.panels @ log_expit(-rates)
        chances = pairs.votes @ rates + silence[pairs.rows] - np.log(self.seen)
        return chances[:, :-1] + np.log(self.mixture), chances[:, -1]

    def evidence(self, pairs: Pairs) -> Array:
        """What the votes add to the log odds of each given tag."""
        true, false = self.log_chances(pairs)
        if len(self.mixture) > 1:
            true[_is_ruled_out(pairs, len(self.mixture))] = -np.inf
        return (logsumexp(true, axis=1) - false) * pairs.given

    def missed(self, panels: sparse.csr_array, n_true: float) -> Array:
        """For each row, how many true tags nobody gave, if `n_true` were given in all."""
        unseen = _unseen(panels, self.rates_by_kind) / self.seen
        return n_true / panels.shape[0] * unseen[:, :-1] @ self.mixture


def fit_crowd(
    pairs: Pairs, log_odds: Array, leeway: float, max_true: int | None = None
) -> tuple[Crowd, float]:
    """The most probable rates, and the shift of `log_odds` that goes with them, from given `pairs`.

    `leeway` is the prior deviation of that shift.
    """
    votes, panels = pairs.votes, pairs.panels
    assert votes is not None
    assert panels is not None
    pick_one = max_true != 1 and _pick_one_tag(pairs, votes, panels)
    typical_mixture = _TYPICAL_MIXTURE[: max_true if pick_one else 1]
    n_rows = np.count_nonzero(np.diff(pairs.starts))
    firmness = pick_one * n_rows / _SHARES_DEVIATION**2
    # The parameters: the shift, the mixture, the crowd's two rates, and each labeller's two.
    n_kinds, work = len(typical_mixture), votes.sum(axis=0).repeat(2)
    deviations = np.repeat(
        [leeway, _MIXTURE_DEVIATION, _CROWD_DEVIATION, _LABELLER_DEVIATION],
        [1, n_kinds, 2, len(work)],
    )
    # A rate moves its likelihood by the root of its labeller's work, so steps are scaled to that.
    scale = 1 / np.sqrt(deviations**-2 + np.r_[np.full(3 + n_kinds, len(pairs)), work] / 10)

    def crowd(parameters: Array) -> Crowd:
        _, mixture, common, own = np.split(parameters, [1, 1 + n_kinds, 3 + n_kinds])
        rates = _TYPICAL + common + own.reshape(-1, 2)
        seen = 1 - _unseen(panels, _by_kind(rates, n_kinds)).mean(axis=0)
        return Crowd(rates, seen, softmax(typical_mixture + mixture))

    def loss(scaled: Array) -> tuple[float, Array]:
        parameters = scaled * scale
        model, prior = crowd(parameters), log_odds + parameters[0]
        true, false = model.log_chances(pairs)
        joint = np.column_stack([prior[:, None] + true, false])
        total = logsumexp(joint, axis=1)
        fit, posterior = (total + log_expit(-prior)).sum(), np.exp(joint - total[:, None])

        # The true tags' shares, unseen ones too, over the number of rows that have a tag.
        expected, shares = expit(prior), model.mixture / model.seen[:-1] / np.arange(1, n_kinds + 1)
        excess = np.log(expected.sum() * shares.sum() / n_rows)
        fit, pull = fit - firmness * excess**2 / 2, -firmness * excess

        rates, n_true = model.rates_by_kind, posterior[:, :-1].sum(axis=0)
        by_share = n_true + pull * shares / shares.sum()
        by_seen = np.r_[by_share, posterior[:, -1].sum()] / model.seen
        by_row = np.column_stack([pairs.row_sums(of_kind) for of_kind in posterior.T])
        by_row += _unseen(panels, rates) * by_seen / len(by_row)
        by_kind = votes.T @ posterior - expit(rates) * (panels.T @ by_row)
        by_rate = _by_rate(by_kind, model.rates)
        gradient = np.r_[
            n_true.sum() - expected.sum() + pull * expected @ (1 - expected) / expected.sum(),
            by_share - by_share.sum() * model.mixture,
            by_rate.sum(axis=0),
            by_rate.ravel(),
        ]
        standard = parameters / deviations
        return standard @ standard / 2 - fit, (standard / deviations - gradient) * scale

    options = {"ftol": 1e-7, "maxiter": 100}
    best = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options)
    model, shift = crowd(best.x * scale), float(best.x[0] * scale[0])
    if pick_one:
        shift = max(shift, _least_shift(log_odds + model.evidence(pairs), votes.sum(axis=1)))
    return model, shift


def _least_shift(log_odds: Array, n_votes: Array) -> float:
    """What to add to the `log_odds` for `_LEAST_HIT_RATE` of the votes to be for true tags."""

    def surplus(shift: float) -> float:
        return float(np.average(expit(log_odds + shift), weights=n_votes) - _LEAST_HIT_RATE)

    return float(brentq(surplus, -log_odds.max() - 10, -log_odds.min() + 10, xtol=1e-3))


def _pick_one_tag(pairs: Pairs, votes: sparse.csr_array, panels: sparse.csr_array) -> bool:
    """Whether rows have several labellers, who nearly always give one tag at the most."""
    cast = sparse.coo_array(votes)
    by_row = sparse.csr_array((cast.data, (pairs.rows[cast.row], cast.col)), panels.shape)
    second_votes = (by_row - panels).maximum(0).sum()
    return bool(second_votes < _SECOND_VOTES * votes.sum() and (pairs.voters > 1).mean() > 0.5)


def _is_ruled_out(pairs: Pairs, n_kinds: int) -> Array:
    """For each pair and kind: whether its row's majority is too clear for so many true tags."""
    assert pairs.votes is not None
    n_votes = pairs.votes.sum(axis=1)
    most, total = np.nan_to_num(pairs.row_maxima(n_votes)), pairs.row_sums(n_votes)
    even_shares = 1 / np.arange(1, n_kinds + 1)
    chances = bdtrc(most[:, None] - 1, total.astype(int)[:, None], even_shares)
    return (chances < _RULED_OUT)[pairs.rows]


def _by_kind(rates: Array, n_kinds: int) -> Array:
    """The log odds that each labeller gives a tag of each kind."""
    if n_kinds == 1:
        return rates
    shared = logit(expit(rates[:, :1]) / np.arange(2, n_kinds + 1))
    # Whoever picks one tag can give a false one only in place of a true one.
    false_alarm = logit(expit(-rates[:, 0]) * expit(rates[:, 1]))
    return np.c_[rates[:, 0], shared, false_alarm]


def _by_rate(by_kind: Array, rates: Array) -> Array:
    """Carry a gradient back through `_by_kind`."""
    n_kinds = by_kind.shape[1] - 1
    if n_kinds == 1:
        return by_kind
    by_log, miss = by_kind / expit(-_by_kind(rates, n_kinds)), expit(-rates[:, 0])
    by_hit = by_log[:, :-1].sum(axis=1) * miss - by_log[:, -1] * (1 - miss)
    return np.c_[by_hit, by_log[:, -1] * expit(-rates[:, 1])]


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
        to_find = pairs.row_sums(confidence) + crowd.missed(pairs.panels, confidence.sum())
        cells = (1 - confidence, (np.arange(len(pairs)), pairs.tags))
        return cls(
            saw.sum(axis=1),
            gave.sum(axis=1),
            gave @ confidence,
            gave @ (confidence * is_shared[pairs.rows]),
            saw @ (to_find * is_shared),
            sparse.csr_array(gave @ sparse.csr_array(cells, (len(pairs), pairs.shape[1]))),
        )
