"""The one function that turns probabilities, answers and the user's rules into verdicts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.judge.model import Judge, within_room
from tagsift.judge.pairs import Pairs, Reason, Verdict
from tagsift.judge.tree import Tree

KEEP_FROM = 0.6
SUGGEST_FROM = 0.25
# A tag that the features call for is suggested even where tags are seldom left out.
_CALLED_FOR, _LEAST_SUGGESTED = float(logit(0.7)), 0.05


@storable("rules")
@dataclass(frozen=True)
class Rules:
    """Limits automatic changes. A person's answer overrides every rule."""

    drop_below: float | None = None
    protected: tuple[int, ...] = ()  # tags that are never dropped
    keep_one: bool = False
    add: bool = True


def drop_cut(judge: Judge, rules: Rules) -> float:
    """The probability under which a given tag is dropped."""
    if rules.drop_below is not None:
        return rules.drop_below
    return float(expit(logit(judge.cut) - judge.margin)) if judge.margin else judge.cut


def decide(pairs: Pairs, judge: Judge, rules: Rules) -> Pairs:
    """Give every pair a verdict and a reason. Each step may overrule the steps before it."""
    tree = judge.tree
    pairs = pairs if tree is None else tree.with_ancestors(pairs)
    given, is_open = pairs.given, pairs.answer == 0
    probability = _obeying_answers(pairs, judge)
    if tree is not None and not judge.one_label:
        probability = tree.consistent(pairs, probability)
    kept = _by_evidence(pairs, probability, judge, rules)
    suggest_from = np.where(pairs.predicted >= _CALLED_FOR, _LEAST_SUGGESTED, SUGGEST_FROM)
    is_sure = np.where(given, probability >= KEEP_FROM, probability < suggest_from)
    reason = np.full(len(pairs), Reason.EVIDENCE, np.int8)

    def overrule(where: Array, keep: Array | bool, why: Reason) -> None:
        np.copyto(kept, keep, where=where)
        reason[where] = why

    can_judge = judge.can_judge(pairs)
    if not judge.is_calibrated and pairs.own_verdict is not None:
        overrule(~given, False, Reason.OTHER_METHOD)
        if rules.drop_below is None:
            overrule(given, pairs.own_verdict != Verdict.DROP, Reason.OTHER_METHOD)
            is_sure = np.where(given, pairs.own_verdict == Verdict.KEEP, is_sure)
    else:
        overrule(~can_judge, given, Reason.TOO_LITTLE_EVIDENCE)
        is_sure = np.where(can_judge, is_sure, ~given)
    if not rules.add:
        overrule(kept & ~given, False, Reason.NO_ADD)
    overrule(~is_open, pairs.answer > 0, Reason.ANSWER)
    if judge.one_label:
        is_settled = pairs.row_sums(pairs.answer > 0)[pairs.rows] > 0
        overrule(is_settled & kept & is_open, False, Reason.MAX_TRUE)
    if judge.max_true is not None:
        is_surplus = _rank_in_row(pairs, probability + kept) >= judge.max_true
        overrule(is_surplus & kept & is_open & can_judge, False, Reason.MAX_TRUE)
    is_droppable = given & is_open
    is_protected = is_droppable & np.isin(pairs.tags, rules.protected)
    overrule(is_protected & ~kept, True, Reason.PROTECTED)
    if (room := 1 if judge.one_label else judge.max_true) is not None:
        # A tag that stays, for whatever reason, takes its room before any is added.
        is_added = kept & ~given & is_open
        is_surplus = _rank_in_row(pairs, probability + 4 * kept - 2 * is_added) >= room
        overrule(is_added & is_surplus, False, Reason.MAX_TRUE)
    if tree is not None:
        is_barred = _barred_by_ancestors(pairs, tree, is_protected)
        overrule(is_barred & kept, False, Reason.RULED_OUT)
        is_droppable, is_sure = is_droppable & ~is_barred, is_sure | is_barred
    if rules.keep_one:
        is_emptied = pairs.row_sums(kept)[pairs.rows] == 0
        overrule(pairs.best_of_rows(probability, is_droppable & is_emptied), True, Reason.KEEP_ONE)
    if tree is not None and tree.lists_parents:
        may_stay = given | rules.add | tree.above(pairs, kept & ~given)
        overrule(tree.above(pairs, kept) & ~kept & may_stay, True, Reason.PARENT)
    elif tree is not None:
        # A general tag is better than none, where the more specific one may not be added.
        is_stand_in = is_droppable & tree.above(pairs, reason == Reason.NO_ADD)
        overrule(is_stand_in & ~kept, True, Reason.PARENT)
        is_too_general = tree.above(pairs, kept) & ~is_protected
        overrule(is_too_general, False, Reason.TOO_GENERAL)
        is_sure |= is_too_general

    is_spared = (reason == Reason.PROTECTED) | (reason == Reason.KEEP_ONE)
    is_unsure = is_open & (kept == given) & (~is_sure | is_spared)
    verdict = np.where(is_unsure, Verdict.UNSURE, kept * np.int8(Verdict.KEEP)).astype(np.int8)
    return replace(pairs, probability=probability, verdict=verdict, reason=reason)


def _obeying_answers(pairs: Pairs, judge: Judge) -> Array:
    """The probabilities, given the answers on the same row."""
    if not pairs.answer.any():
        return pairs.probability
    is_true, chances = pairs.answer > 0, pairs.probability * (pairs.answer == 0)
    if judge.one_label:
        room = (1 - pairs.row_sums(is_true)).clip(0)
        chances = chances * (room / (pairs.row_sums(chances) + 1e-30))[pairs.rows]
    elif judge.max_true is not None:
        chances = within_room(pairs, chances, (judge.max_true - pairs.row_sums(is_true)).clip(0))
    return (chances + is_true).astype(np.float32)


def _by_evidence(pairs: Pairs, probability: Array, judge: Judge, rules: Rules) -> Array:
    """The tags that the probabilities alone would put in the cleaned copy."""
    given = pairs.given
    if not judge.one_label:
        add_from = expit(logit(judge.cut if judge.knows_recall else KEEP_FROM) + judge.margin)
        return probability >= np.where(given, drop_cut(judge, rules), add_from)
    if rules.drop_below is None:
        head_start = np.where(given, np.exp(judge.margin), 1)
    else:
        head_start = np.where(given, np.where(probability >= rules.drop_below, np.inf, 1), 1)
    has_label = pairs.row_sums(given)[pairs.rows] > 0
    return pairs.best_of_rows((probability + 1e-30) * head_start, has_label & (pairs.answer >= 0))


def _barred_by_ancestors(pairs: Pairs, tree: Tree, is_protected: Array) -> Array:
    """The tags that cannot stay, because of what a person or a rule says of an ancestor."""
    if tree.lists_parents:
        return tree.below(pairs, pairs.answer < 0)
    must_stay = is_protected | (pairs.answer > 0)
    return tree.below(pairs, must_stay) & ~pairs.given & (pairs.answer == 0)


def _rank_in_row(pairs: Pairs, values: Array) -> Array:
    """0 for each row's highest value, 1 for the next, and so on."""
    rank = np.empty(len(pairs), int)
    rank[np.lexsort((-values, pairs.rows))] = np.arange(len(pairs)) - pairs.starts[pairs.rows]
    return rank
