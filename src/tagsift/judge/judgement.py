"""Fit the judge once, and give every pair its probability and its verdict."""

import warnings
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import TagsiftWarning
from tagsift._parts import Parts
from tagsift.judge import sampling
from tagsift.judge.answers import Answers, Drawn
from tagsift.judge.deciding import Rules, decide
from tagsift.judge.fitting import Knowledge, fit_to_answers, fit_unaided
from tagsift.judge.model import ENOUGH_CHECKS, Judge
from tagsift.judge.pairs import Pairs
from tagsift.judge.tree import Tree

FOLDS = 5
# The log odds by which a change must pass the cut: as a rule, and where checks show no gain.
_MARGIN, _CAUTIOUS_MARGIN = 0.2, 1.5
_CUTS = (0.2, 0.5)


@dataclass(frozen=True)
class Judgement:
    """The decided `pairs`, and how they came about."""

    pairs: Parts[Pairs]
    judge: Judge
    rules: Rules
    answers: Answers  # with those for copies, and with each unknown draw settled
    census: sampling.Census
    unaided: Judge  # before any answer
    # The answered rows. Each has the probabilities of a judge that did not see its answers:
    # that of its fold, which is its place in this table modulo `FOLDS`.
    checked: Pairs
    fold_judges: list[Judge]

    @property
    def is_cautious(self) -> bool:
        """Whether the checks showed no gain, so that only clear changes were made."""
        return self.judge.margin == _CAUTIOUS_MARGIN


def judge_pairs(
    pairs: Parts[Pairs],
    answers: Answers,
    knowledge: Knowledge,
    rules: Rules,
    stored: Judge | None = None,
    parents: Array | None = None,
) -> Judgement:
    """Judge every pair. A `stored` judge learns nothing, but answers are still obeyed.

    `parents` holds each tag's parent, or -1.
    """
    census = pairs.map(sampling.Census.of).sum("Counting the tags")
    sample = sampling.random_rows(pairs, census.n_rows)
    checked = sampling.rows_at(pairs, answers.rows)
    n_classes = census.n_classes(answers, sampling.about_given(answers, checked))
    unaided = stored or fit_unaided(sample, knowledge, n_classes)
    if unaided.tree is None and parents is not None:
        unaided = replace(unaided, tree=Tree.recognise(parents, sample.matrix(sample.given)))
    if len(answers) and checked.copy_of is not None:
        answers = sampling.extended_to_copies(answers, checked, pairs)
        checked = sampling.rows_at(pairs, answers.rows)
    checked = _with_probability(unaided, checked)
    if (answers.drawn == Drawn.UNKNOWN).any():
        answers = sampling.with_known_draws(answers, checked, _with_probability(unaided, sample))
    if unaided.tree is not None:
        answers = unaided.tree.completed(answers)
    checked = _with_answers(unaided, answers, checked)
    if stored is None:
        _warn_of_picked(answers)

    judge, fold_judges = unaided, [unaided] * FOLDS
    if stored is None and (checked.drawn >= Drawn.BLINDLY).any():
        judge = fit_to_answers(unaided, checked)
        checked, fold_judges = _cross_fit(unaided, checked)
        judge = _with_cut(judge, sample, checked)
    decided = pairs.map(partial(apply_judge, judge, answers, rules)).persist()
    return Judgement(decided, judge, rules, answers, census, unaided, checked, fold_judges)


def apply_judge(judge: Judge, answers: Answers, rules: Rules, pairs: Pairs) -> Pairs:
    return decide(_with_probability(judge, _with_answers(judge, answers, pairs)), judge, rules)


def without_answers(checked: Pairs, judge: Judge, rules: Rules) -> Pairs:
    """What would have become of the checked rows, had nobody checked them."""
    return decide(replace(checked, answer=np.zeros_like(checked.answer)), judge, rules)


def fold_of(checked: Pairs) -> Array:
    """The fold of each of the checked rows."""
    return np.arange(len(checked.index)) % FOLDS


def _warn_of_picked(answers: Answers) -> None:
    is_picked = (answers.drawn == Drawn.BY_HAND) & (answers.sources >= 0)
    is_picked &= ~np.isin(answers.rows, answers.rows[answers.drawn >= Drawn.BLINDLY])
    if (n_rows := len(np.unique(answers.rows[is_picked]))) >= ENOUGH_CHECKS:
        warnings.warn(
            f"The answers on {n_rows:,} rows look picked, not drawn at random. They are obeyed, "
            "but say nothing about other rows. Answers on random rows do.",
            TagsiftWarning,
            stacklevel=4,
        )


def _with_answers(judge: Judge, answers: Answers, pairs: Pairs) -> Pairs:
    """An answer may bring a pair, which may bring its parent, which may have an answer."""
    pairs = answers.entered_in(pairs)
    return pairs if judge.tree is None else answers.entered_in(judge.tree.with_ancestors(pairs))


def _with_probability(judge: Judge, pairs: Pairs) -> Pairs:
    return replace(pairs, probability=judge.probability(pairs))


def _cross_fit(unaided: Judge, checked: Pairs) -> tuple[Pairs, list[Judge]]:
    folds, judges, held_out = fold_of(checked), [], np.empty(len(checked), np.float32)
    for fold in range(FOLDS):
        judges.append(fit_to_answers(unaided, checked.take(np.flatnonzero(folds != fold))))
        unseen = checked.take(np.flatnonzero(folds == fold))
        held_out[folds[checked.rows] == fold] = judges[-1].probability(unseen)
    return replace(checked, probability=held_out), judges


def _with_cut(judge: Judge, sample: Pairs, checked: Pairs) -> Judge:
    """Choose how boldly to change tags. Only whole rows show what is missing, and so the F1."""
    is_whole = checked.row_drawn >= Drawn.BLINDLY
    if is_whole.sum() < ENOUGH_CHECKS:
        return judge
    cut = best_cut(judge.probability(sample))
    judge = replace(judge, cut=float(np.clip(cut, *_CUTS)), margin=_MARGIN, knows_recall=True)
    rows = checked.take(np.flatnonzero(is_whole))
    is_true = rows.answer > 0
    before, after = (
        (tags & is_true).sum() / max(tags.sum() + is_true.sum(), 1)
        for tags in (rows.given, without_answers(rows, judge, Rules()).kept)
    )
    return judge if after > before else replace(judge, margin=_CAUTIOUS_MARGIN)


def best_cut(probability: Array) -> float:
    """The cut with the highest expected F1, which is half that F1 (Lipton et al. 2014)."""
    cut, n_true = 0.5, probability.sum(dtype=float)
    for _ in range(5):
        chosen = probability[probability >= cut]
        cut = chosen.sum(dtype=float) / max(len(chosen) + n_true, 1)
    return float(cut)
