"""One fold: fit on the candidates of the training rows, then score against the truth."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from tagsift import metrics
from tagsift._arrays import Array, Matrix, dense
from tagsift._labels import read_labels
from tagsift.data.dataset import Dataset
from tagsift.experiments.measures import METRICS
from tagsift.experiments.tuning import Grid, choose, fit_copy
from tagsift.methods.fitting import final_step, label_scores

_OF_PREDICTED_TAGS = {"hamming_loss", "micro_f1", "macro_f1"}


class Predictions(NamedTuple):
    """All that a measure of prediction needs, for the test rows of one fold."""

    rows: Array
    truth: Array
    scores: Array
    predicted: Array

    def measures(self) -> dict[str, float]:
        return {
            name: getattr(metrics, name)(
                self.truth, self.predicted if name in _OF_PREDICTED_TAGS else self.scores
            )
            for name in METRICS
        }


class FoldResult(NamedTuple):
    measures: dict[str, float]
    predictions: Predictions
    # The tuned parameters.
    chosen: dict[str, object]


def score_fold(
    estimator: BaseEstimator,
    data: Dataset,
    is_test: Array,
    *,
    verified: Matrix | None = None,
    grid: Grid | None = None,
    seed: int | None = None,
) -> FoldResult:
    """Measure a copy of `estimator`, tuned over `grid`, with the rows under `is_test` held out."""
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    training, testing = data.split(train, test)
    verified = None if verified is None else verified[train]
    shown = replace(training, truth=None)

    clock, cpu_clock = time.perf_counter(), time.process_time()
    chosen = choose(estimator, grid, shown, verified, seed) if grid else {}
    model = fit_copy(estimator, chosen, shown, verified)
    scores, predicted = label_scores(model, testing.X), model.predict(testing.X)
    times = {"seconds": time.perf_counter() - clock, "cpu_seconds": time.process_time() - cpu_clock}

    target = testing.candidates if testing.truth is None else testing.truth
    predicted = read_labels(predicted, "The predicted labels")[0]
    predictions = Predictions(test, dense(target) > 0, dense(scores), dense(predicted))
    measures = predictions.measures() | _cleaning(final_step(model), training, verified) | times
    return FoldResult(measures, predictions, chosen)


def _cleaning(model: BaseEstimator, training: Dataset, verified: Matrix | None) -> dict[str, float]:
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
