"""The review's only contact with the audit: score once, then judge again after every answer."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import TagsiftWarning
from tagsift.auditing.checks import Checks, draw_spot_check, random_prefix, read_checks
from tagsift.auditing.judging import Judged, Policy, judge, sum_up
from tagsift.auditing.judging.verdicts import DROP, TagVerdicts
from tagsift.auditing.parts import InMemory
from tagsift.auditing.scoring import Scores, score
from tagsift.auditing.writing import write
from tagsift.review.ledger import Answers, Lines
from tagsift.review.worth import taught_by

_STORED_JUDGE = "With --model your answers are obeyed and measured, but the judge does not learn."


class Opinion:
    """What the judge makes of every tag, given some answers and a cut."""

    def __init__(self, judged: Judged) -> None:
        self._judged = judged
        [verdicts] = judged.verdicts
        self.given: TagVerdicts = verdicts.given  # in the order of `Lines`
        self.missing: TagVerdicts = verdicts.missing
        self.cut, self.warnings = judged.policy.cut, judged.warnings
        if judged.scores.scorer.model is not None:
            self.warnings = [*self.warnings, _STORED_JUDGE]
        self.n_random = int(judged.checks.is_random.sum())

    @property
    def measured(self) -> dict[str, Any] | None:
        """The first use takes ten more refits."""
        return self._judged.measured

    @cached_property
    def worth(self) -> Array:
        """The errors that a check of each line is expected to mend, its own among them."""
        [scored] = self._judged.scores.scored
        return self.risk + taught_by(self._judged.judge, scored.lines, self.given.checked != 0)

    @cached_property
    def risk(self) -> Array:
        """The probability that each line's verdict is wrong."""
        return np.where(self.dropped, self.given.confidence, 1 - self.given.confidence)

    @cached_property
    def dropped(self) -> Array:
        return self.given.verdict == DROP

    @cached_property
    def likeliest_missing(self) -> Array:
        return np.argsort(-self.missing.confidence, kind="stable")


class Auditor:
    """Its methods may run in any thread. `seed` orders the spot check."""

    def __init__(
        self,
        parts: InMemory,
        scores: Scores,
        policy: Policy,
        seed: int,
        inputs: Sequence[Path] = (),
    ) -> None:
        self.data, self.name, self.seed = parts.data, parts.name, seed
        self.lines = Lines(self.data)
        self.spot_check = self.lines.find_all(*draw_spot_check(parts, len(self.lines), seed))
        self._parts, self._scores, self._policy, self._inputs = parts, scores, policy, inputs

    def judge(self, answers: Answers, cut: float | None = None) -> Opinion:
        return Opinion(judge(self._scores, self._checks(answers), self._policy_at(cut)))

    def write(self, answers: Answers, cut: float | None, folder: Path) -> list[Path]:
        """As ``tagsift audit --verified`` would. It fits again, so that the tagger learns too."""
        checks = self._checks(answers)
        judged = judge(
            score(self._parts, self._scores.scorer, checks), checks, self._policy_at(cut)
        )
        return write(sum_up(judged), folder, self._inputs)

    def digest(self, answers: Answers, cut: float | None) -> str:
        """It differs for other answers or another policy."""
        others = sorted(item for item in answers.others.items() if item[1])
        rest = repr((others, self._policy_at(cut))).encode(errors="replace")
        return hashlib.sha256(answers.values.tobytes() + rest).hexdigest()

    def read(self, path: Path) -> Checks:
        checks = read_checks([path], self._parts, self.seed)
        for caution in checks.warnings:
            warnings.warn(caution, TagsiftWarning, stacklevel=2)
        return checks

    def _policy_at(self, cut: float | None) -> Policy:
        return self._policy if cut is None else replace(self._policy, drop_below=cut)

    def _checks(self, answers: Answers) -> Checks:
        is_sampled = answers.in_spot_check & (answers.values != 0)
        is_sampled[self.spot_check[random_prefix(is_sampled[self.spot_check]) :]] = False
        lines = np.flatnonzero(answers.values)
        others = [(*cell, value) for cell, value in answers.others.items() if value]
        rows, tags, values = np.array(others, int).reshape(-1, 3).T
        return Checks(
            np.append(self.lines.rows[lines], rows),
            np.append(self.lines.tags[lines], tags),
            np.append(answers.values[lines], values).astype(np.int8),
            np.append(is_sampled[lines], np.zeros(len(others), bool)),
            self.seed,
        )
