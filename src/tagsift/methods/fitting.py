"""Fit any estimator on a `Dataset`, passing on the evidence that it can use."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import has_fit_parameter

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift._labels import are_named, read_labels
from tagsift.data.dataset import Dataset


def in_standard_form(data: Dataset) -> Dataset:
    """`data` as `load` would give it. One made by hand may hold any container or spelling."""
    X = sparse.csr_array(data.X) if sparse.issparse(data.X) else np.asarray(data.X)
    candidates, names = read_labels(data.candidates, "The candidates")
    if X.ndim != 2 or X.shape[0] != candidates.shape[0]:
        raise InputError(f"X has shape {X.shape} but the candidates have {candidates.shape}.")
    truth = data.truth
    if truth is not None:
        truth = read_labels(truth, "The true labels", names)[0].astype(np.int8)
        if truth.shape != candidates.shape:
            raise InputError(
                f"The true labels have shape {truth.shape} but the candidates have "
                f"{candidates.shape}."
            )
    label_names = data.label_names if are_named(data.label_names) else names or data.label_names
    return replace(
        data, X=X, candidates=candidates.astype(np.int8), truth=truth, label_names=label_names
    )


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
    if has_fit_parameter(model, "label_names"):
        evidence["label_names"] = data.label_names
    model.fit(data.X, candidates, **evidence)
    model.label_names_ = list(data.label_names)
    model.featuriser_ = data.featuriser
    model.feature_layout_ = dict(data.feature_layout)
    return model
