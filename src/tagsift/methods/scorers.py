"""Scores for the judge from elsewhere: a stored model, a user's probabilities, another method.

Each scorer gives the table of candidates, and the probabilities of tags that rows seem to lack.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.model_selection import KFold

from tagsift._arrays import Array, Matrix, dense, stack, values_at
from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.evidence import find_names, read_votes
from tagsift.methods.fitting import final_step, fit_dataset, label_scores, texts_of
from tagsift.methods.labellers import read_annotations
from tagsift.solvers.judge import Scored
from tagsift.solvers.judge.scored import lines_of
from tagsift.solvers.sift.chunks import row_batches
from tagsift.solvers.sift.noise import columns, common_tags, fit_noise
from tagsift.solvers.sift.shares import in_proportion

_FOLDS = 5
_OWN_RANGE = (0.05, 0.95)  # another method's confidence is a score, and no certainty
_FLAWLESS = 0.005  # the share of pairs, of rows with a tag and without, that are out of order


def score_new_rows(model: Any, data: Dataset) -> tuple[Scored, Matrix]:
    """Score with a stored `Sift`, fitting nothing. `data` has the model's tags and features."""
    check_can_judge(model)
    parts = [
        model.scorer_(*model.predictor_.map(data.X[rows]), data.candidates[rows])
        for rows in row_batches(data.X)
    ]
    scored, suggestions = zip(*parts, strict=True)
    return _told(Scored.join(scored), data, model.labeller_names_), stack(suggestions)


def strangeness(model: Any, X: Matrix) -> Array:
    """For each row, the share of a stored `Sift`'s training rows that are more typical."""
    return np.concatenate([model.scorer_.strangeness(part) for part in _kernel_values(model, X)])


def _kernel_values(model: Any, X: Matrix) -> Iterator[Array]:
    check_can_judge(model)
    kernel = model.predictor_.kernel
    return (model.predictor_.map(X[rows])[1] + kernel.mean for rows in row_batches(X, 1))


def check_can_judge(model: Any) -> None:
    if getattr(model, "scorer_", None) is None:
        raise InputError(
            f"This {type(model).__name__} model tags rows, but holds no judge: only Sift stores "
            "one, and tagsift 0.1 did not. Train it again with tagsift audit or tagsift train."
        )


def score_probabilities(probabilities: Matrix, data: Dataset) -> tuple[Scored, Matrix]:
    """Score from out-of-sample probabilities in the shape of the candidates."""
    common = common_tags(_uses(data))
    if _look_fitted(columns(probabilities, common), columns(data.candidates, common)):
        warnings.warn(
            "The probabilities repeat the tags almost without fault, as they would if their model "
            "was fitted on these very rows. It would then vouch for the wrong tags too. Unless "
            "the tags are nearly clean, predict each row with a model that did not see it, as "
            "cross_val_predict does.",
            TagsiftWarning,
            stacklevel=2,
        )
    return _from_scores(probabilities, data)


def score_estimator(
    estimator: Any, data: Dataset, verified: Matrix | None, seed: int | None
) -> tuple[Any, Scored, Matrix, bool]:
    """Fit a clone of any method but Sift. The last result says whether folds were needed.

    The model learns from `verified`. The scores do not, so that the checks can measure them.
    """
    if isinstance(estimator, Tagger):
        return _score_estimator(estimator, data, verified, seed)
    # Few of scikit-learn's own classifiers take sparse labels.
    data = replace(data, candidates=dense(data.candidates))
    try:
        return _score_estimator(
            estimator, data, None if verified is None else dense(verified), seed
        )
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{type(estimator).__name__} failed on this data: {error}\nIt must take these features "
            "and a 0/1 matrix of tags, as a classifier does inside OneVsRestClassifier."
        ) from error


def labeller_names(data: Dataset) -> list[str]:
    """The labellers of the columns of `Scored.votes`, unless a stored model scored."""
    return [] if data.annotations is None else sorted(map(str, set(data.annotations["labeller"])))


def _score_estimator(
    estimator: Any, data: Dataset, verified: Matrix | None, seed: int | None
) -> tuple[Any, Scored, Matrix, bool]:
    model = fit_dataset(clone(estimator), data, verified)
    if not hasattr(final_step(model), "confidence_"):
        return model, *_from_scores(_out_of_fold(estimator, data, seed), data), True
    unaided = model if verified is None else fit_dataset(clone(estimator), data)
    suggestions = getattr(final_step(model), "suggestions_", None)
    if suggestions is None:
        suggestions = _from_scores(_chances(model, data.X), data)[1]
    return model, _from_confidences(final_step(unaided), data), sparse.csr_array(suggestions), False


def _out_of_fold(estimator: Any, data: Dataset, seed: int | None) -> Array:
    tags = dense(data.candidates).astype(int)
    if len(tags) < 2 * _FOLDS:
        raise InputError(
            f"{type(estimator).__name__} gives no confidences, so it is judged on folds, which "
            f"needs {2 * _FOLDS} rows; there are {len(tags)}. Use the default method."
        )
    chances = np.empty(tags.shape)
    folds = KFold(_FOLDS, shuffle=True, random_state=seed).split(tags)
    for train, test in track(folds, "Predicting each fold", _FOLDS):
        chances[test] = _chances(clone(estimator).fit(data.X[train], tags[train]), data.X[test])
    return chances


def _chances(model: Any, X: Matrix) -> Array:
    scores = dense(label_scores(model, X)).astype(float)
    return expit(scores) if hasattr(model, "decision_function") else scores


def _from_scores(chances: Matrix, data: Dataset) -> tuple[Scored, Matrix]:
    """Read the noise from any scores, as Sift does from its own."""
    uses, index = _uses(data), np.arange(data.candidates.shape[0])
    common = common_tags(uses)
    tags, scores = columns(data.candidates, common), columns(chances, common)
    # A line for each tag turns scores of any scale into departures from the tag's rate.
    scores -= scores.mean(axis=0)
    scores *= ((scores * tags).sum(axis=0) / ((scores * scores).sum(axis=0) + 1e-9)).clip(0)
    noise = fit_noise(tags, index, scores, uses, len(index), common)
    shares = in_proportion(scores + noise.mean, tags)
    scored, suggestions = noise.scored(data.candidates, index, scores, shares)
    return _told(scored, data), suggestions


def _from_confidences(results: Any, data: Dataset) -> Scored:
    rows, tags = lines_of(data.candidates)
    confidence = values_at(results.confidence_, rows, tags).astype(float)
    credible = getattr(results, "credible_labels_", None)
    kept = confidence >= 0.5 if credible is None else values_at(credible, rows, tags) > 0
    unsure = values_at(getattr(results, "unsure_", None), rows, tags) > 0
    scored = Scored.of(
        data.candidates,
        log_odds=logit(confidence.clip(*_OWN_RANGE)),
        scores=confidence,
        shares=confidence / (np.bincount(rows, confidence)[rows] + 1e-12),
        uses=_uses(data),
        n_rows=data.candidates.shape[0],
        judgeable=np.ones(len(rows), bool),
    )
    return replace(_told(scored, data), own=np.column_stack([confidence, kept, unsure]))


def _told(scored: Scored, data: Dataset, labellers: list[str] | None = None) -> Scored:
    candidates, names = data.candidates, data.label_names
    if data.annotations is not None:
        _, votes, panels = read_annotations(data.annotations, candidates, names, labellers)
    else:
        votes, panels = (
            (None, None)
            if labellers
            else read_votes(
                data.votes, None if data.votes is None else data.voters, candidates, names
            )
        )
    return scored.told(find_names(texts_of(data), candidates, names), votes, panels)


def _uses(data: Dataset) -> Array:
    return np.asarray(data.candidates.sum(axis=0), float)


def _look_fitted(probabilities: Array, tags: Array) -> bool:
    """Whether, tag by tag, nearly every row that has it scores above every row that has not."""
    ranked = np.take_along_axis(tags, probabilities.argsort(axis=0), axis=0).astype(float)
    out_of_order = (ranked.cumsum(axis=0) * (1 - ranked)).sum()
    return bool(out_of_order < _FLAWLESS * (ranked.sum(axis=0) @ (1 - ranked).sum(axis=0)))
