"""The main job, from the rows to the findings. `writing.write` puts those in files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tagsift._errors import TagsiftWarning
from tagsift.auditing.checks import read_checks
from tagsift.auditing.findings import Findings, gather_findings
from tagsift.auditing.repair import Repair, judge, train_tagger
from tagsift.auditing.scores import score
from tagsift.auditing.second_opinion import check_can_ask, with_second_opinion
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource


def repair(source: DataSource, settings: Settings) -> Repair:
    """Every audit and every training, in memory or on Dask."""
    rules = settings.rules_for(source)
    check_can_ask(source, settings)
    checks = read_checks(settings.verified, source, settings.seed)
    scores = score(source, settings.scorer, settings.seed)
    scores = with_second_opinion(scores, source, settings, checks.answers)
    judgement = judge(scores, settings, checks.answers, rules)
    model = train_tagger(source, settings, scores, judgement)
    return Repair(source, settings, checks, scores, judgement, model)


def run(source: DataSource, settings: Settings) -> Findings:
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
