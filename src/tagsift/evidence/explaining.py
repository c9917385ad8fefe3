"""Each column of evidence in words, as a clause of a reason."""

from collections.abc import Callable

from tagsift.evidence import EVIDENCE
from tagsift.judge.opinion import OPINION, RELATIVE_OPINION, as_probability

# From a pair's value and its tag's name, which is in quotes already.
Explain = Callable[[float, str], str]


def _opinion(value: float, tag: str) -> str:
    chance = {-1: "under 1%", 1: "over 99%"}.get(int(value), f"{as_probability(value):.0%}")
    return f"the second opinion puts the chance that {tag} fits at {chance}"


def _relative_opinion(value: float, tag: str) -> str:
    return f"the second opinion rates {tag} {'higher' if value > 0 else 'lower'} here than usual"


# The columns that no piece in `EVIDENCE` measures.
_OTHER_COLUMNS: dict[str, Explain] = {OPINION: _opinion, RELATIVE_OPINION: _relative_opinion}


def explainer(name: str) -> Explain:
    """How to word the column of evidence that has this name."""

    def by_name(value: float, tag: str) -> str:
        return f'the evidence "{name}" is {value:.2g} for {tag}'

    own = {piece.name: getattr(piece, "explain", None) for piece in EVIDENCE}
    return own.get(name) or _OTHER_COLUMNS.get(name, by_name)
