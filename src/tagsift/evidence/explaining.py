"""Each column of evidence in words, as a clause of a reason."""

from collections.abc import Callable

from tagsift.evidence import EVIDENCE

# From a pair's value and its tag's name, which is in quotes already.
Explain = Callable[[float, str], str]


def _opinion(value: float, tag: str) -> str:
    return f"the second opinion puts the chance that {tag} fits at {(value + 1) / 2:.0%}"


# The columns that no piece in `EVIDENCE` measures.
_OTHER_COLUMNS: dict[str, Explain] = {"opinion": _opinion}


def explainer(name: str) -> Explain:
    """How to word the column of evidence that has this name."""

    def by_name(value: float, tag: str) -> str:
        return f'the evidence "{name}" is {value:.2g} for {tag}'

    own = {piece.name: getattr(piece, "explain", None) for piece in EVIDENCE}
    return own.get(name) or _OTHER_COLUMNS.get(name, by_name)
