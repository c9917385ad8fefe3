"""Fit any estimator, and get a verdict on every candidate from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import KFold

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.auditing.judging.verdicts import Judgement, decide
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import final_step, fit_dataset, label_scores

_FOLDS = 5
# Fewer rows with a tag, or without it, are no yardstick for its scores.
_FEWEST_ROWS = 10
# The scores of rows with and without a tag must lie this many standard errors apart.
_LEAST_SEPARATION = 3


@dataclass(frozen=True)
class Fit:
    """A fitted estimator and its verdicts."""

    model: Any
    judgement: Judgement
    # Only a method that estimates the noise has confidences that are probabilities.
    noise_rate: Array | None = None
    out_of_fold: bool = False


def judge(estimator: Any, data: Dataset, verified: Matrix | None, seed: int | None) -> Fit:
    """Fit a clone of `estimator`. Without confidences, its out-of-fold scores judge the tags."""
    if isinstance(estimator, Tagger):
        return _judge(estimator, data, verified, seed)
    # Few of scikit-learn's own classifiers take sparse labels.
    data = replace(data, candidates=dense(data.candidates))
    try:
        return _judge(estimator, data, None if verified is None else dense(verified), seed)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{type(estimator).__name__} failed on this data: {error}\nIt must take these features "
            "and a 0/1 matrix of tags, as a classifier does inside OneVsRestClassifier."
        ) from error


def _judge(estimator: Any, data: Dataset, verified: Matrix | None, seed: int | None) -> Fit:
    model = fit_dataset(clone(estimator), data, verified)
    results = final_step(model)
    if not hasattr(results, "confidence_"):
        return Fit(model, _judge_out_of_fold(estimator, data, verified, seed), out_of_fold=True)

    credible = getattr(results, "credible_labels_", None)
    if credible is None:
        credible = results.confidence_ >= 0.5
    suggestions = getattr(results, "suggestions_", None)
    if suggestions is None:
        standing, _ = _standing(_scores(model, data.X), dense(credible) > 0)
        suggestions = _suggestions(standing, dense(model.predict(data.X)) > 0)
    judgement = decide(
        data.candidates,
        results.confidence_,
        credible,
        unsure=getattr(results, "unsure_", None),
        suggestions=suggestions,
        verified=verified,
    )
    return Fit(model, judgement, getattr(results, "noise_rate_", None))


def _judge_out_of_fold(
    estimator: Any, data: Dataset, verified: Matrix | None, seed: int | None
) -> Judgement:
    believed = dense(data.candidates if verified is None else data.candidates + verified) > 0
    if len(believed) < 2 * _FOLDS:
        raise InputError(
            f"{type(estimator).__name__} gives no confidences, so it is judged on folds, which "
            f"needs {2 * _FOLDS} rows; there are {len(believed)}. Use the default method."
        )
    scores, predicted = np.empty(believed.shape), np.empty(believed.shape, bool)
    folds = KFold(_FOLDS, shuffle=True, random_state=seed).split(believed)
    for train, test in track(folds, "Predicting each fold", _FOLDS):
        model = clone(estimator).fit(data.X[train], believed[train].astype(int))
        scores[test] = _scores(model, data.X[test])
        predicted[test] = dense(model.predict(data.X[test])) > 0
    standing, telling = _standing(scores, believed)
    return decide(
        data.candidates,
        _squash(standing),
        (standing >= 0.25) | ~telling,
        unsure=(standing < 0.5) | ~telling,
        suggestions=_suggestions(standing, predicted),
        verified=verified,
    )


def _standing(scores: Array, has_tag: Array) -> tuple[Array, Array]:
    """Rescale each tag's scores, so that rows without it average 0 and rows with it 1.

    Also returns which tags' scores tell the two kinds of row apart. The others stand at 0.5.
    """
    n_with, n_without = np.maximum([has_tag.sum(axis=0), (~has_tag).sum(axis=0)], 1)
    low = scores.sum(axis=0, where=~has_tag) / n_without
    gap = scores.sum(axis=0, where=has_tag) / n_with - low
    error = scores.std(axis=0) * np.sqrt(1 / n_with + 1 / n_without)
    telling = (np.minimum(n_with, n_without) >= _FEWEST_ROWS) & (np.ptp(scores, axis=0) > 0)
    telling &= gap > _LEAST_SEPARATION * error
    return np.divide(scores - low, gap, out=np.full(scores.shape, 0.5), where=telling), telling


def _squash(standing: Array) -> Array:
    return expit(4 * (standing - 0.5))


def _suggestions(standing: Array, predicted: Array) -> Matrix:
    """Cells that are predicted, and score above the typical row with the tag."""
    return sparse.csr_array(_squash(standing) * (predicted & (standing >= 1)))


def _scores(model: Any, X: Matrix) -> Array:
    return dense(label_scores(model, X)).astype(float)
