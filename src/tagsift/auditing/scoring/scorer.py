"""The user's choice of what scores the tags."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from sklearn.base import clone

from tagsift._errors import InputError
from tagsift.auditing.scoring.stored import stored_sift
from tagsift.methods.evidence import check_knowledge
from tagsift.methods.registry import DEFAULT_METHOD, as_estimator
from tagsift.methods.sift import Sift


@dataclass(frozen=True)
class Scorer:
    """One of an `estimator` to fit, the user's `probabilities` and a stored `model`.

    `knowledge` has what the user told the judge: ``wrong_share`` and ``max_true``.
    """

    estimator: Any
    probabilities: Any
    model: Any
    knowledge: dict[str, Any]
    seed: int | None
    paths: list[Path]

    @classmethod
    def of(
        cls,
        method: Any = DEFAULT_METHOD,
        *,
        probabilities: Any = None,
        model: Any = None,
        wrong_share: float | None = None,
        max_true: int | None = None,
        seed: int | None = 0,
    ) -> Self:
        """From the arguments of `tagsift.audit`."""
        knowledge = _checked_knowledge(wrong_share, max_true)
        paths = [Path(each) for each in (probabilities, model) if isinstance(each, str | PathLike)]
        is_chosen = not (isinstance(method, str) and method == DEFAULT_METHOD)
        if is_chosen + (probabilities is not None) + (model is not None) > 1:
            raise InputError(
                "A method, probabilities and a stored model each score the tags. Give only one of "
                "--method (with --param), --probabilities and --model."
            )
        if model is not None and knowledge:
            raise InputError(
                "A stored model keeps the judge that it was trained with. Give --wrong-share and "
                "--max-true when you train it, or use --drop-below here."
            )
        if probabilities is not None or model is not None:
            return cls(None, probabilities, stored_sift(model), knowledge, seed, paths)
        estimator = as_estimator(method, seed)
        if isinstance(estimator, Sift):
            estimator = clone(estimator).set_params(**knowledge)
            knowledge = _checked_knowledge(estimator.wrong_share, estimator.max_true)
        return cls(estimator, None, None, knowledge, seed, paths)

    def reading(self, options: dict[str, Any]) -> dict[str, Any]:
        """The `options` of `tagsift.load`, with what this scorer needs of the features."""
        if self.probabilities is not None and options.get("features") is None:
            return options | {"features": False}
        return options | {"model": self.model}


def _checked_knowledge(wrong_share: float | None, max_true: int | None) -> dict[str, Any]:
    check_knowledge(wrong_share, max_true)
    knowledge = {"wrong_share": wrong_share, "max_true": max_true}
    return {name: value for name, value in knowledge.items() if value is not None}
