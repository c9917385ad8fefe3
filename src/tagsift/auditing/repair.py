"""The steps from the scores to the verdicts and the tagger, and what they leave behind."""

from dataclasses import dataclass

from scipy import sparse
from sklearn.base import BaseEstimator, clone

from tagsift._arrays import values_at
from tagsift.auditing.checks import Checks
from tagsift.auditing.scores import Scores
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource
from tagsift.data.dataset import Dataset
from tagsift.judge import Answers, Judgement, Rules, Tree, judge_pairs
from tagsift.judge.sampling import Census
from tagsift.methods import sift_fitting
from tagsift.methods.fitting import remember_reading
from tagsift.methods.scorers import fit_other_method
from tagsift.methods.thresholds import tag_thresholds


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
    return judge_pairs(scores.pairs, answers, scorer.knowledge, rules, stored, scores.parents)


def train_tagger(
    source: DataSource, settings: Settings, scores: Scores, judgement: Judgement
) -> BaseEstimator | None:
    """Sift learns from the repaired probabilities, and another method from the answers."""
    data, estimator = source.schema, settings.scorer.estimator
    if estimator is None:
        return settings.scorer.stored
    if scores.sift is None:
        return train_other_method(estimator, data, judgement.answers, scores.other_model)
    model = clone(estimator)
    model._name_labels(len(source.tag_names), source.tag_names)
    model.n_features_in_, model.labeller_names_ = data.X.shape[1], scores.labellers
    tagger = sift_fitting.learn(model, scores.sift, judgement, sparse.issparse(data.candidates))
    if settings.thresholds:
        model.thresholds_ = tag_thresholds(tagger, scores.sift)
    return remember_reading(model, data)


def train_other_method(
    estimator: BaseEstimator, data: Dataset, answers: Answers, fitted: BaseEstimator | None = None
) -> BaseEstimator:
    """It needs no scores. `fitted` is the method as fitted on the given tags, if that was done."""
    if fitted is None or len(answers):
        verified = answers.matrix(data.candidates) if len(answers) else None
        fitted = fit_other_method(estimator, data, verified)
    parents = data.vocabulary.parent_indices(data.label_names)
    fitted.tag_tree_ = Tree.recognise(parents, data.candidates)
    is_given = values_at(data.candidates, answers.rows, answers.tags.clip(0)) > 0
    fitted.one_label_ = Census.of_tags(data.candidates).n_classes(answers, is_given) > 0
    return fitted
