"""Fit any estimator on a `Dataset`, passing on the evidence that it can use."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from tagsift._arrays import Matrix
from tagsift.data.dataset import Dataset


def fit_dataset(model: Any, data: Dataset, verified: Matrix | None = None) -> Any:
    """Fit `model` on the candidates of `data`, never its truth, and name its tags and features.

    `verified` (+1, -1, 0) reaches the methods that learn from it. The others are given
    candidates in which it is already obeyed.
    """
    candidates, evidence = data.candidates, {}
    if verified is not None and has_fit_parameter(model, "verified"):
        evidence["verified"] = verified
    elif verified is not None:
        candidates = (candidates + verified > 0).astype(candidates.dtype)
    if data.votes is not None and has_fit_parameter(model, "votes"):
        evidence |= {"votes": data.votes, "voters": data.voters}
    model.fit(data.X, candidates, **evidence)
    model.label_names_ = list(data.label_names)
    model.featuriser_ = data.featuriser
    model.feature_layout_ = dict(data.feature_layout)
    return model
