"""The user's choice of what scores the tags."""

from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.base import clone

from tagsift._errors import InputError
from tagsift.methods.evidence import check_knowledge
from tagsift.methods.registry import DEFAULT_METHOD, as_estimator
from tagsift.methods.scorers import check_can_judge
from tagsift.methods.sift import Sift
from tagsift.storage import load_model


class Scorer:
    """One of an `estimator` to fit, the user's `probabilities` and a stored `model`.

    `knowledge` is what the user told the judge: ``wrong_share`` and ``max_true``.
    """

    def __init__(
        self,
        method: Any = DEFAULT_METHOD,
        probabilities: Any = None,
        model: Any = None,
        seed: int | None = 0,
        **knowledge: Any,
    ) -> None:
        told = {name: value for name, value in knowledge.items() if value is not None}
        others = [each for each in (probabilities, model) if each is not None]
        if len(others) + (not isinstance(method, str) or method != DEFAULT_METHOD) > 1:
            raise InputError(
                "A method, probabilities and a stored model each score the tags. Give only one of "
                "--method (with --param), --probabilities and --model."
            )
        if model is not None and told:
            raise InputError(
                "A stored model keeps the judge that it was trained with. Give --wrong-share and "
                "--max-true when you train it, or use --drop-below here."
            )
        self.probabilities, self.seed = probabilities, seed
        self.paths = [Path(each) for each in others if isinstance(each, str | PathLike)]
        self.model = load_model(model) if isinstance(model, str | PathLike) else model
        self.estimator = None if others else as_estimator(method, seed)
        if self.model is not None:
            check_can_judge(self.model)
            told = self.model.get_params()
        if isinstance(self.estimator, Sift):
            self.estimator = clone(self.estimator).set_params(**told)
            told = self.estimator.get_params()
        self.knowledge = {name: told.get(name) for name in ("wrong_share", "max_true")}
        check_knowledge(**self.knowledge)

    def reading(self, options: dict[str, Any]) -> dict[str, Any]:
        """The `options` of `tagsift.load`, with what this scorer needs of the features."""
        if self.probabilities is not None and options.get("features") is None:
            return options | {"features": False}
        return options | {"model": self.model}
