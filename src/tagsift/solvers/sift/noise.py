"""From out-of-sample scores to each candidate's log odds, if noise falls at random."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from tagsift._arrays import Array, Matrix, dense
from tagsift._state import storable
from tagsift.judge import FEWEST_USES
from tagsift.solvers.sift import floor
from tagsift.solvers.sift.context import WELL_EXPLAINED, fit_context
from tagsift.solvers.sift.folds import out_of_fold
from tagsift.solvers.sift.link import Link, fit_link, sigmoid
from tagsift.solvers.sift.tag_rates import tag_rates

MOST_COMMON = 2000  # tags that are scored densely, and related to each other
# False tags often come in groups that vouch for each other, so the context is not fully believed.
TRUST_IN_CONTEXT = 0.6
# Where nearly every row has a candidate, a row with no true tag is this much less likely.
_EMPTY_ROW_ODDS = 0.02
_LEAST_SIGNAL = 3.0  # in standard errors
_LEAST_RATE = 1e-5


@dataclass(frozen=True)
class TailScores:
    """What the scorer of all the other tags found: for their candidates, and for a shortlist."""

    log_odds: Array
    scores: Array
    shortlist: tuple[Array, Array]
    prior: Array


@storable("sift_noise")
@dataclass(frozen=True)
class Noise:
    """All that was learnt about the noise of the common tags. It serves any rows."""

    uses: Array  # of every tag
    n_rows: int
    common: Array
    rate: Array
    unseen: Array  # the rate at which each tag is true although the features show no trace of it
    informed: bool  # whether the features say enough to tell noise from truth
    context: Array
    link: Link
    omission_odds: Array  # of every tag
    shift: float | None  # of the log odds, where rows are taken to have a true tag

    @property
    def mean(self) -> Array:
        return (self.uses[self.common] / self.n_rows).astype(np.float32)

    def predicted(self, tags: Array, keys: Array, scores: Array) -> Array:
        """The log odds that each tag is true, before seeing whether it is a candidate."""
        context = out_of_fold(tags - self.mean - scores, keys, self.context)
        return _with_unseen(self.link(scores, TRUST_IN_CONTEXT * context), self.unseen)

    def given_a_true_tag(self, log_odds: Array, rows: Array) -> Array:
        """Where rows have a true tag, a candidate gains as far as its row's others seem false."""
        if self.shift is None:
            return log_odds
        log_false = np.log(sigmoid(-log_odds - self.shift))
        others_false = np.exp(np.bincount(rows, log_false)[rows] - log_false)
        return log_odds + self.shift - np.log1p(-(1 - _EMPTY_ROW_ODDS) * others_false)


def common_tags(uses: Array, most: int = MOST_COMMON) -> Array:
    """The tags from which the noise is read. Rare ones would fill the lowest scores with zeros."""
    most_used = np.sort(np.argsort(-uses, kind="stable")[:most])
    common = most_used[uses[most_used] >= FEWEST_USES]
    return common if common.size else np.array([uses.argmax()])


def columns(candidates: Matrix, chosen: Array) -> Array:
    """Some of the tags, as dense numbers."""
    tags = candidates[:, chosen].astype(np.float32)
    return np.ascontiguousarray(dense(tags))


def fit_noise(
    tags: Array, keys: Array, scores: Array, uses: Array, n_rows: int, common: Array
) -> Noise:
    """Learn from a sample's `common` tags and scores. `uses` counts every tag in all `n_rows`.

    The rows' `keys` choose their folds.
    """
    mean = (uses[common] / n_rows).astype(np.float32)
    centred = tags - mean
    # A tag's mean must leave the row out too, or tags that are rare by luck would set the floor.
    pooled, trust = floor.pooled_rate(mean + scores - centred / max(n_rows - 1, 1), tags)
    pooled = floor.beside_rare_tags(pooled * n_rows, uses, len(common)) / n_rows
    agreement = (scores * centred).sum(axis=1, dtype=float)
    signal = agreement.sum() / (np.linalg.norm(agreement) + 1e-12)
    informed = bool(signal > _LEAST_SIGNAL and trust > 0)
    # Too few second tags mean that wrong tags replace right ones. A row may then have no true tag,
    # and the gap that the right one leaves would vouch for the wrong one.
    true_share, counts = floor.true_shares(mean, np.minimum(pooled, mean), n_rows), tags.sum(axis=1)
    are_added = (counts - 1).clip(0).mean() > pooled * (1 - true_share).sum() / 2
    explained = agreement.mean() / ((1 - pooled) ** 2 * true_share @ (1 - true_share))
    is_noisy = pooled > floor.LOW_FLOOR[0] * mean.mean()
    weights = are_added * fit_context(centred - scores, tags, keys, explained, is_noisy)
    context = out_of_fold(centred - scores, keys, weights)
    if informed:
        # Weak features leave true tags in the floor too, so its odds are discounted.
        floors = tag_rates(
            scores + context, tags, pooled, is_noisy and explained > WELL_EXPLAINED[0]
        )
        discounted = floors * (0.3 + 0.7 * trust)
        rate = discounted / (discounted + 1 - floors)
    else:
        # Any rate from nothing up to the floor is as likely as another.
        rate = np.minimum(pooled, mean) / 2
    rate = np.maximum(rate, _LEAST_RATE).astype(np.float32)

    share = floor.true_shares(mean, rate, n_rows)
    link = fit_link(scores, tags, share, rate, context)
    prior = link(scores, TRUST_IN_CONTEXT * context)
    true = sigmoid(prior)
    omissions = np.full(len(uses), floor.omission_odds(true, tags))
    omissions[common] = np.maximum(omissions[common], floor.own_omission_odds(true, tags))
    unseen = floor.unseen_rate(true, rate, mean)
    shift = _fit_shift(prior) if (counts > 0).mean() > 0.99 and are_added else None
    return Noise(
        uses, n_rows, common, rate - unseen, unseen, informed, weights, link, omissions, shift
    )


def _with_unseen(log_odds: Array, unseen: Array) -> Array:
    """However low its score, a tag is true at least at its `unseen` rate."""
    return np.log(np.exp(log_odds.clip(-80, 80)) + unseen) if unseen.any() else log_odds


def _fit_shift(prior: Array) -> float:
    """Ruling out empty rows adds true tags; this shift takes their expected number back."""
    prior = prior[:: len(prior) // 500 + 1].astype(float)
    wanted = sigmoid(prior).sum()

    def excess(shift: float) -> float:
        true = sigmoid(prior + shift)
        allowed = 1 - (1 - _EMPTY_ROW_ODDS) * np.prod(1 - true, axis=1)
        return float((true.sum(axis=1) / allowed).sum() - wanted)

    return brentq(excess, -5, 0, xtol=1e-4) if excess(-5) < 0 < excess(0) else 0.0
