"""What a store holds, and what all the answers on one row come to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from tagsift.judge import OTHER_TAGS, Answers, Drawn

How: TypeAlias = Literal[
    "random",  # asked blind, in a random order
    "passed",  # no answer: the random order came to a question that was already answered
    "chosen",  # by the queue, among all tags
    "second",  # a colleague's question, asked again blind
    "picked",  # while working through one tag
    "edit",  # on the row's own screen
    "bulk",
    "settle",  # a disagreement
    "spent",  # it was random, but the data has since been corrected with it
    "unknown",  # a line of a file that does not say how it was drawn
    "revise",  # a line of a file that replaces an earlier round's
]
DRAWN: dict[How, Drawn] = {
    "random": Drawn.AT_RANDOM,
    "passed": Drawn.AT_RANDOM,
    "chosen": Drawn.BLINDLY,
    "unknown": Drawn.UNKNOWN,
}


class Action(NamedTuple):
    """What one undo takes back."""

    id: int
    reviewer: str  # empty for the command line
    time: str
    file: str | None  # from which its answers were imported
    n_rows: int | None  # that the data had then, if the store says


class Answer(NamedTuple):
    """What one action says of one row."""

    action: Action
    row: int  # the position among all the rows
    how: How
    # For each tag: +1 for true, -1 for false, 0 if it was skipped. A whole row has `OTHER_TAGS`.
    values: dict[int, int]

    def on(self, tag: int) -> int | None:
        """None if the question did not cover the tag."""
        return self.values.get(tag, self.values.get(OTHER_TAGS))


class Standing(NamedTuple):
    """Where one row stands."""

    answers: list[Answer]  # those that count for some tag
    agreed: dict[int, tuple[int, Drawn, int]]  # each tag's value, way of drawing and source
    disputed: list[int]

    @classmethod
    def of(cls, history: Sequence[Answer]) -> Self:
        counted: list[Answer] = []
        agreed, disputed = {}, []
        for tag in sorted({tag for answer in history for tag in answer.values}):
            asked = [answer for answer in history if answer.on(tag) is not None]
            answers = _that_count([answer for answer in asked if answer.on(tag)])
            counted += [answer for answer in answers if answer not in counted]
            values = {answer.on(tag) or 0 for answer in answers}
            if len(values) > 1:
                disputed.append(tag)
            elif values:
                # A row that was drawn at random stays so, wherever it is answered in the end.
                best = max(asked, key=lambda answer: DRAWN.get(answer.how, Drawn.BY_HAND))
                source = best.action.id if best.how == "unknown" else -1
                agreed[tag] = values.pop(), DRAWN.get(best.how, Drawn.BY_HAND), source
        if disputed:
            agreed.pop(OTHER_TAGS, None)
        return cls(counted, agreed, disputed)

    def covers(self, tag: int) -> bool:
        """Whether somebody answered on the tag; for `OTHER_TAGS`, on the whole row."""
        return any(answer.on(tag) for answer in self.answers)

    def value(self, tag: int) -> int:
        """0 with no answer, and while people disagree."""
        if tag in self.agreed:
            return self.agreed[tag][0]
        return -1 if OTHER_TAGS in self.agreed else 0


def as_answers(standings: Mapping[int, Standing]) -> Answers:
    """For the judge, from the standing of each row."""
    lines = [
        (row, tag, *agreed)
        for row, standing in sorted(standings.items())
        for tag, agreed in standing.agreed.items()
    ]
    return Answers(*np.array(lines, int).reshape(-1, 5).T)


def unsampled(
    answers: Sequence[Answer], standings: Mapping[int, Standing], n_rows: int
) -> tuple[float, float]:
    """The shares of the data that the random rows, and the random tags, do not speak for.

    Those are rows like the skipped and the disputed ones, and rows newer than the sample.
    """

    def share(of_rows: bool) -> float:
        drawn, needs = set[tuple[int, int]](), 0.0
        for action, row, how, values in answers:
            if how in ("random", "passed") and (OTHER_TAGS in values) == of_rows:
                drawn.add((row, min(values)))
                needs = max(needs, len(drawn) * max(n_rows / (action.n_rows or n_rows), 1))
        n_answered = sum(bool(standings[row].value(tag)) for row, tag in drawn)
        return 1 - n_answered / needs if needs else 0

    return share(of_rows=True), share(of_rows=False)


def _that_count(answers: Iterable[Answer]) -> list[Answer]:
    """Each person's last, and each imported file's. One in bulk counts if there is no other."""
    people: dict[str, Answer] = {}
    files: list[Answer] = []
    in_bulk: list[Answer] = []
    for answer in answers:
        if answer.how == "settle":
            people.clear()
        if answer.how in ("settle", "edit"):
            # The person sees what a file said, and nobody is there to defend it.
            files.clear()
        if answer.action.file:
            files.append(answer)
        elif answer.how == "bulk":
            in_bulk = [answer]
        else:
            people[answer.action.reviewer] = answer
    files = [answer for answer in files if answer.how == "revise"] or files
    return [*files, *people.values()] or in_bulk
