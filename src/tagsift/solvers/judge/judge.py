"""The judge: two views of the noise, averaged by how well each explains the evidence."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.solvers.judge import prior
from tagsift.solvers.judge.crowd import Crowd, LabellerCounts, fit_crowd
from tagsift.solvers.judge.scored import Scored
from tagsift.solvers.judge.views import Design, View

DROP_BELOW, KEEP_FROM = 0.4, 0.6
# A handful of checks are often just the exceptions that somebody noticed among right verdicts,
# so each has its full say only from this number.
ENOUGH_CHECKS = 20
_SHARE_DEVIATION = 0.3  # of the log odds of a share that a user states
_FOLDS = 10


@storable("judge")
@dataclass(frozen=True)
class Judge:
    """All that was learnt about the noise. It judges any rows that the same scorer scored."""

    centre: Array  # of the signals
    typical: float  # the log odds of a line whose tag is too rare to have its own
    unchecked: list[View]  # what the votes and the user's statements gave
    views: list[View]  # the same after the checks
    max_true: int | None = None
    crowd: Crowd | None = None
    n_checks: int = 0
    defers: bool = False  # to another method's own verdicts, for want of evidence
    warnings: list[str] = field(default_factory=list)

    @property
    def is_calibrated(self) -> bool:
        return not self.defers or self.n_checks >= ENOUGH_CHECKS

    @property
    def beliefs(self) -> Array:
        """The probabilities that noise falls at random, and that it follows the features."""
        return softmax([view.log_belief for view in self.views])

    def confidence(self, scored: Scored) -> Array:
        """The probability that each line is true, its own answer aside."""
        if not self.is_calibrated and scored.own is not None:
            return scored.own[:, 0]
        design = self.design(scored)
        each = [view.log_odds(design, design.bases[:, at]) for at, view in enumerate(self.views)]
        return _within_cap(scored, self.beliefs @ expit(each), self.max_true)

    def can_judge(self, scored: Scored) -> Array:
        """Whether there is enough evidence on each line to drop it."""
        judgeable = scored.judgeable & (scored.informed or self.n_checks >= ENOUGH_CHECKS)
        return judgeable if self.crowd is None else judgeable | (scored.voters > 1)

    def verdicts(
        self, scored: Scored, answers: Array | None = None, drop_below: float | None = None
    ) -> tuple[Array, Array, Array]:
        """Each line's confidence, and whether it is kept and is unsure. Answers are obeyed."""
        answers = _with_copies(scored, answers)
        confidence = _obeying(scored, self.confidence(scored), answers, self.max_true)
        if not self.is_calibrated and scored.own is not None and drop_below is None:
            kept, unsure = scored.own[:, 1:].T > 0
        else:
            sound = self.can_judge(scored)
            kept = confidence >= (DROP_BELOW if drop_below is None else drop_below)
            if self.max_true is not None:
                kept &= _rank_in_row(scored, confidence) < self.max_true
            kept, unsure = kept | ~sound, (confidence < KEEP_FROM) | ~sound
        kept = np.where(answers == 0, kept, answers > 0)
        return confidence, kept, kept & unsure & (answers == 0)

    def with_checks(self, scored: Scored, answers: Array) -> "Judge":
        """Learn from `answers` in place of any earlier ones. Only the checked rows are read."""
        if not answers.any():
            return replace(self, views=self.unchecked, n_checks=0)
        rows = np.unique(scored.rows[answers != 0])
        answers = answers[scored.lines_in(rows)]
        design, is_true = self.design(scored.take(rows))[answers != 0], answers[answers != 0] > 0
        say = min(len(is_true) / ENOUGH_CHECKS, 1) ** 3
        views = []
        for view, base in zip(self.unchecked, design.bases.T, strict=True):
            fitted, evidence = view.checked(design, base, is_true, say)
            views.append(replace(fitted, log_belief=view.log_belief + evidence))
        return replace(self, views=views, n_checks=len(is_true))

    def held_out(
        self, scored: Scored, answers: Array, lines: Array, drop_below: float | None = None
    ) -> tuple[Array, Array]:
        """The confidence of `lines`, and whether each is kept, by judges that did not see them."""
        rows = np.unique(scored.rows[answers != 0])
        within = scored.lines_in(rows)
        scored, answers, lines = scored.take(rows), answers[within], within.searchsorted(lines)
        confidence, kept = np.empty(len(lines)), np.empty(len(lines), bool)
        for fold in range(min(_FOLDS, len(lines))):
            held, others = lines[fold::_FOLDS], answers.copy()
            others[held] = 0
            # The full count decides which lines may be dropped, as it does in the audit.
            judge = replace(self.with_checks(scored, others), n_checks=self.n_checks)
            found, is_kept, _ = judge.verdicts(scored, None, drop_below)
            confidence[fold::_FOLDS], kept[fold::_FOLDS] = found[held], is_kept[held]
        return confidence, kept

    def labellers(self, scored: Scored, answers: Array | None = None) -> LabellerCounts | None:
        if self.crowd is None or scored.votes is None or scored.votes.shape[1] == 1:
            return None
        return LabellerCounts.of(scored, self.verdicts(scored, answers)[0], self.crowd)

    def design(self, scored: Scored) -> Design:
        ones, is_rare = np.ones(len(scored), np.float32), ~scored.judgeable
        signals = scored.signals - self.centre
        signals[is_rare, :-1] = 0
        log_odds = np.where(is_rare, self.typical, scored.log_odds) + scored.named_log_odds
        bases = np.outer(log_odds, [view.trust for view in self.unchecked])
        if self.crowd is not None and scored.votes is not None:
            echoes = scored.voters[:, None] ** [view.echo for view in self.unchecked]
            bases += self.crowd.evidence(scored)[:, None] / echoes
        terms = np.column_stack([ones, signals, is_rare])
        local = np.column_stack([ones, scored.positions[scored.rows]])
        return Design(scored.tags, terms, local, bases)


def fit_judge(
    scored: Scored,
    answers: Array | None = None,
    *,
    wrong_share: float | None = None,
    max_true: int | None = None,
    drawn: Array | None = None,
) -> Judge:
    """Learn from the votes, from what the user states, and from `answers`: +1, -1 or 0 a line.

    `drawn` marks the lines of a random sample of rows, where other rows came along for checks.
    """
    sample = scored if drawn is None or drawn.all() else scored.take(np.unique(scored.rows[drawn]))
    judge = _unaided(sample, max_true)
    if len(sample) and sample.votes is not None:
        judge = _with_votes(judge, sample)
    if len(sample) and wrong_share is not None:
        judge = _with_share(judge, sample, wrong_share)
    elif len(sample) and max_true is not None:
        judge = _with_share(judge, sample, _share_under_cap(judge, sample))
    is_told = wrong_share is not None or max_true is not None or sample.votes is not None
    judge = replace(judge, defers=scored.own is not None and not is_told)
    if answers is None or not answers.any():
        return judge
    checked = judge.with_checks(scored, answers)
    return replace(checked, warnings=_cautions(judge, checked, scored, answers, wrong_share))


def _unaided(scored: Scored, max_true: int | None) -> Judge:
    known = scored.judgeable
    centre = scored.signals.sum(axis=0, where=known[:, None], dtype=float) / max(known.sum(), 1)
    typical = logit((expit(scored.log_odds[known]).sum(dtype=float) + 1) / (known.sum() + 2))
    views = prior.prior_views()
    return Judge(centre.astype(np.float32), float(typical), views, views, max_true)


def _with_votes(judge: Judge, scored: Scored) -> Judge:
    """Learn the labellers' rates, and from them how many tags are wrong.

    Only the random view teaches them. The other sees how many tags a row has, and so who gave them.
    """
    random, other = judge.unchecked
    design = judge.design(scored)
    crowd, shift = fit_crowd(scored, design.bases[:, 0], random.deviations[0])
    judge = replace(judge, crowd=crowd)
    design = judge.design(scored)
    true_share = expit(design.bases[:, 0] + shift).mean()
    level = _shift_to(scored, other.log_odds(design, design.bases[:, 1]), true_share, None)
    # Wrong tags that the features missed speak against the random view, but the votes rest on it,
    # so it keeps half the belief. Lone labellers who show no such tags say nothing of the level.
    surprise = float(shift / random.deviations[0]) ** 2 / 2
    known = max((scored.voters > 1).mean(), 1 - np.exp(-surprise))
    lost = min(surprise, random.log_belief - other.log_belief)
    views = [random.shifted(shift, -lost), other.shifted(known * level, 0)]
    return replace(judge, unchecked=views, views=views)


def _with_share(judge: Judge, scored: Scored, wrong_share: float) -> Judge:
    """Move each view's level to the share. The less a view must move, the more it is believed."""
    design, views = judge.design(scored), []
    for view, base in zip(judge.unchecked, design.bases.T, strict=True):
        shift = _shift_to(scored, view.log_odds(design, base), 1 - wrong_share, judge.max_true)
        variance = view.deviations[0] ** 2 + _SHARE_DEVIATION**2
        moved = view.shifted(shift, -float(shift**2 / variance + np.log(variance)) / 2)
        views.append(replace(moved, deviations=np.r_[_SHARE_DEVIATION, view.deviations[1:]]))
    return replace(judge, unchecked=views, views=views)


def _shift_to(scored: Scored, log_odds: Array, true_share: float, max_true: int | None) -> float:
    """What to add to `log_odds` for that mean. A cap on the rows may allow only less."""
    reach = scored.row_sums(np.ones(len(scored))).clip(0, max_true).sum() / len(scored)
    true_share = min(max(true_share, 1e-3), reach - 1e-3)
    return float(brentq(lambda shift: expit(log_odds + shift).mean() - true_share, -99, 99))


def _share_under_cap(judge: Judge, scored: Scored) -> float:
    """A cap on each row's true tags says how many tags are wrong, at the least."""
    return 1 - float(judge.confidence(scored).mean())


def _within_cap(scored: Scored, confidence: Array, room: Array | int | None) -> Array:
    """Scale down the rows that expect more true tags than they have room for."""
    if room is None:
        return confidence
    return confidence * np.minimum(room / (scored.row_sums(confidence) + 1e-12), 1)[scored.rows]


def _obeying(scored: Scored, confidence: Array, answers: Array, max_true: int | None) -> Array:
    room = None if max_true is None else (max_true - scored.row_sums(answers > 0)).clip(0)
    return _within_cap(scored, confidence * (answers == 0), room) + (answers > 0)


def _rank_in_row(scored: Scored, confidence: Array) -> Array:
    rank = np.empty(len(scored), int)
    firsts = scored.rows.searchsorted(scored.rows)
    rank[np.lexsort((-confidence, scored.rows))] = np.arange(len(scored)) - firsts
    return rank


def _with_copies(scored: Scored, answers: Array | None) -> Array:
    """A check of one copy of a row holds for the others, unless their checks disagree."""
    if answers is None:
        return np.zeros(len(scored), np.int8)
    if scored.originals is None or not answers.any():
        return answers
    cells = scored.originals[scored.rows].astype(np.int64) * scored.shape[1] + scored.tags
    agreed = np.isin(cells, cells[answers > 0]).astype(np.int8) - np.isin(cells, cells[answers < 0])
    return np.where(answers == 0, agreed, answers)


def _cautions(
    before: Judge, after: Judge, scored: Scored, answers: Array, wrong_share: float | None
) -> list[str]:
    cautions, n_checks, is_open = [], after.n_checks, answers == 0
    (_, was_kept, _), (confidence, is_kept, _) = before.verdicts(scored), after.verdicts(scored)
    changed = (was_kept != is_kept)[is_open].sum() / max(is_open.sum(), 1)
    all_contrary = (was_kept[~is_open] != (answers[~is_open] > 0)).all()
    all_alike = len(np.unique(answers[~is_open])) == 1
    if changed > 0.05 and (n_checks < ENOUGH_CHECKS or all_contrary or all_alike):
        which = ", all with the same answer," if all_alike else ""
        which = ", all against the earlier verdict," if all_contrary else which
        cautions.append(
            f"Only {n_checks:,} checks{which} changed {changed:.0%} of the other verdicts. "
            "Checks that were picked for their answers mislead. The first 30 or more lines of the "
            "spot check are a fair sample."
        )
    found = 1 - float(confidence.mean())
    if wrong_share is not None and abs(found - wrong_share) > 0.1:
        cautions.append(
            f"The checks put the share of wrong tags near {found:.0%}, not at the "
            f"{wrong_share:.0%} that was stated."
        )
    return cautions
