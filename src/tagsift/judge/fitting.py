"""Fit the judge: first to the evidence, the votes and what the user knows, then to the answers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from tagsift._arrays import Array
from tagsift.judge.answers import Drawn
from tagsift.judge.crowd import fit_crowd
from tagsift.judge.flips import Flips, fit_flips
from tagsift.judge.model import ENOUGH_CHECKS, Judge
from tagsift.judge.opinion import OPINION, RELATIVE_OPINION, with_opinion
from tagsift.judge.pairs import Pairs
from tagsift.judge.prior import prior_views

_SHARE_DEVIATION = 0.3  # of the log odds of a share that a user states
_FOR_FLIPS = 2.5  # what plainly swapped labels add to the log belief that noise falls at random
_BINDING = 0.02  # the share of the given tags that `max_true` must rule out to say anything


@dataclass(frozen=True)
class Knowledge:
    """What the user knows about the data."""

    wrong_share: float | None = None
    max_true: int | None = None


def fit_unaided(sample: Pairs, knowledge: Knowledge, n_classes: int = 0) -> Judge:
    """The judge before any answer, from a random `sample` of the rows."""
    given = sample.where(sample.given)
    scored = expit(given.log_odds[given.is_scored])
    typical = float(logit((scored.sum(dtype=float) + 1) / (len(scored) + 2)))
    judge = Judge(_centres(sample), typical, [], n_classes)
    judge = replace(judge, views=prior_views(judge.terms(sample), judge.one_label))
    wrong_share, max_true = knowledge.wrong_share, None if n_classes else knowledge.max_true
    if not len(given):
        return judge
    if judge.one_label and (flips := fit_flips(sample, n_classes)) != Flips():
        random, consistent = judge.views
        judge = replace(judge, flips=flips, views=[random.shifted({}, _FOR_FLIPS), consistent])
    if given.votes is not None:
        judge = _with_votes(judge, given, knowledge.max_true)
    if OPINION in sample.evidence:
        judge = with_opinion(judge, sample)
    if max_true is not None:
        # A limit on each row's true tags says how many tags are wrong, at the least.
        uncapped, judge = judge.probability(given).mean(), replace(judge, max_true=max_true)
        capped = float(judge.probability(given).mean())
        if wrong_share is None and capped < uncapped - _BINDING:
            wrong_share = 1 - capped
    if wrong_share is not None:
        judge = _with_share(judge, sample, wrong_share)
    is_told = (
        knowledge != Knowledge()
        or given.votes is not None
        or judge.one_label
        or OPINION in sample.evidence
    )
    return replace(judge, defers=given.own_confidence is not None and not is_told)


def fit_to_answers(unaided: Judge, checked: Pairs) -> Judge:
    """Learn from the answers in `checked` that were drawn without regard to what they would be."""
    # A pair that is in the table only because somebody named it is there for its answer.
    teaches = (checked.drawn >= Drawn.BLINDLY) & (checked.given | checked.is_scored)
    if not teaches.any():
        return unaided
    targets = np.where(teaches, checked.answer > 0, np.nan)
    if unaided.one_label:
        targets = _with_rivals(checked, targets, unaided.probability(checked))
    n_checks = int(
        np.maximum((teaches & checked.given).sum(), len(np.unique(checked.rows[teaches])))
    )
    weight, terms = min(n_checks / ENOUGH_CHECKS, 1) ** 3, unaided.terms(checked)
    views = [
        view.taught(terms, unaided.base(checked, view), targets, weight) for view in unaided.views
    ]
    return replace(unaided, views=views, n_checks=n_checks, margin=(1 - weight) * unaided.margin)


def _centres(sample: Pairs) -> dict[str, float]:
    """The opinion is left out: `with_opinion` learns from it before it becomes a term."""
    centres = {}
    for side, is_on_side in {"given": sample.given, "missing": ~sample.given}.items():
        for name, values in sample.evidence.items():
            known = values[is_on_side & sample.is_scored & ~np.isnan(values)]
            if name not in (OPINION, RELATIVE_OPINION) and not np.isnan(values[is_on_side]).all():
                centres[f"{side}: {name}"] = float(known.sum(dtype=float) / max(len(known), 1))
    return centres


def _with_rivals(checked: Pairs, targets: Array, chances: Array) -> Array:
    """An answer on a row's one label is about its rivals too: they share whatever it leaves."""
    is_open = np.isnan(targets)
    left = 1 - checked.row_sums(np.nan_to_num(targets)).clip(max=1)
    shares = chances * is_open / (checked.row_sums(chances * is_open) + 1e-30)[checked.rows]
    is_implied = is_open & checked.is_scored & (checked.row_sums(~is_open) > 0)[checked.rows]
    return np.where(is_implied, shares * left[checked.rows], targets)


def _with_votes(judge: Judge, given: Pairs, max_true: int | None) -> Judge:
    """Learn the labellers' error rates, and from them how many tags are wrong.

    The rates are fitted under the random view only. The other view sees how many tags a row has,
    and so in part who gave them.
    """
    random, consistent = judge.views
    leeway = random.deviations["given"]
    by_features = replace(judge, n_classes=0)
    crowd, shift = fit_crowd(given, by_features.base(given, random), leeway, max_true)
    by_features = replace(by_features, crowd=crowd)
    true_share = expit(by_features.base(given, random) + shift).mean()
    log_odds = consistent.log_odds(judge.terms(given), by_features.base(given, consistent))
    level = _shift_for(by_features, given, log_odds, true_share)
    # Wrong tags that the features missed speak against the random view, but the votes rest on it,
    # so it keeps half the belief. Lone labellers who show no such tags say nothing of the level.
    surprise = float(shift / leeway) ** 2 / 2
    known = float(max((given.voters > 1).mean(), 1 - np.exp(-surprise)))
    lost = min(surprise, random.log_belief - consistent.log_belief)
    views = [random.shifted({"given": shift}, -lost), consistent.shifted({"given": known * level})]
    return replace(judge, crowd=crowd, views=views)


def _with_share(judge: Judge, sample: Pairs, wrong_share: float) -> Judge:
    """Move each view's level to the share. The less a view must move, the more it is believed."""
    terms, views = judge.terms(sample), []
    for view in judge.views:
        log_odds = view.log_odds(terms, judge.base(sample, view))
        shift = _shift_for(judge, sample, log_odds, 1 - wrong_share)
        variance = view.deviations["given"] ** 2 + _SHARE_DEVIATION**2
        moved = view.shifted({"given": shift}, -float(shift**2 / variance + np.log(variance)) / 2)
        views.append(replace(moved, deviations=view.deviations | {"given": _SHARE_DEVIATION}))
    return replace(judge, views=views)


def _shift_for(judge: Judge, pairs: Pairs, log_odds: Array, true_share: float) -> float:
    """What to add to the given tags' `log_odds` for nearly that share of them to be true."""
    reach = pairs.row_sums(pairs.given).clip(0, judge.max_true).sum() / pairs.given.sum()

    def share(shift: float) -> float:
        return float(judge.from_log_odds(pairs, log_odds + shift * pairs.given)[pairs.given].mean())

    lowest, highest = share(-40), min(share(40), reach)
    if highest - lowest < 2e-3:
        return 0.0
    wanted = np.clip(true_share, lowest + 1e-3, highest - 1e-3)
    return float(brentq(lambda shift: share(shift) - wanted, -40, 40, xtol=1e-4))
