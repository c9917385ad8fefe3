"""Fit any estimator on a `Dataset`, passing on the evidence that it can use."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from tagsift._arrays import Array, Matrix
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


def texts_of(data: Dataset) -> Array | None:
    """Each row's text columns as one string, or None if there are none."""
    names = [name for name, kind in data.kinds.items() if kind == "text"]
    if data.records is None or not names:
        return None
    first, *others = (data.records[name].fillna("") for name in names)
    return (first.str.cat(others, " ") if others else first).to_numpy(object)


def fit_dataset(
    model: BaseEstimator, data: Dataset, verified: Matrix | None = None
) -> BaseEstimator:
    """Fit `model` on the candidates of `data`, never its truth, and name its tags and features.

    `verified` (+1, -1, 0) reaches the methods that learn from it. The others are given
    candidates in which it is already obeyed.
    """
    candidates, evidence = data.candidates, dict[str, object]()
    if verified is not None and has_fit_parameter(model, "verified"):
        evidence["verified"] = verified
    elif verified is not None:
        candidates = (candidates + verified > 0).astype(candidates.dtype)
    if has_fit_parameter(model, "texts"):
        evidence["texts"] = texts_of(data)
    if data.annotations is not None and has_fit_parameter(model, "annotations"):
        evidence["annotations"] = data.annotations
    elif data.votes is not None and has_fit_parameter(model, "votes"):
        evidence |= {"votes": data.votes, "voters": data.voters}
    if has_fit_parameter(model, "label_names"):
        evidence["label_names"] = data.label_names
    model.fit(data.X, candidates, **evidence)
    return remember_reading(model, data)


def remember_reading(model: BaseEstimator, data: Dataset) -> BaseEstimator:
    """Give a fitted `model` what it needs to read new rows as `data` was read."""
    model.label_names_ = list(data.label_names)
    model.featuriser_, model.feature_layout_ = data.featuriser, dict(data.feature_layout)
    model.vocabulary_, model.merges_ = data.vocabulary, data.merges
    return model


def label_scores(model: BaseEstimator, X: Matrix) -> Array:
    """Scores of shape (n_rows, n_labels), from the best method that `model` has for them."""
    if hasattr(model, "decision_function"):
        return model.decision_function(X)
    if not hasattr(model, "predict_proba"):
        return model.predict(X)
    chances = model.predict_proba(X)
    if not isinstance(chances, list):
        return chances
    # Forests and their kin give an array a label, with a column for each class that they saw.
    labels = zip(chances, model.classes_, strict=True)
    return np.column_stack([chance @ (np.asarray(seen) == 1) for chance, seen in labels])


def final_step(model: BaseEstimator) -> BaseEstimator:
    """The estimator that judged the candidates, inside any pipeline or parameter search."""
    model = getattr(model, "best_estimator_", model)
    return final_step(model[-1]) if isinstance(model, Pipeline) else model
