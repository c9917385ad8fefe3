"""From out-of-sample scores to the probability that each candidate is true."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from tagsift._arrays import Array, dense
from tagsift.solvers.sift import noise
from tagsift.solvers.sift.context import fit_context
from tagsift.solvers.sift.corrections import Cells, Correction, fit_correction
from tagsift.solvers.sift.folds import out_of_fold
from tagsift.solvers.sift.link import Link, fit_link, sigmoid
from tagsift.solvers.sift.rows import Chunk
from tagsift.solvers.sift.tag_rates import tag_rates
from tagsift.solvers.sift.votes import Voting, fit_voting

# False tags often come in groups that vouch for each other, so the context is not fully believed.
_TRUST_IN_CONTEXT = 0.6
# Where nearly every row has a candidate, a row with no true tag is this much less likely.
_EMPTY_ROW_ODDS = 0.02
_LEAST_SIGNAL = 3.0  # in standard errors
_LEAST_RATE = 1e-5
_SUGGEST_FROM = (0.7, 0.25)  # before and after allowing for how rare omissions are


@dataclass(frozen=True)
class Judge:
    """All that was learnt about the noise. It judges any chunk of the training rows."""

    mean: Array
    rate: Array
    informed: bool  # whether the features say enough to tell noise from truth
    plain: Link
    context: Array
    with_context: Link
    row_variance: float = 0.0
    omission_odds: float = 0.0
    shift: float | None = None  # of the log odds, where rows are taken to have a true tag
    voting: Voting | None = None
    correction: Correction | None = None

    def prior(self, chunk: Chunk, scores: Array) -> Array:
        """The log odds that each tag is true, before seeing whether it is a candidate."""
        context = out_of_fold(chunk.tags - self.mean - scores, chunk.index, self.context)
        plain = self.plain(scores)
        return plain + _TRUST_IN_CONTEXT * (self.with_context(scores, context) - plain)

    def confidence(self, chunk: Chunk, prior: Array, place: Array) -> Array:
        """The probability that each candidate is true; exactly 1 or 0 where it was checked."""
        cells = self._cells(chunk, prior, place, chunk.tags > 0)
        log_odds = cells.log_odds
        if self.correction is not None:
            log_odds = self.correction(cells)
        confidence = np.zeros_like(prior)
        confidence[cells.rows, cells.labels] = sigmoid(log_odds)
        if chunk.verified is None:
            return confidence
        verified = dense(chunk.verified)
        return np.where(verified == 0, confidence, (verified > 0) * chunk.tags)

    def omitted(self, prior: Array) -> Array:
        """The probability that a tag is true although it was not given, where it is worth a look.

        Where tags are seldom left out, a high score without its tag is likelier a slip.
        """
        true = sigmoid(prior)
        omitted = np.minimum(true, self.omission_odds * true / sigmoid(-prior))
        return omitted * ((true >= _SUGGEST_FROM[0]) & (omitted >= _SUGGEST_FROM[1]))

    def _cells(self, chunk: Chunk, prior: Array, place: Array, wanted: Array) -> Cells:
        tags = chunk.tags
        rate = noise.row_rates(sigmoid(prior), tags, self.rate, self.row_variance)
        # P(true | candidate) = p / (p + (1 - p) rate), so the odds are those of p over the rate.
        log_odds = prior - np.log(rate)
        if self.shift is not None:
            log_odds = _given_a_true_tag(log_odds + self.shift, tags)
        rows, labels = np.nonzero(wanted)
        log_odds = log_odds[rows, labels]
        if self.voting is not None:
            log_odds = log_odds + self.voting.evidence(*_ballots(chunk, rows, labels))
        return Cells(rows, labels, log_odds, prior, tags, place, float(self.mean.sum()))


def fit_judge(
    sample: Chunk, scores: Array, place: Array, mean: Array, n_rows: int, drawn: Array | slice
) -> Judge:
    """Learn the noise from the `drawn` rows of the sample, and the checks from all of it.

    `mean` is each tag's rate over all `n_rows` rows.
    """
    judge = _fit_noise(sample[drawn], scores[drawn], mean, n_rows)
    prior, tags = judge.prior(sample, scores), sample.tags
    judge = replace(
        judge,
        row_variance=noise.row_variance(sigmoid(prior[drawn]), tags[drawn], judge.rate),
        omission_odds=noise.omission_odds(sigmoid(prior[drawn]), tags[drawn]),
        shift=_fit_shift(prior[drawn]) if tags[drawn].any(axis=1).mean() > 0.99 else None,
    )
    if sample.votes is not None:
        cells = judge._cells(sample, prior, place, tags > 0)
        ballots = _ballots(sample, cells.rows, cells.labels)
        judge = replace(judge, voting=fit_voting(cells.log_odds, *ballots))
    if sample.verified is not None:
        answers = dense(sample.verified) * tags
        if answers.any():
            cells = judge._cells(sample, prior, place, answers != 0)
            is_true = answers[cells.rows, cells.labels] > 0
            judge = replace(judge, correction=fit_correction(cells, is_true))
    return judge


def _fit_noise(sample: Chunk, scores: Array, mean: Array, n_rows: int) -> Judge:
    tags = sample.tags
    centred = tags - mean
    # A tag's mean must leave the row out too, or tags that are rare by luck would set the floor.
    pooled, trust = noise.pooled_rate(mean + scores - centred / max(n_rows - 1, 1), tags)
    agreement = (scores * centred).sum(axis=1, dtype=float)
    signal = agreement.sum() / (np.linalg.norm(agreement) + 1e-12)
    informed = bool(signal > _LEAST_SIGNAL and trust > 0)
    weights = fit_context(centred - scores, sample.index)
    context = out_of_fold(centred - scores, sample.index, weights)
    if informed:
        # Weak features leave true tags in the floor too, so its odds are discounted.
        floor = tag_rates(scores + context, tags, pooled)
        discounted = floor * (0.3 + 0.7 * trust)
        rate = discounted / (discounted + 1 - floor)
    else:
        # Any rate from nothing up to the floor is as likely as another.
        rate = np.minimum(pooled, mean) / 2
    rate = np.maximum(rate, _LEAST_RATE).astype(np.float32)

    share = noise.true_shares(mean, rate, n_rows)
    plain, with_context = (fit_link(scores, tags, share, rate, given) for given in (None, context))
    return Judge(mean, rate, informed, plain, weights, with_context)


def _fit_shift(prior: Array) -> float:
    """Ruling out empty rows adds true tags; this shift takes their expected number back."""
    prior = prior[:: len(prior) // 500 + 1].astype(float)
    wanted = sigmoid(prior).sum()

    def excess(shift: float) -> float:
        true = sigmoid(prior + shift)
        allowed = 1 - (1 - _EMPTY_ROW_ODDS) * np.prod(1 - true, axis=1)
        return float((true.sum(axis=1) / allowed).sum() - wanted)

    return brentq(excess, -5, 0, xtol=1e-4) if excess(-5) < 0 < excess(0) else 0.0


def _given_a_true_tag(log_odds: Array, tags: Array) -> Array:
    """A candidate gains as far as all the row's others are likely to be false."""
    log_false = np.log(sigmoid(-log_odds)) * tags
    others_false = np.exp(log_false.sum(axis=1, keepdims=True) - log_false)
    return log_odds - np.log1p(-(1 - _EMPTY_ROW_ODDS) * others_false)


def _ballots(chunk: Chunk, rows: Array, labels: Array) -> tuple[Array, Array]:
    votes = np.maximum(dense(chunk.votes)[rows, labels], 1)
    return votes, np.maximum(dense(chunk.voters)[rows], votes)
