"""What all the answers on one tag of one row come to."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from tagsift.auditing.checks.review_store.database import Action, How

VERDICT_WORDS = {1: "keep", -1: "drop", 0: "skip"}


class Answer(NamedTuple):
    action: Action
    how: How
    value: int  # 1 keep, -1 drop, 0 skipped

    @property
    def voice(self) -> str:
        return self.action.file or self.action.reviewer


class Standing(NamedTuple):
    """The answers that count, one for each voice."""

    answers: list[Answer]
    in_spot_check: bool

    @classmethod
    def of(cls, history: Sequence[Answer]) -> Self:
        """Each person's last word counts. An answer in bulk counts only if there is no other."""
        answered = [answer for answer in history if answer.value]
        voices: dict[str, Answer] = {}
        for answer in answered:
            if answer.how == "settle":
                voices = {}
            elif answer.how == "edit":
                # The person sees what a file said, and nobody is there to defend it.
                voices = {voice: other for voice, other in voices.items() if not other.action.file}
            if answer.how != "bulk":
                voices[answer.voice] = answer
        in_spot_check = any(answer.how == "spot" for answer in answered)
        return cls(list(voices.values()) or answered[-1:], in_spot_check)

    @property
    def is_disputed(self) -> bool:
        return len({answer.value for answer in self.answers}) > 1

    @property
    def value(self) -> int:
        """0 with no answer, and while people disagree."""
        return self.answers[0].value if self.answers and not self.is_disputed else 0
