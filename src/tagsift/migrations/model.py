"""Brings the content of a model file up to the current version, before any class is built.

To change what a model stores, add to the last step if its version is not released yet. Otherwise
add a step to `_STEPS`, which raises `VERSION`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Record:
    """A `@storable` dataclass as the file has it: under its stored name and field names.

    The fields are plain values, arrays and records. Each step knows the types of its own version.
    """

    name: str
    fields: dict[str, Any]


@dataclass
class StoredModel:
    """An estimator's class name, the arguments of its constructor, and its fitted attributes."""

    estimator: str
    parameters: dict[str, Any]
    state: dict[str, Any]

    def records(self, name: str) -> list[Record]:
        """Every record of this name, at any depth. A step changes them in place."""
        return [record for record in _records_in(self.state) if record.name == name]


def upgrade(model: StoredModel, version: int) -> None:
    """Change a model that was stored in `version` into one of `VERSION`."""
    for step in _STEPS[version - 1 :]:
        step(model)


def _from_1_to_2(model: StoredModel) -> None:
    """Version 1 is tagsift 0.1.0's."""
    for predictor in model.records("sift_predictor"):
        predictor.fields["tail"] = None
    for text in model.records("encoded_text"):
        text.fields["settings"] = None


def _from_2_to_3(model: StoredModel) -> None:
    """Version 2 is tagsift 0.2.0's, which could also save a model of 0.1.0 again."""
    for text in model.records("encoded_text"):
        if text.fields["settings"] is None:
            text.name = "first_encoded_text"  # See `migrations.encoder`.
            text.fields["settings"] = {"max_tokens": 256, "pooling": ("mean",)}
    if model.estimator == "Sift":
        _sift_from_2_to_3(model)


def _sift_from_2_to_3(model: StoredModel) -> None:
    model.state |= {"threshold_": 0.5, "score_sums_": None}
    rules = {"drop_below": None, "protected": (), "keep_one": False, "add": True}
    model.state["rules_"] = Record("rules", rules)
    for judge in model.records("judge"):
        judge.fields = _judge_with_named_weights(judge.fields)
    for crowd in model.records("judge_crowd"):
        crowd.fields["mixture"] = np.ones(1)
    for scorer in model.records("sift_scorer"):
        scorer.fields["memory"] = None
    for noise in model.records("sift_noise"):
        noise.fields["unseen"] = 0 * noise.fields["rate"]
    if "scorer_" not in model.state:
        # A Sift of 0.1.0 can predict tags, but cannot audit them.
        model.state |= dict.fromkeys(["scorer_", "judge_", "labeller_counts_"])
        model.state["labeller_names_"] = []


def _judge_with_named_weights(judge: dict[str, Any]) -> dict[str, Any]:
    """Version 2 held weights by position, and only for given tags."""
    signals = [f"given: {name}" for name in ("log odds", "score", "share", "frequency", "named")]
    terms = ["given", *signals, "unscored"]

    def view(old: dict[str, Any]) -> Record:
        # A view that does not trust the scorer has learnt nothing that speaks for a missing tag.
        missing = {"missing": 0.0 if old["trust"] else -20.0}
        fields = {
            "log_belief": old["log_belief"],
            "trust": old["trust"],
            "correlation": old["echo"],
            "weights": dict(zip(terms, old["weights"].tolist(), strict=True)) | missing,
            "deviations": dict(zip(terms, old["deviations"].tolist(), strict=True)),
            "leeway": 1.0,
            "checked_tags": old["checked_tags"],
            "tag_weights": old["local_weights"],
            "mix_ups": None,
        }
        return Record("judge_view", fields)

    return {
        "centres": dict(zip(signals, judge["centre"].tolist(), strict=True)),
        "views": [view(each.fields) for each in judge["views"]],
        **{name: judge[name] for name in ("typical", "max_true", "crowd", "n_checks", "defers")},
        "n_classes": 0,
        "cut": 0.4,
        "margin": 0.0,
        "knows_recall": False,
        "tree": None,
        "flips": Record("judge_flips", {"rate": 0.1, "sharpness": 1.0}),
    }


_STEPS = (_from_1_to_2, _from_2_to_3)
VERSION = len(_STEPS) + 1


def _records_in(value: object) -> Iterator[Record]:
    match value:
        case Record():
            yield value
            yield from _records_in(value.fields)
        case dict():
            yield from _records_in(list(value.values()))
        case list() | tuple():
            for item in value:
                yield from _records_in(item)
