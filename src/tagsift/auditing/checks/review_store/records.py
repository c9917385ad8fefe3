"""What a store holds, and what all the answers on one tag of one row come to."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self, TypeAlias

VERDICT_WORDS = {1: "keep", -1: "drop", 0: "skip"}

# How an answer came about: asked blind in the spot check, chosen by the queue, asked again of a
# second person, made on a row's own screen, in bulk, to settle a disagreement, or by a file's line
# that replaces an earlier round's.
How: TypeAlias = Literal["spot", "chosen", "second", "edit", "bulk", "settle", "revise"]


class Action(NamedTuple):
    """What one undo takes back."""

    id: int
    reviewer: str
    time: str
    file: str | None


class Address(NamedTuple):
    """A row and a tag, in terms that outlast a change of the data."""

    row: int
    id: str
    content: str
    copy: int
    tag: str
    given: bool


class Answer(NamedTuple):
    action: Action
    how: How
    value: int  # a key of VERDICT_WORDS

    @property
    def author(self) -> str:
        return self.action.file or self.action.reviewer


class Standing(NamedTuple):
    """The answers that count: each person's last, and one from each imported file."""

    answers: list[Answer]
    in_spot_check: bool

    @classmethod
    def of(cls, history: Sequence[Answer]) -> Self:
        """An answer in bulk counts only if there is no other."""
        answered = [answer for answer in history if answer.value]
        people: dict[str, Answer] = {}
        files: list[Answer] = []
        for answer in answered:
            if answer.how == "settle":
                people.clear()
            if answer.how in ("settle", "edit"):
                # The person sees what a file said, and nobody is there to defend it.
                files.clear()
            if answer.action.file:
                files.append(answer)
            elif answer.how != "bulk":
                people[answer.author] = answer
        files = [answer for answer in files if answer.how == "revise"] or files
        in_spot_check = any(answer.how == "spot" for answer in answered)
        return cls([*files, *people.values()] or answered[-1:], in_spot_check)

    @property
    def is_disputed(self) -> bool:
        return len({answer.value for answer in self.answers}) > 1

    @property
    def value(self) -> int:
        """0 with no answer, and while people disagree."""
        return self.answers[0].value if self.answers and not self.is_disputed else 0
