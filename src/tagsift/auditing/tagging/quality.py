"""Precision, recall and F1 of a tagger on held-out rows."""

from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from tagsift._arrays import Array, stored_entries
from tagsift._errors import InputError
from tagsift.auditing.tagging.predictions import chosen_tags
from tagsift.auditing.wording import plural
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger

_WEAKEST_SHOWN = 10


class Measures(TypedDict):
    precision: float
    recall: float
    f1: float


class Averages(TypedDict):
    micro: Measures
    macro: Measures


class TagMeasures(Measures):
    tag: str
    rows: int
    f1_uncleaned: NotRequired[float]
    threshold: NotRequired[float]


@dataclass(repr=False)
class Quality(dict[str, object]):
    """The figures under ``quality`` in ``tagsift train --json``, as attributes and as keys."""

    rows: int
    leaked: int  # further test rows, which are not scored because they also occur in training
    against: Literal["tags", "truth"]
    micro: Measures
    macro: Measures
    uncleaned: Averages | None  # of the same tagger, trained on the tags as given
    by_tag: list[TagMeasures]

    def __post_init__(self) -> None:
        self.update(vars(self))

    def __repr__(self) -> str:
        lines: dict[str, object] = {"micro": self.micro, "macro": self.macro}
        if self.uncleaned is not None:
            lines |= {f"{name}, without cleaning": each for name, each in self.uncleaned.items()}
        averages = pd.DataFrame.from_dict(lines, "index").sort_index(ascending=False)
        by_tag = pd.DataFrame(self.by_tag).query("rows > 0").set_index("tag").rename_axis(None)
        weakest = by_tag.sort_values(["f1", "rows"], ascending=[True, False]).head(_WEAKEST_SHOWN)
        caution = "" if self.against == "truth" else ". Wrong tags there count against cleaning"
        leaks = f"Test rows that also occur in training, and are not scored: {self.leaked:,}."
        return "\n".join(
            [
                *([leaks] if self.leaked else []),
                f"On {plural(self.rows, 'test row')}, against their {self.against}{caution}:",
                averages.to_string(float_format="%.3f"),
                f"\nThe weakest {len(weakest)} of {plural(len(by_tag), 'tag')}:",
                weakest.to_string(float_format="%.3f"),
            ]
        )


def assess(model: Tagger, uncleaned: Tagger | None, test: Dataset, is_leaked: Array) -> Quality:
    """Score the tags that `predict` would give the `test` rows that are not leaked."""
    if is_leaked.all():
        raise InputError(
            "Every test row also occurs in training, so nothing can be scored fairly. "
            "Hold out other rows, or train without --test and --split."
        )
    test = test._take(np.flatnonzero(~is_leaked))
    wanted = sparse.csr_array(test.candidates if test.truth is None else test.truth) > 0
    if not wanted.sum():
        raise InputError("The test rows have none of the model's tags, so nothing can be scored.")
    (by_tag, averages), before = _scores(model, test, wanted), None
    if uncleaned is not None:
        by_tag_before, before = _scores(uncleaned, test, wanted)
        by_tag["f1_uncleaned"] = by_tag_before["f1"]
    if hasattr(model, "thresholds_"):
        has_probabilities = hasattr(model, "predict_proba")
        by_tag["threshold"] = expit(model.thresholds_) if has_probabilities else model.thresholds_
    return Quality(
        rows=wanted.shape[0],
        leaked=int(is_leaked.sum()),
        against="tags" if test.truth is None else "truth",
        **averages,
        uncleaned=before,
        by_tag=by_tag.to_dict("records"),
    )


def _scores(
    model: Tagger, test: Dataset, wanted: sparse.csr_array
) -> tuple[pd.DataFrame, Averages]:
    given = stored_entries(chosen_tags(model, test))
    counts = np.array([tags.sum(axis=0) for tags in (given * wanted, given, wanted)])
    of_tag, in_play = _measures(*counts), counts[1:].any(axis=0)
    averages = {
        "micro": {name: float(value) for name, value in _measures(*counts.sum(axis=1)).items()},
        "macro": {name: float(values[in_play].mean()) for name, values in of_tag.items()},
    }
    table = pd.DataFrame({"tag": model.label_names_, "rows": counts[2], **of_tag})
    return table, cast(Averages, averages)


def _measures(hits: Array, given: Array, right: Array) -> dict[str, Array]:
    return {
        "precision": hits / np.maximum(given, 1),
        "recall": hits / np.maximum(right, 1),
        "f1": 2 * hits / np.maximum(given + right, 1),
    }
