"""The main job, from the rows to the findings. `writing.write` puts those in files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tagsift._errors import TagsiftWarning
from tagsift.auditing.checks import Checks, read_checks
from tagsift.auditing.findings import Findings, gather_findings
from tagsift.auditing.repair import Repair, judge, train_tagger
from tagsift.auditing.scores import Scores, score
from tagsift.auditing.second_opinion import check_can_ask, with_second_opinion
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource
from tagsift.judge import Answers, Rules


def repair(source: DataSource, settings: Settings, checks: Checks | None = None) -> Repair:
    """Every audit and every training, in memory or on Dask. `checks` may be read already."""
    rules = settings.rules_for(source)
    check_can_ask(source, settings)
    if checks is None:
        checks = read_checks(settings.verified, source, settings.seed)
    rules = _with_the_reviews_cut(rules, settings, checks)
    scores = gather_evidence(source, settings, checks.answers)
    judgement = judge(scores, settings, checks.answers, rules)
    model = train_tagger(source, settings, scores, judgement)
    return Repair(source, settings, checks, scores, judgement, model)


def gather_evidence(source: DataSource, settings: Settings, answers: Answers) -> Scores:
    """The slow steps, which the review takes once. The `answers` only say which rows matter."""
    scores = score(source, settings.scorer, settings.seed)
    return with_second_opinion(scores, source, settings, answers)


def _with_the_reviews_cut(rules: Rules, settings: Settings, checks: Checks) -> Rules:
    """A cut that was chosen in the review is kept with its answers."""
    if checks.review is None or (cut := checks.review.cut) is None:
        return rules
    if (stated := settings.rules.drop_below) not in (None, cut):
        message = f"--drop-below {stated:g} takes the place of the review's cut, {cut:g}."
        warnings.warn(message, TagsiftWarning, stacklevel=2)
    return replace(rules, drop_below=cut) if stated is None else rules


def run(source: DataSource, settings: Settings) -> Findings:
    source.check_cleanable()
    with noting_warnings() as noted:
        repaired = repair(source, settings)
    return gather_findings(repaired, noted)


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Give each warning once, at the end, and list those about the data for the summary."""
    about_data: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TagsiftWarning)
        yield about_data
    for text, kind in {str(each.message): each.category for each in caught}.items():
        warnings.warn(text, kind, stacklevel=5)
        if issubclass(kind, TagsiftWarning):
            about_data.append(text)
