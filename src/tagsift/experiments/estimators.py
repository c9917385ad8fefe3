"""Use any scikit-learn multi-label classifier as one of tagsift's own is used."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from tagsift._arrays import Array, Matrix, dense
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import fit_dataset


def fit_copy(estimator: Any, data: Dataset, verified: Matrix | None) -> Any:
    """A copy of `estimator`, fitted on the candidates of `data`."""
    if not isinstance(estimator, Tagger):
        # Few of scikit-learn's own classifiers take sparse labels.
        data = replace(data, candidates=dense(data.candidates))
    return fit_dataset(clone(estimator), data, verified)


def label_scores(model: Any, X: Matrix) -> Array:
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


def final_step(model: Any) -> Any:
    """The estimator that judged the candidates, inside any pipeline or parameter search."""
    model = getattr(model, "best_estimator_", model)
    return final_step(model[-1]) if isinstance(model, Pipeline) else model
