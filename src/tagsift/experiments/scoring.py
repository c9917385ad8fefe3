"""One fold: fit on the candidates of the training rows, then score against the truth."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from tagsift import metrics
from tagsift._arrays import Array, Matrix, dense
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import fit_dataset

_RANKING = (metrics.one_error, metrics.coverage, metrics.ranking_loss, metrics.average_precision)


def score_fold(
    estimator: Any, data: Dataset, is_test: Array, verified: Matrix | None = None
) -> dict[str, float]:
    """Every measure of a copy of `estimator`, with the rows under `is_test` held out."""
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    training, testing = data.split(train, test)
    verified = None if verified is None else verified[train]
    shown = replace(training, truth=None)
    if not isinstance(estimator, Tagger):
        # Few of scikit-learn's own classifiers take sparse labels.
        shown.candidates = dense(shown.candidates)

    clock, cpu_clock = time.perf_counter(), time.process_time()
    model = fit_dataset(clone(estimator), shown, verified)
    scores, predicted = label_scores(model, testing.X), model.predict(testing.X)
    times = {"seconds": time.perf_counter() - clock, "cpu_seconds": time.process_time() - cpu_clock}

    target = testing.candidates if testing.truth is None else testing.truth
    return {
        "hamming_loss": metrics.hamming_loss(target, predicted),
        **{metric.__name__: metric(target, scores) for metric in _RANKING},
        **_cleaning(final_step(model), training, verified),
        **times,
    }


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


def _cleaning(model: Any, training: Dataset, verified: Matrix | None) -> dict[str, float]:
    if training.truth is None:
        return {}
    truth, judged = training.truth, training.candidates
    if verified is not None:
        # A method gets no credit for the verdicts that it was given.
        judged = sparse.csr_array(judged != 0) > sparse.csr_array(verified != 0)
    scores: dict[str, float] = {}
    if hasattr(model, "credible_labels_"):
        scores |= metrics.cleaning_scores(truth, judged, model.credible_labels_)
    if hasattr(model, "confidence_"):
        scores["confidence_auc"] = metrics.confidence_auc(truth, judged, model.confidence_)
    return scores
