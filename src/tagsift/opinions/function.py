"""Opinions from the user's own function."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tagsift._errors import InputError
from tagsift.opinions.source import Answer, Pair

OpinionFunction = Callable[[list[str], list[str]], ArrayLike]


class Function:
    """`function(texts, tags)` gives the probability that each tag fits its text."""

    # A function's answers can change while its name and its code stay the same.
    identity: str | None = None
    concurrency = 1

    def __init__(self, function: OpinionFunction) -> None:
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self._function = function

    def plan(self, pairs: list[Pair]) -> list[list[Pair]]:
        """One call, which leaves any batching to the function."""
        return [pairs]

    def answer(self, request: list[Pair]) -> list[Answer]:
        returned = self._function([pair.text for pair in request], [pair.tag for pair in request])
        try:
            values = np.asarray(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise self._fault(f"a {type(returned).__name__} that is not all numbers") from error
        if values.shape != (len(request),):
            what = "None" if returned is None else f"values of shape {values.shape}"
            raise self._fault(f"{what} for {len(request)} pairs")
        for pair, value in zip(request, values, strict=True):
            if value < 0 or value > 1:
                raise self._fault(f"{value:g} for the tag {pair.tag!r}")
        return values.tolist()

    def _fault(self, returned: str) -> InputError:
        return InputError(
            f"The opinion function {self.name} returned {returned}. It must return a list with a "
            "probability from 0 to 1 for each pair of text and tag, or NaN for no opinion."
        )
