"""Fit the judge on a sample of the rows, and give every candidate its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, values_at
from tagsift.auditing.checks import Checks
from tagsift.auditing.judging.policy import Policy
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE, TagVerdicts, Verdicts
from tagsift.auditing.parts import Part, drawn
from tagsift.auditing.scoring import ScoredPart, Scores
from tagsift.solvers.judge import Judge, Scored, Totals, fit_judge, measure

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Judged:
    """`verdicts` has the `Verdicts` of each part, which on a cluster stay there."""

    scores: Scores
    checks: Checks
    policy: Policy
    judge: Judge
    verdicts: Sequence[Any]

    @property
    def warnings(self) -> list[str]:
        # A stored judge's are about the rows that it was trained on.
        of_judge = [] if self.scores.scorer.model is not None else self.judge.warnings
        return list(dict.fromkeys([*self.scores.warnings, *self.checks.warnings, *of_judge]))

    @cached_property
    def measured(self) -> dict[str, Any] | None:
        """What the random checks show."""
        return self.measure([None], self.policy.drop_below)[0]

    def measure(self, cuts: Sequence[float | None], lowest: float | None) -> list[Any]:
        """What they would show at each of the `cuts`, of which none is below the `lowest`."""
        if not self.checks.is_random.any():
            return [None] * len(cuts)
        parts, (rows, scored) = self.scores.parts, _sample(self.scores, self.checks, 0)
        lines, cells = scored.lines, (rows, scored.lines.tags)
        answers, random = self.checks.at(*cells), np.flatnonzero(self.checks.random.at(*cells))
        # What would have become of each randomly checked tag without its check.
        confidence, kept, _ = self.judge.verdicts(lines, None, lowest)
        if self.scores.scorer.model is None:
            confidence[random], kept[random] = self.judge.held_out(lines, answers, random, lowest)
        spared = self.policy.spares(self.policy.protected(parts), scored, confidence, 0 * answers)
        spared |= ~self.judge.can_judge(lines)
        totals = parts.map(partial(_totals, cuts), self.verdicts, doing="Measuring")
        figures = []
        for cut, of_parts in zip(cuts, zip(*totals, strict=True), strict=True):
            stays = spared | (kept & (confidence >= (cut or 0)))
            checked = answers[random] > 0, confidence[random], stays[random]
            figures.append(measure(*checked, reduce(add, of_parts)))
        return figures


def judge(scores: Scores, checks: Checks, policy: Policy) -> Judged:
    """The quick step, which may be repeated with other checks or another policy."""
    parts, scorer = scores.parts, scores.scorer
    if scorer.model is None:
        share = _SAMPLE_ROWS / parts.shape[0]
        rows, sample = _sample(scores, checks, share)
        answers = checks.at(rows, sample.lines.tags)
        fitted = fit_judge(sample.lines, answers, drawn=drawn(rows, share), **scorer.knowledge)
    else:
        fitted = scorer.model.judge_
    decide = partial(_decide, fitted, checks, policy, policy.protected(parts))
    return Judged(scores, checks, policy, fitted, parts.keep(decide, scores.scored))


def _sample(scores: Scores, checks: Checks, share: float) -> tuple[Array, ScoredPart]:
    """The checked rows and a random `share` of all, with each line's row among all the rows."""
    take = partial(_sample_part, checks.rows, share)
    found = scores.parts.map(take, scores.scored, doing="Drawing the judge's sample")
    rows, lines, unreadable = zip(*found, strict=True)
    joined = lines[0] if len(lines) == 1 else Scored.join(lines)
    return np.concatenate(rows)[joined.rows], ScoredPart(joined, None, np.concatenate(unreadable))


def _sample_part(checked: Array, share: float, part: Part, scored: ScoredPart) -> tuple[Any, ...]:
    rows = np.arange(scored.lines.shape[0]) + part.start
    taken = np.flatnonzero(drawn(rows, share) | np.isin(rows, checked))
    lines = scored.lines if share >= 1 else scored.lines.take(taken)
    return rows[taken], lines, scored.unreadable[taken]


def _decide(
    judge: Judge, checks: Checks, policy: Policy, protected: Array, part: Part, scored: ScoredPart
) -> Verdicts:
    lines, missing = scored.lines, _missing(scored, checks, part.start)
    rows = lines.rows.astype(np.intp)  # A search in narrower numbers would first copy them all.
    answers = checks.at(rows + part.start, lines.tags)
    confidence, kept, unsure = judge.verdicts(lines, answers, policy.drop_below)
    added = missing.rows[missing.checked > 0]
    spared = policy.spares(protected, scored, confidence, answers, added)
    spared = (answers == 0) & (spared | (kept & ~judge.can_judge(lines)))
    survives = kept | (confidence > 0)
    if judge.max_true is not None:
        survives &= judge.verdicts(lines, answers, 0)[1]
    unsure = unsure | (spared & scored.unreadable[rows])
    verdict = np.select([~kept & ~spared, ~kept | unsure], [DROP, UNSURE], KEEP).astype(np.int8)
    is_random = checks.random.at(rows + part.start, lines.tags) != 0
    columns = confidence.astype(float), verdict, answers, is_random, spared, ~survives & ~spared
    return Verdicts(lines.shape, TagVerdicts(rows, lines.tags, *columns), missing)


def _missing(scored: ScoredPart, checks: Checks, start: int) -> TagVerdicts:
    """The suggestions, and the checks on tags that a row was not given."""
    lines = scored.lines
    suggested = sparse.csr_array(scored.suggestions != 0).multiply(~scored.unreadable[:, None])
    named = sparse.csr_array(suggested) + (checks.matrix(lines.shape, start) != 0)
    rows, tags = (named > lines.matrix(np.ones(len(lines), bool))).sorted_indices().nonzero()
    checked, neither = checks.at(rows.astype(np.intp) + start, tags), np.zeros(len(rows), bool)
    confidence = np.where(checked, checked > 0, values_at(scored.suggestions, rows, tags))
    verdict = (UNSURE + checked).astype(np.int8)
    return TagVerdicts(rows, tags, confidence.astype(float), verdict, checked, *[neither] * 3)


def _totals(cuts: Sequence[float | None], _: Part, verdicts: Verdicts) -> list[Totals]:
    given = verdicts.given
    return [Totals.of(given.confidence, ~given.dropped_below(c), given.checked != 0) for c in cuts]
