"""Which answers of a sheet are a random sample of the data as it is now.

They are those from its top, as long as few lines were skipped. A line whose row has gone leaves the
sample, as the row left the data. Rows that were added since had no chance to be drawn, so the next
sheet asks for their share first. Until then, the intervals widen to allow for them.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tagsift.auditing.checks.matching import Matched
from tagsift.auditing.checks.random_order import random_prefix
from tagsift.auditing.checks.stamps import ROW_CHECK, Draw
from tagsift.auditing.wording import percent, plural
from tagsift.judge import OTHER_TAGS
from tagsift.migrations import sheets as old_sheets

# So many changed or deleted lines are no accident.
_SEVERAL = 3
# More lines than this may be skipped only if the answers on the others go both ways.
_FEW_SKIPPED = 0.1
_MANY_NEW = 0.1
# So many lines about new rows can measure by themselves, with old ones in proportion.
_ENOUGH_NEW = 30


class Question(NamedTuple):
    row: int
    tag: int  # after the merges; `OTHER_TAGS` for the whole row


@dataclass(frozen=True)
class Sample:
    """The answered top of a sheet."""

    seed: int
    questions: list[Question] = field(default_factory=list)  # in order, skipped ones too
    answered: frozenset[Question] = frozenset()
    needs: int = 0  # how many lines it would have, had all of today's rows been there to draw

    @property
    def unsampled(self) -> float:
        """The share of the data that the answers do not speak for: new rows, and skipped ones."""
        return 1 - len(self.answered) / max(self.needs, len(self.questions), 1)


class Sheet:
    """The lines of one draw, from however many files."""

    def __init__(self, draw: Draw, lines: list[Matched], targets: list[int]) -> None:
        self.draw, self.lines, self._targets = draw, lines, targets
        self.name = draw.kind.replace("-", " ")
        self.cautions: list[str] = []

    def question(self, each: Matched) -> Question | None:
        if each.row is None:
            return None
        is_whole = each.tag == OTHER_TAGS
        return Question(each.row.position, each.tag if is_whole else self._targets[each.tag])

    def is_spent(self) -> bool:
        """Whether the data was corrected with these answers, or cleaned since the sheet was drawn.

        The checked rows are then better than the others.
        """
        drawn = [each for each in self.lines if each.line.stamp and not each.line.stamp.is_filled]
        changed = [each for each in drawn if each.was_changed]
        gone, there = (
            [each.is_correction for each in drawn if each.values and (each.row is None) == is_gone]
            for is_gone in (True, False)
        )
        were_wrong_rows_deleted = len(gone) >= _SEVERAL and all(gone) and not any(there)
        was_obeyed = any(each.is_correction for each in changed)
        if is_spent := was_obeyed or were_wrong_rows_deleted or len(changed) >= _SEVERAL:
            self.cautions.append(
                f"The tags have been corrected since this {self.name} was drawn "
                f"({(changed or drawn)[0].line.where}). Its answers are obeyed, but it measures "
                "nothing here: answer the new one."
            )
        return is_spent

    def sample(self, population: int) -> Sample:
        """`population` is the number of rows, or of given tags, that the data has now."""
        drawn_from, by_line = self._numbered(population)
        length = self._random_length(by_line)
        top = {line: each for line, each in sorted(by_line.items()) if line <= length}
        needs = max(length, self.draw.needs) if length else 0
        n_old, n_new = self.draw.carried, length - self.draw.carried
        if length < needs and n_new >= _ENOUGH_NEW:
            n_kept = round(n_old * n_new / (needs - n_old))
            top = {line: each for line, each in top.items() if not n_kept < line <= n_old}
            needs = n_kept + n_new
        questions = list(dict.fromkeys(filter(None, map(self.question, top.values()))))
        answered = {self.question(each) for each in top.values() if each.values}
        needs = round(needs * population / drawn_from)
        sample = Sample(self.draw.seed, questions, frozenset(filter(None, answered)), needs)
        self._caution(by_line, length, sample)
        return sample

    def _numbered(self, population: int) -> tuple[int, dict[int, Matched]]:
        """What the sheet was drawn from, and its lines by their numbers."""
        lines = sorted(self.lines, key=lambda each: bool(each.values))  # An answered twin wins.
        numbers = [each.line.stamp.line if each.line.stamp else 0 for each in lines]
        drawn_from = self.draw.population
        if not drawn_from and self.draw.kind != ROW_CHECK:
            shown = [(each.line.row.id, each.line.tag or "") for each in lines]
            drawn_from, numbers = old_sheets.spot_check_lines(shown, self.draw.seed, population)
        by_line = {number: each for number, each in zip(numbers, lines, strict=True) if number}
        return drawn_from or population, by_line

    def _random_length(self, by_line: dict[int, Matched]) -> int:
        """It ends on a line that the person answered, since filled ones may have been picked."""
        last = max((line for line, each in by_line.items() if _is_typed(each)), default=0)
        # A run that is mostly gaps is no sample, however long.
        answered, typed = np.zeros((2, min(last, 10 * len(by_line)) + 1), bool)
        for line, each in by_line.items():
            if line <= last:
                at = min(line, len(answered)) - 1
                answered[at], typed[at] = bool(each.values), _is_typed(each)
        kinds = {each.is_correction for each in by_line.values() if _is_typed(each)}
        length = random_prefix(answered) if kinds - {True} and kinds - {False} else None
        length = random_prefix(answered, _FEW_SKIPPED) if length is None else length
        return int(np.flatnonzero(typed[:length]).max(initial=-1)) + 1

    def _caution(self, by_line: dict[int, Matched], length: int, sample: Sample) -> None:
        n_late = sum(line > length and _is_typed(each) for line, each in by_line.items())
        top = [each for line, each in by_line.items() if line <= length]
        n_gone = sum(each.row is None for each in top)
        n_skipped = length - sum(bool(each.values) or each.row is None for each in top)
        n_new = sample.needs - len(sample.questions) - (length - len(top))
        if n_skipped:
            self.cautions.append(
                f"Of the first {length:,} lines of the {self.name}, {n_skipped:,} went unanswered. "
                "The intervals are wider for that."
            )
        if n_late:
            self.cautions.append(
                f"In the {self.name}, the estimate leaves out {plural(n_late, 'answer')}, because "
                "too many earlier lines are blank. They are obeyed. Fill in the lines above them, "
                "and they count too."
            )
        # After a deletion, the sample is a little too small or too large by chance.
        if n_new > max(_MANY_NEW * sample.needs, 2 * n_gone**0.5):
            self.cautions.append(
                f"About {percent(n_new / sample.needs)} of the data is newer than the answers of "
                f"the {self.name}, which measure only the rest. The intervals are wider for that, "
                f"until you answer the new sheet down to its line {sample.needs:,}."
            )


def _is_typed(each: Matched) -> bool:
    return bool(each.values and each.line.stamp and not each.line.stamp.is_filled)
