"""Fit the judge on a sample of the rows, and give every candidate its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from tagsift.methods.fitting import final_step
from tagsift.solvers.judge import Judge, Scored, Totals, fit_judge, measure

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Sample:
    """Random rows and those with a check. The arrays follow the lines."""

    scored: ScoredPart
    answers: Array
    is_random: Array
    is_drawn: Array


@dataclass(frozen=True)
class Judged:
    """`verdicts` has the `Verdicts` of each part, which on a cluster stay there."""

    scores: Scores
    checks: Checks
    policy: Policy
    judge: Judge
    verdicts: Sequence[Any]
    sample: Sample

    @property
    def warnings(self) -> list[str]:
        # A stored judge's are about the rows that it was trained on.
        of_judge = [] if self.scores.scorer.model is not None else self.judge.warnings
        return list(dict.fromkeys([*self.scores.warnings, *self.checks.warnings, *of_judge]))

    @property
    def has_probabilities(self) -> bool:
        """Another method's own confidences are only scores, unless it estimates the noise."""
        return self.judge.is_calibrated or hasattr(final_step(self.scores.model), "noise_rate_")

    @cached_property
    def measured(self) -> dict[str, Any] | None:
        """What the random checks show."""
        if not self.sample.is_random.any():
            return None
        is_true, confidence, kept, spared = self._held_out(self.policy.drop_below)
        return measure(is_true, confidence, kept | spared, self._totals([None])[0])

    def measure_cuts(self, cuts: Sequence[float]) -> list[dict[str, Any] | None]:
        """What they would show at other `cuts`."""
        if not self.sample.is_random.any():
            return [None] * len(cuts)
        is_true, confidence, kept, spared = self._held_out(0)
        return [
            measure(is_true, confidence, kept & (confidence >= cut) | spared, totals)
            for cut, totals in zip(cuts, self._totals(cuts), strict=True)
        ]

    def _held_out(self, cut: float | None) -> tuple[Array, Array, Array, Array]:
        """Of each random check: its answer, and what would have become of its tag without it."""
        sample, lines = self.sample, np.flatnonzero(self.sample.is_random)
        rows = np.unique(sample.scored.lines.rows[sample.answers != 0])
        within = sample.scored.lines.lines_in(rows)
        scored, answers = sample.scored.take(rows), sample.answers[within]
        lines = within.searchsorted(lines)
        confidence, kept, _ = self.judge.verdicts(scored.lines, None, cut)
        if self.scores.scorer.model is None:
            confidence[lines], kept[lines] = self.judge.held_out(scored.lines, answers, lines, cut)
        protected = self.policy.protected(self.scores.parts)
        spared = self.policy.spares(protected, scored, confidence, 0 * answers, rows[:0])
        spared |= ~self.judge.can_judge(scored.lines)
        return answers[lines] > 0, confidence[lines], kept[lines], spared[lines]

    def _totals(self, cuts: Sequence[float | None]) -> list[Totals]:
        found = self.scores.parts.map(partial(_totals, cuts), self.verdicts, doing="Measuring")
        return [reduce(add, of_cut) for of_cut in zip(*found, strict=True)]


def judge(scores: Scores, checks: Checks, policy: Policy) -> Judged:
    """The quick step, which may be repeated with other checks or another policy."""
    parts, stored = scores.parts, scores.scorer.model
    take = partial(_sample_part, checks, _SAMPLE_ROWS / parts.n_rows)
    sample = _join(list(parts.map(take, scores.scored, doing="Drawing the judge's sample")))
    if stored is None:
        knowledge = scores.scorer.knowledge
        fitted = fit_judge(sample.scored.lines, sample.answers, drawn=sample.is_drawn, **knowledge)
    else:
        fitted = stored.judge_
    decide = partial(_decide, fitted, checks, policy, policy.protected(parts))
    return Judged(scores, checks, policy, fitted, parts.keep(decide, scores.scored), sample)


def _sample_part(checks: Checks, share: float, part: Part, scored: ScoredPart) -> Sample:
    lines = scored.lines
    checks = checks.within(part.start, lines.shape[0])
    is_drawn = drawn(part.start, lines.shape[0], share)
    rows = np.flatnonzero(is_drawn | np.isin(np.arange(len(is_drawn)), checks.rows))
    taken = scored if is_drawn.all() else scored.take(rows)
    cells = rows[taken.lines.rows], taken.lines.tags
    taken = replace(taken, suggestions=None)
    return Sample(taken, checks.at(*cells), checks.random.at(*cells) != 0, is_drawn[cells[0]])


def _join(samples: list[Sample]) -> Sample:
    if len(samples) == 1:
        return samples[0]
    lines = Scored.join([sample.scored.lines for sample in samples])
    columns = ((s.scored.unreadable, s.answers, s.is_random, s.is_drawn) for s in samples)
    unreadable, *of_lines = map(np.concatenate, zip(*columns, strict=True))
    return Sample(ScoredPart(lines, None, unreadable), *of_lines)


def _decide(
    judge: Judge, checks: Checks, policy: Policy, protected: Array, part: Part, scored: ScoredPart
) -> Verdicts:
    lines = scored.lines
    checks = checks.within(part.start, lines.shape[0])
    answers, missing = checks.at(lines.rows, lines.tags), _missing(scored, checks)
    confidence, kept, unsure = judge.verdicts(lines, answers, policy.drop_below)
    is_open, added = answers == 0, missing.rows[missing.checked > 0]
    spared = policy.spares(protected, scored, confidence, answers, added)
    spared = is_open & (spared | (kept & ~judge.can_judge(lines)))
    survives = kept | (confidence > 0)
    if judge.max_true is not None:
        survives &= judge.verdicts(lines, answers, 0)[1]
    given = TagVerdicts(
        lines.rows.astype(np.intp),  # A search in narrower numbers would first copy them all.
        lines.tags,
        confidence.astype(float),
        np.select([~kept & ~spared, ~kept | unsure], [DROP, UNSURE], KEEP).astype(np.int8),
        answers,
        checks.random.at(lines.rows, lines.tags) != 0,
        spared,
        ~survives & ~spared,
    )
    return Verdicts(lines.shape, given, missing)


def _missing(scored: ScoredPart, checks: Checks) -> TagVerdicts:
    """The suggestions, and the checks on tags that a row was not given."""
    lines = scored.lines
    suggested = sparse.csr_array(scored.suggestions != 0).multiply(~scored.unreadable[:, None])
    named = sparse.csr_array(suggested) + (checks.matrix(lines.shape) != 0)
    rows, tags = (named > lines.matrix(np.ones(len(lines), bool))).sorted_indices().nonzero()
    checked, neither = checks.at(rows, tags), np.zeros(len(rows), bool)
    confidence = np.where(checked, checked > 0, values_at(scored.suggestions, rows, tags))
    verdict = (UNSURE + checked).astype(np.int8)
    return TagVerdicts(rows, tags, confidence.astype(float), verdict, checked, *[neither] * 3)


def _totals(cuts: Sequence[float | None], _: Part, verdicts: Verdicts) -> list[Totals]:
    """None stands for the verdicts as they are."""
    given = verdicts.given
    drops = (given.verdict == DROP if cut is None else given.dropped_below(cut) for cut in cuts)
    return [Totals.of(given.confidence, ~dropped, given.checked != 0) for dropped in drops]
