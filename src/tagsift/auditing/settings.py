"""All that the user chose for an audit, apart from the data."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from sklearn.base import BaseEstimator, clone

from tagsift._arrays import MatrixLike
from tagsift._errors import InputError
from tagsift.auditing.checks import Verified, as_sources
from tagsift.auditing.source import DataSource
from tagsift.data.spellings import Spellings
from tagsift.judge import Knowledge, Rules
from tagsift.methods.checks import check_number
from tagsift.methods.fit_inputs import check_knowledge
from tagsift.methods.registry import DEFAULT_METHOD, as_estimator
from tagsift.methods.sift import Sift
from tagsift.opinions import Opinion, OpinionFunction, open_opinion
from tagsift.storage import load_model

OPINION_ROWS = 1000

Probabilities: TypeAlias = "str | PathLike[str] | pd.DataFrame | MatrixLike"


@dataclass(frozen=True)
class Scorer:
    """What scores the tags: an `estimator` to fit, the user's `probabilities` or a stored model."""

    estimator: BaseEstimator | None = None
    probabilities: "Probabilities | None" = None
    stored: Sift | None = None
    knowledge: Knowledge = field(default_factory=Knowledge)
    paths: tuple[Path, ...] = ()

    @classmethod
    def choose(
        cls,
        method: str | BaseEstimator,
        probabilities: "Probabilities | None",
        model: str | PathLike[str] | BaseEstimator | None,
        knowledge: Knowledge,
        seed: int | None,
    ) -> "Scorer":
        """From the arguments of `tagsift.audit`."""
        others = [each for each in (probabilities, model) if each is not None]
        if len(others) + (not isinstance(method, str) or method != DEFAULT_METHOD) > 1:
            raise InputError(
                "A method, probabilities and a stored model each score the tags. Give only one of "
                "--method (with --param), --probabilities and --model."
            )
        check_knowledge(knowledge)
        paths = tuple(Path(each).absolute() for each in others if isinstance(each, str | PathLike))
        if model is not None:
            stored = _with_a_judge(load_model(paths[0]) if paths else model, knowledge)
            return cls(stored=stored, knowledge=stored.knowledge, paths=paths)
        if probabilities is not None:
            return cls(probabilities=probabilities, knowledge=knowledge, paths=paths)
        estimator = as_estimator(method, seed)
        if isinstance(estimator, Sift):
            stated = {name: value for name, value in vars(knowledge).items() if value is not None}
            estimator = clone(estimator).set_params(**stated)
            knowledge = estimator.knowledge
        return cls(estimator, knowledge=knowledge)

    def reading(self, options: dict[str, Any], needs_text: bool = False) -> dict[str, Any]:
        """The `options` of `tagsift.load`, with what this scorer needs of the features."""
        if self.probabilities is not None and options.get("features") is None and not needs_text:
            return options | {"features": False}
        return options | {"model": self.stored}


@dataclass(frozen=True)
class Settings:
    scorer: Scorer
    verified: Verified = None
    rules: Rules = field(default_factory=Rules)
    protect: tuple[str, ...] = ()  # by name; `rules_for` finds them in the data
    seed: int = 0
    opinion: Opinion | None = None
    opinion_rows: int = OPINION_ROWS
    thresholds: bool = False  # whether the tagger gets a threshold for each tag

    def __post_init__(self) -> None:
        if self.rules.drop_below is not None:
            check_number(self.rules.drop_below, "drop_below", low=0, high=1)
        check_number(self.opinion_rows, "opinion_rows", low=0, integer=True)

    @property
    def input_paths(self) -> list[Path]:
        """The files that are read besides the data."""
        files = [each for each in as_sources(self.verified) if isinstance(each, str | PathLike)]
        return [*(Path(file).absolute() for file in files), *self.scorer.paths]

    def rules_for(self, source: DataSource) -> Rules:
        """These rules and a stored model's. Raises `InputError` if a protected tag is unknown."""
        names = Spellings(source.tag_names)
        tags = source.merge_targets[[names.find_tag(name, "--protect") for name in self.protect]]
        rules = replace(self.rules, protected=tuple(tags[tags >= 0].tolist()))
        if self.scorer.stored is None:
            return rules
        stored = self.scorer.stored.rules_
        return Rules(
            stored.drop_below if rules.drop_below is None else rules.drop_below,
            tuple(dict.fromkeys(stored.protected + rules.protected)),
            stored.keep_one or rules.keep_one,
            stored.add and rules.add,
        )


def opinion_from(
    opinion: OpinionFunction | str | PathLike[str] | None, url: str | None
) -> Opinion | None:
    return None if opinion is None and url is None else open_opinion(opinion, url)


def _with_a_judge(model: BaseEstimator, knowledge: Knowledge) -> Sift:
    if getattr(model, "judge_", None) is None:
        raise InputError(
            f"This {type(model).__name__} model can predict tags, but cannot audit them. Only a "
            "Sift model from tagsift 0.2 or later can: make one with tagsift audit or train."
        )
    if knowledge != Knowledge():
        raise InputError(
            "A stored model keeps the judge that it was trained with. Give --wrong-share and "
            "--max-true when you train it, or use --drop-below here."
        )
    return model
