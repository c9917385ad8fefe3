"""How far to trust a second opinion before anybody has checked it, and what it says of other rows.

The opinion is treated as a labeller who errs independently of the features (Dawid and Skene 1979).
It says yes to a true tag at one rate, and to a false one at another. Tags that the features rule
out show the second rate, those that they are surest of show the first, and where the rest fall
between the two shows how many of them are true.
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

OPINION = "opinion"
_SUREST = 5.0  # log odds
_MOST_ROWS = 3000
# The prior of the two rates' log odds, which are expected to be about equally far from even.
_TYPICAL_SKILL, _SKILL_DEVIATION, _BIAS_DEVIATION = 1.0, 1.0, 0.5
# Its errors are not quite independent, so all of them together count as this many rows.
_WORTH_IN_ROWS = 500
_LEAST_DISPERSION = 0.33
_LEAST_BELIEF = 0.02  # in either view, so that answers can still overrule the opinion


def as_evidence(probabilities: Array) -> Array:
    """From -1 for surely not to +1 for surely; NaN stays NaN."""
    return logit(probabilities).clip(-_SUREST, _SUREST) / _SUREST


def as_probability(evidence: float) -> float:
    """Undo `as_evidence`."""
    return float(expit(_SUREST * evidence))


def with_opinion(judge: Judge, sample: Pairs) -> Judge:
    """Teach the `judge` from the opinion, and then give the opinion a weight of its own."""
    asked = np.flatnonzero(sample.row_sums(~np.isnan(sample.evidence[OPINION])))
    if not len(asked):
        return judge
    pairs = sample.take(asked[:: len(asked) // _MOST_ROWS + 1])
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
    names = [f"{side}: {OPINION}" for side in ("given", "missing")]
    views = [
        replace(
            view.shifted(dict.fromkeys(names, float(trust))),
            log_belief=float(np.log(belief)),
            deviations=view.deviations | dict.fromkeys(names, 0.5 + abs(float(trust)) / 3),
        )
        for view, belief in zip(views, beliefs, strict=True)
    ]
    return replace(judge, views=views, centres=judge.centres | dict.fromkeys(names, float(neutral)))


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
