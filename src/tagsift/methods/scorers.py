"""The table of pairs from other scores than Sift's: a user's probabilities, or another method."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError, TagsiftWarning
from tagsift._parts import Parts
from tagsift._progress import track
from tagsift.data.dataset import Dataset
from tagsift.judge import Pairs, Verdict
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import final_step, fit_dataset, label_scores
from tagsift.solvers.sift.chunks import Chunk, Chunks
from tagsift.solvers.sift.noise import Noise, columns, common_tags, fit_noise
from tagsift.solvers.sift.pairing import RowScores, to_pairs
from tagsift.solvers.sift.sampling import draw_sample
from tagsift.solvers.sift.shares import in_proportion

_FOLDS = 5
_SAMPLE_ROWS = 50_000
_OWN_RANGE = (0.05, 0.95)  # Another method's confidence is a score, and no certainty.
_FLAWLESS = 0.005  # the share of pairs, of rows with a tag and without, that are out of order


@dataclass(frozen=True)
class _Calibration:
    """A line for each common tag turns scores of any scale into departures from its rate."""

    centres: Array
    slopes: Array
    noise: Noise

    def __call__(self, chunk: Chunk) -> Pairs:
        tags = columns(chunk.candidates, self.noise.common)
        scores = (columns(chunk.X, self.noise.common) - self.centres) * self.slopes
        found = RowScores(chunk.index, scores, in_proportion(scores + self.noise.mean, tags))
        return to_pairs(self.noise, chunk.index, chunk.candidates, found)


def pairs_from_scores(rows: Chunks, warn_if_fitted: bool = False) -> Parts[Pairs]:
    """Read the noise from out-of-sample scores, which stand in `rows` in place of the features."""
    sample = draw_sample(rows, _SAMPLE_ROWS, np.random.default_rng(0))
    uses = rows.sum(lambda chunk: np.asarray(chunk.candidates.sum(axis=0), float), "Counting")
    common = common_tags(uses)
    tags, scores = columns(sample.candidates, common), columns(sample.X, common)
    if warn_if_fitted and _look_fitted(scores, tags):
        warnings.warn(
            "The probabilities repeat the tags almost without fault, as they would if their model "
            "was fitted on these very rows. It would then vouch for the wrong tags too. Unless "
            "the tags are nearly clean, predict each row with a model that did not see it, as "
            "cross_val_predict does.",
            TagsiftWarning,
            stacklevel=2,
        )
    centres = scores.mean(axis=0)
    scores -= centres
    slopes = ((scores * tags).sum(axis=0) / ((scores * scores).sum(axis=0) + 1e-9)).clip(0)
    noise = fit_noise(tags, sample.index, scores * slopes, uses, rows.n_rows, common)
    return rows.pairs(_Calibration(centres, slopes, noise), "Scoring the tags")


def score_estimator(
    estimator: BaseEstimator, data: Dataset, seed: int | None
) -> tuple[BaseEstimator, Pairs]:
    """Fit a clone of any method but Sift on the tags as given, and make its table of pairs."""
    model = fit_other_method(estimator, data)
    results = final_step(model)
    has_confidences = hasattr(results, "confidence_")
    chances = _chances(model, data.X) if has_confidences else _out_of_fold(estimator, data, seed)
    [pairs] = pairs_from_scores(Chunks.in_memory(chances, data.candidates)).collect("Scoring")
    return model, _with_own_verdicts(pairs, results) if has_confidences else pairs


def fit_other_method(
    estimator: BaseEstimator, data: Dataset, verified: Matrix | None = None
) -> BaseEstimator:
    """Fit a clone, and explain it if an estimator of the user's cannot take the data."""
    if isinstance(estimator, Tagger):
        return fit_dataset(clone(estimator), data, verified)
    # Few of scikit-learn's own classifiers take sparse labels.
    data = replace(data, candidates=dense(data.candidates))
    try:
        return fit_dataset(clone(estimator), data, None if verified is None else dense(verified))
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{type(estimator).__name__} failed on this data: {error}\nIt must take these features "
            "and a 0/1 matrix of tags, as a classifier does inside OneVsRestClassifier."
        ) from error


def _out_of_fold(estimator: BaseEstimator, data: Dataset, seed: int | None) -> Array:
    n_rows = data.candidates.shape[0]
    if n_rows < 2 * _FOLDS:
        raise InputError(
            f"{type(estimator).__name__} gives no confidences, so it is judged on folds, which "
            f"needs {2 * _FOLDS} rows; there are {n_rows}. Use the default method."
        )
    chances, tags = np.empty(data.candidates.shape), dense(data.candidates).astype(int)
    folds = KFold(_FOLDS, shuffle=True, random_state=seed).split(tags)
    for train, test in track(folds, "Predicting each fold", _FOLDS):
        model = fit_other_method(estimator, Dataset(data.X[train], tags[train]))
        chances[test] = _chances(model, data.X[test])
    return chances


def _chances(model: BaseEstimator, X: Matrix) -> Array:
    scores = dense(label_scores(model, X)).astype(float)
    return expit(scores) if hasattr(model, "decision_function") else scores


def _with_own_verdicts(pairs: Pairs, results: BaseEstimator) -> Pairs:
    """The method's confidences take the place of the scores of the given tags."""
    given, confidence = pairs.given, pairs.at(results.confidence_).astype(np.float32)
    credible = getattr(results, "credible_labels_", None)
    kept = confidence >= 0.5 if credible is None else pairs.at(credible) > 0
    unsure = pairs.at(getattr(results, "unsure_", None)) > 0
    log_odds = logit(confidence.clip(*_OWN_RANGE))
    own = {
        "log odds": log_odds,
        "score": confidence,
        "share": confidence / (pairs.row_sums(confidence)[pairs.rows] + 1e-12),
    }
    for name, values in own.items():
        pairs = pairs.with_evidence(name, np.where(given, values, pairs.evidence[name]))
    return replace(
        pairs,
        log_odds=np.where(given, log_odds, pairs.log_odds),
        is_scored=given | pairs.is_scored,
        is_informed=True,
        own_confidence=confidence,
        own_verdict=np.select([~kept, unsure], [Verdict.DROP, Verdict.UNSURE], Verdict.KEEP),
    )


def _look_fitted(probabilities: Array, tags: Array) -> bool:
    """Whether, tag by tag, nearly every row that has it scores above every row that has not."""
    ranked = np.take_along_axis(tags, probabilities.argsort(axis=0), axis=0).astype(float)
    out_of_order = (ranked.cumsum(axis=0) * (1 - ranked)).sum()
    return bool(out_of_order < _FLAWLESS * (ranked.sum(axis=0) @ (1 - ranked).sum(axis=0)))
