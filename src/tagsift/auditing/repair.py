"""The steps from the scores to the verdicts and the tagger, and what they leave behind."""

from dataclasses import dataclass

from scipy import sparse
from sklearn.base import BaseEstimator, clone

from tagsift.auditing.checks import Checks
from tagsift.auditing.scores import Scores
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource
from tagsift.judge import Answers, Judgement, Rules, judge_pairs
from tagsift.methods import sift_fitting
from tagsift.methods.fitting import remember_reading
from tagsift.methods.scorers import fit_other_method


@dataclass(frozen=True)
class Repair:
    """All that an audit worked out, before it is counted and put in words."""

    source: DataSource
    settings: Settings
    checks: Checks
    scores: Scores
    judgement: Judgement
    model: BaseEstimator | None  # None if the user's probabilities scored the tags


def judge(scores: Scores, settings: Settings, answers: Answers, rules: Rules) -> Judgement:
    """The quick step, which the review repeats as answers come in."""
    scorer = settings.scorer
    stored = None if scorer.stored is None else scorer.stored.judge_
    return judge_pairs(scores.pairs, answers, scorer.knowledge, rules, stored)


def train_tagger(
    source: DataSource, settings: Settings, scores: Scores, judgement: Judgement
) -> BaseEstimator | None:
    """Sift learns from the repaired probabilities, and another method from the answers."""
    data, estimator = source.schema, settings.scorer.estimator
    if estimator is None:
        return settings.scorer.stored
    if scores.sift is None:
        if not len(judgement.answers):
            return scores.other_model
        return fit_other_method(estimator, data, judgement.answers.matrix(data.candidates))
    model = clone(estimator)
    model._name_labels(len(source.tag_names), source.tag_names)
    model.n_features_in_, model.labeller_names_ = data.X.shape[1], scores.labellers
    sift_fitting.learn(model, scores.sift, judgement, sparse.issparse(data.candidates))
    return remember_reading(model, data)
