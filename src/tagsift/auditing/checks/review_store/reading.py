"""A review store as an audit's input."""

import warnings
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tagsift._errors import TagsiftWarning
from tagsift.auditing.checks.review_store.records import Standing, as_answers, unsampled
from tagsift.auditing.checks.review_store.store import Store
from tagsift.auditing.source import DataSource
from tagsift.auditing.wording import plural
from tagsift.judge import Answers


class Review(NamedTuple):
    """What the reviewers have settled."""

    answers: Answers
    cut: float | None  # if somebody chose one
    unsampled: tuple[float, float]  # as `judge.measuring.measure` takes it


def is_review_store(path: Path) -> bool:
    """Whether it is an SQLite file. Reading it says whose."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_review_store(path: Path, source: DataSource) -> Review:
    """The file is left as it is."""
    with closing(Store(path, source, as_copy=True)) as store:
        content = store.content
    histories = defaultdict(list)
    for answer in content.answers:
        histories[answer.row].append(answer)
    standings = {row: Standing.of(history) for row, history in histories.items()}
    cautions = list(content.cautions)
    if content.unplaced:
        left_out = plural(len(content.unplaced), "answer")
        cautions.append(f"Left out {left_out} that no longer match the data: see tagsift review.")
    if n_disputed := sum(len(standing.disputed) for standing in standings.values()):
        left_out = plural(n_disputed, "tag")
        cautions.append(f"Left out {left_out} on which reviewers disagree: see tagsift review.")
    for caution in cautions:
        warnings.warn(f"{path}: {caution}", TagsiftWarning, stacklevel=2)
    cut = content.cuts[max(content.cuts)] if content.cuts else None
    return Review(as_answers(standings), cut, unsampled(content.answers, standings, source.n_rows))
