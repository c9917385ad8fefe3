"""What a source of opinions is asked, and what it answers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol


class Pair(NamedTuple):
    """Does this tag fit this text? The description may be empty."""

    text: str
    tag: str
    description: str


# The probability that the tag fits, or why there is none.
Answer = float | Literal["refused", "unreadable", "too_long"]


class Source(Protocol):
    """A function, a classifier or a chat model."""

    name: str
    # Changes whenever the answers may. Without one, nothing is cached.
    identity: str | None
    # How many requests may run at a time.
    concurrency: int

    def plan(self, pairs: list[Pair]) -> list[list[Pair]]:
        """Group `pairs` into requests."""

    def answer(self, request: list[Pair]) -> Sequence[Answer]:
        """One answer for each pair."""
