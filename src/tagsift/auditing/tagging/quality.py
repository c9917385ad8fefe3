"""Precision, recall and F1 of a tagger, and the thresholds that serve them best.

Rows are scored in batches, so that no array of all rows by all tags is made.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit
from sklearn.utils import gen_batches

from tagsift._arrays import Array, Matrix, dense, stack
from tagsift._errors import InputError
from tagsift.auditing.wording import plural
from tagsift.data.dataset import Dataset

_BATCH_CELLS = 5_000_000
_BINS = 200
# A tag with fewer uses takes the threshold that is best for all tags together.
_FEWEST_USES = 10
_WEAKEST_SHOWN = 10


class Quality(dict[str, Any]):
    """The figures under ``quality`` in ``tagsift train --json``, which print as a table."""

    def __str__(self) -> str:
        lines = {"micro": self["micro"], "macro": self["macro"]}
        for average, scores in (self["uncleaned"] or {}).items():
            lines[f"{average}, without cleaning"] = scores
        averages = pd.DataFrame.from_dict(lines, "index").sort_index(ascending=False)
        by_tag = pd.DataFrame(self["by_tag"]).query("rows > 0").set_index("tag").rename_axis(None)
        weakest = by_tag.sort_values(["f1", "rows"], ascending=[True, False]).head(_WEAKEST_SHOWN)
        caution = "" if self["against"] == "truth" else ". Wrong tags there count against cleaning"
        return "\n".join(
            [
                f"On {plural(self['rows'], 'test row')}, against their {self['against']}{caution}:",
                averages.to_string(float_format="%.3f"),
                f"\nThe weakest {len(weakest)} of {plural(len(by_tag), 'tag')}:",
                weakest.to_string(float_format="%.3f"),
            ]
        )

    __repr__ = __str__


def batches(n_rows: int, n_tags: int) -> Iterator[slice]:
    return gen_batches(n_rows, max(1, _BATCH_CELLS // n_tags))


def assess(model: Any, uncleaned: Any, test: Dataset) -> Quality:
    """`uncleaned` is the same method, told that every tag is right; or None."""
    wanted = sparse.csr_array(test.candidates if test.truth is None else test.truth)
    if not wanted.sum():
        raise InputError("The test rows have none of the model's tags, so nothing can be scored.")
    by_tag, averages = _scores(model, test.X, wanted)
    before = None
    if uncleaned is not None:
        by_tag_before, before = _scores(uncleaned, test.X, wanted)
        by_tag["f1_uncleaned"] = by_tag_before["f1"]
    if hasattr(model, "thresholds_"):
        has_probabilities = hasattr(model, "predict_proba")
        by_tag["threshold"] = expit(model.thresholds_) if has_probabilities else model.thresholds_
    return Quality(
        rows=wanted.shape[0],
        against="tags" if test.truth is None else "truth",
        **averages,
        uncleaned=before,
        by_tag=by_tag.to_dict("records"),
    )


def score_histograms(model: Any, X: Matrix, wanted: Matrix) -> Array:
    """Shape (2, n_tags, bins): the scores of rows without each tag, and of rows with it."""
    n_tags = wanted.shape[1]
    counts = np.zeros(2 * n_tags * _BINS, np.int32)
    for rows in batches(*wanted.shape):
        bins = np.minimum(expit(model.decision_function(X[rows])) * _BINS, _BINS - 1).astype(int)
        slots = (dense(wanted[rows]) * n_tags + np.arange(n_tags)) * _BINS + bins
        counts += np.bincount(slots.ravel(), minlength=len(counts))
    return counts.reshape(2, n_tags, _BINS)


def best_thresholds(histograms: Array) -> Array:
    """For each tag, the threshold of ``decision_function`` with the highest F1."""
    false, true = histograms[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    uses = true[:, :1]
    of_tag = _middle_of_best(true / np.maximum(true + false + uses, 1))
    of_all = _middle_of_best(true.sum(axis=0) / np.maximum((true + false + uses).sum(axis=0), 1))
    return logit(np.where(uses[:, 0] >= _FEWEST_USES, of_tag, of_all) / _BINS)


def _middle_of_best(f1: Array) -> Array:
    """Where a range of thresholds ties, its middle is safest. The lowest would pass every row."""
    is_best = f1[..., 1:] == f1[..., 1:].max(axis=-1, keepdims=True)
    ties = is_best.cumsum(axis=-1)
    return 1 + (2 * ties >= ties[..., -1:]).argmax(axis=-1)


def _scores(model: Any, X: Matrix, wanted: Matrix) -> tuple[pd.DataFrame, dict[str, Any]]:
    if hasattr(model, "predict_top_k"):
        given = model.predict_top_k(X, None) > 0
    else:
        parts = (model.predict(X[rows]) > 0 for rows in batches(*wanted.shape))
        given = stack([sparse.csr_array(part) for part in parts])
    counts = np.array([tags.sum(axis=0) for tags in (given * (wanted > 0), given, wanted > 0)])
    of_tag, in_play = _measures(*counts), counts[1:].any(axis=0)
    return pd.DataFrame({"tag": model.label_names_, "rows": counts[2], **of_tag}), {
        "micro": {name: float(value) for name, value in _measures(*counts.sum(axis=1)).items()},
        "macro": {name: float(values[in_play].mean()) for name, values in of_tag.items()},
    }


def _measures(hits: Array, given: Array, right: Array) -> dict[str, Array]:
    return {
        "precision": hits / np.maximum(given, 1),
        "recall": hits / np.maximum(right, 1),
        "f1": 2 * hits / np.maximum(given + right, 1),
    }
