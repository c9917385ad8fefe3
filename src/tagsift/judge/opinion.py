"""How far to trust a second opinion before anybody has checked it.

The features know some tags to be false and some to be true, and so put the opinion to a first test.
One that passes is treated as a labeller who errs independently of the features (Dawid and Skene
1979), and teaches the judge about rows that it never saw. Any other is only a score on an unknown
scale: it helps to rank the uses of each tag, and says nothing of how many are wrong.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from tagsift._arrays import Array
from tagsift.judge.model import Judge
from tagsift.judge.pairs import Pairs
from tagsift.judge.regression import Rates
from tagsift.judge.views import Terms, View

OPINION, RELATIVE_OPINION = "opinion", "relative opinion"
_SUREST = 5.0  # log odds
_MOST_ROWS = 3000
_SUREST_SHARE = 0.25  # of the given tags, and of the others, on which the opinion is tested
# To pass, it must seldom accept a false tag. It must also accept most true ones, or answer plainly
# yes or no, so that a no is not merely a low score.
_MOST_FALSE_ALARMS, _FEWEST_HITS, _PLAIN = 0.15, 0.8, 0.9
# A score's weight grows with its gap between the true and the false tags, up to a limit.
_WEIGHT_OF_THE_GAP, _MODEST_WEIGHT = 1.5, 1.0
# The prior of the two rates' log odds, which are expected to be about equally far from even.
_TYPICAL_SKILL, _SKILL_DEVIATION, _BIAS_DEVIATION = 1.0, 1.0, 0.5
# Its errors are not quite independent, so all of them together count as this many rows.
_WORTH_IN_ROWS = 500
# It may still be a worse labeller than the first, so until it is checked a change must be clear.
_MARGIN = 2.2
_LEAST_DISPERSION = 0.33
_LEAST_BELIEF = 0.02  # in either view, so that answers can still overrule the opinion


def as_evidence(probabilities: Array) -> Array:
    """From -1 for surely not to +1 for surely; NaN stays NaN."""
    return logit(probabilities).clip(-_SUREST, _SUREST) / _SUREST


def as_probability(evidence: float) -> float:
    """Undo `as_evidence`."""
    return float(expit(_SUREST * evidence))


def relative_to_its_tag(opinions: Array, tags: Array) -> Array:
    """Each opinion less its tag's mean, since a classifier likes some descriptions on any text."""
    is_said = ~np.isnan(opinions)
    totals = np.bincount(tags, np.nan_to_num(opinions)) + np.nansum(opinions) / max(
        is_said.sum(), 1
    )
    return opinions - (totals / (np.bincount(tags, is_said) + 1))[tags]


def with_opinion(judge: Judge, sample: Pairs) -> Judge:
    """The `judge` with a first weight for the opinion."""
    asked = np.flatnonzero(sample.row_sums(~np.isnan(sample.evidence[OPINION])))
    if not len(asked):
        return judge
    pairs = sample.take(asked[:: len(asked) // _MOST_ROWS + 1])
    opinions = pairs.evidence[OPINION]
    is_said, fit = ~np.isnan(opinions), np.nan_to_num(pairs.evidence["score"])
    on_true = _surest(opinions, fit, is_said & pairs.given)
    on_false = _surest(opinions, -pairs.predicted, is_said & ~pairs.given)
    said = opinions[is_said]
    is_plain = said.var() > _PLAIN * (said.max() - said.mean()) * (said.mean() - said.min())
    if np.mean(on_false > 0) <= _MOST_FALSE_ALARMS and (
        is_plain or np.mean(on_true > 0) >= _FEWEST_HITS
    ):
        return _as_a_labeller(judge, pairs)
    weight = np.clip(
        _WEIGHT_OF_THE_GAP * (on_true.mean() - on_false.mean()), -_MODEST_WEIGHT, _MODEST_WEIGHT
    )
    judge = _with_term(judge, OPINION, weight=0, centre=float(said.mean()))
    return _with_term(judge, RELATIVE_OPINION, float(weight), centre=0)


def _surest(opinions: Array, sureness: Array, among: Array) -> Array:
    """The opinions on the surest few of some pairs. With no such pair, one that passes no test."""
    at = np.flatnonzero(among)
    surest = at[np.argsort(-sureness[at])[: int(_SUREST_SHARE * len(at)) + 1]]
    return opinions[surest] if len(at) else np.array([1e-6])


def _with_term(judge: Judge, evidence: str, weight: float, centre: float) -> Judge:
    names = [f"{side}: {evidence}" for side in ("given", "missing")]
    deviations = dict.fromkeys(names, 0.5 + abs(weight) / 3)
    views = [
        replace(view.shifted(dict.fromkeys(names, weight)), deviations=view.deviations | deviations)
        for view in judge.views
    ]
    return replace(judge, views=views, centres=judge.centres | dict.fromkeys(names, centre))


def _as_a_labeller(judge: Judge, pairs: Pairs) -> Judge:
    """Learn from the opinion as from noisy answers, and then weigh it by its two error rates."""
    says_yes, terms = (pairs.evidence[OPINION] + 1) / 2, judge.terms(pairs)
    weight = min(_WORTH_IN_ROWS / len(pairs.index), 1)

    consistent = judge.views[1]
    rates, dispersion = _fit_rates(
        consistent, terms, judge.base(pairs, consistent), says_yes, weight
    )
    views = [
        view.taught(terms, judge.base(pairs, view), says_yes, weight, rates) for view in judge.views
    ]
    beliefs = softmax([view.log_belief for view in views]).clip(_LEAST_BELIEF)

    # The log likelihood ratio is a line in the opinion: its slope is the trust.
    if_no, if_yes = np.log(
        [(1 - rates.if_true) / (1 - rates.if_false), rates.if_true / rates.if_false]
    )
    trust, neutral = (if_yes - if_no) / 2 / dispersion, -(if_yes + if_no) / (if_yes - if_no + 1e-12)
    views = [
        replace(view, log_belief=float(np.log(belief)))
        for view, belief in zip(views, beliefs, strict=True)
    ]
    return _with_term(
        replace(judge, views=views, margin=_MARGIN), OPINION, float(trust), float(neutral)
    )


def _fit_rates(
    view: View, terms: Terms, base: Array, says_yes: Array, weight: float
) -> tuple[Rates, float]:
    """The rates, and the opinion's variance as a share of that of a plain yes or no."""
    is_asked = ~np.isnan(says_yes)
    offset, says_yes = view.log_odds(terms, base)[is_asked], says_yes[is_asked]
    design = (terms.values * terms.in_order(view.deviations))[is_asked].astype(float)

    def rates_of(skill: float, bias: float) -> Array:
        gap = _TYPICAL_SKILL + _SKILL_DEVIATION * skill
        return expit(_BIAS_DEVIATION * bias + np.array([-gap, gap]))

    def loss(parameters: Array) -> tuple[float, Array]:
        rates, true = rates_of(*parameters[:2]), expit(offset + design @ parameters[2:])
        yes = rates[0] + (rates[1] - rates[0]) * true
        slope = (says_yes - yes) / (yes * (1 - yes))
        by_rate = rates * (1 - rates) * [slope @ (1 - true), slope @ true]
        by_weight = (slope * true * (1 - true)) @ design * (rates[1] - rates[0])
        gradient = np.r_[
            _SKILL_DEVIATION * np.diff(by_rate), _BIAS_DEVIATION * by_rate.sum(), by_weight
        ]
        fit = says_yes @ np.log(yes) + (1 - says_yes) @ np.log1p(-yes)
        return parameters @ parameters / 2 - weight * fit, parameters - weight * gradient

    best = minimize(loss, np.zeros(2 + design.shape[1]), jac=True, method="L-BFGS-B").x
    dispersion = 1 - np.mean(says_yes * (1 - says_yes)) / max(
        says_yes.mean() * (1 - says_yes.mean()), 1e-9
    )
    return Rates(*rates_of(*best[:2]).tolist()), max(float(dispersion), _LEAST_DISPERSION)
