"""Which rows the judge is fitted on, and which answers it may learn from."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from tagsift._arrays import Array, Matrix
from tagsift._parts import Parts, in_random_share
from tagsift._sums import AddsUp
from tagsift.judge.answers import OTHER_TAGS, Answers, Drawn
from tagsift.judge.pairs import Pairs

_SAMPLE_ROWS = 100_000
_NEARLY_ALL = 0.95
# A random sample fails each test of `_looks_random` this often.
_FALSE_ALARMS = 0.001
_FIFTHS = np.array([0.2, 0.4, 0.6, 0.8])


@dataclass(frozen=True)
class Census(AddsUp):
    """Counts over all the rows."""

    rows_by_tags: Array  # the rows that were given no tag, one, and more
    uses: Array

    @classmethod
    def of(cls, pairs: Pairs) -> "Census":
        return cls.of_tags(pairs.matrix(pairs.given))

    @classmethod
    def of_tags(cls, given: Matrix) -> "Census":
        return cls(np.bincount(given.sum(axis=1).clip(max=2), minlength=3), given.sum(axis=0))

    @property
    def n_rows(self) -> int:
        return int(self.rows_by_tags.sum())

    def n_classes(self, answers: Answers) -> int:
        """The number of labels if rows have one each, unless people found otherwise; or else 0."""
        _, with_one, with_more = self.rows_by_tags
        whole = answers.whole_rows.rows
        rows, n_true = np.unique(answers.rows[answers.values > 0], return_counts=True)
        n_exceptions = len(whole) - np.isin(rows[n_true == 1], whole).sum()
        is_contradicted = n_exceptions > 2 + (1 - _NEARLY_ALL) * len(whole)
        n_labels = int((self.uses > 0).sum())
        has_one_label = not with_more and with_one >= _NEARLY_ALL * self.n_rows and n_labels > 1
        return n_labels if has_one_label and not is_contradicted else 0


def random_rows(pairs: Parts[Pairs], n_rows: int) -> Pairs:
    def draw(part: Pairs) -> Pairs:
        is_drawn = in_random_share(part.index, _SAMPLE_ROWS / n_rows)
        return part if is_drawn.all() else part.take(np.flatnonzero(is_drawn))

    return Pairs.join(pairs.map(draw).collect("Drawing the judge's sample"))


def rows_at(pairs: Parts[Pairs], index: Array) -> Pairs:
    """The table of the rows at these positions."""
    found = pairs.map(lambda part: part.take(np.flatnonzero(np.isin(part.index, index))))
    return Pairs.join(found.collect("Finding the checked rows"))


def extended_to_copies(answers: Answers, pairs: Parts[Pairs]) -> Answers:
    """An answer holds for the exact copies of its row, unless their own answers disagree."""
    checked = rows_at(pairs, answers.rows)
    if checked.copy_of is None:
        return answers
    groups = checked.copy_of[checked.index.searchsorted(answers.rows)]
    found = pairs.map(partial(_copies, groups)).collect("Finding copies of the checked rows")
    members: dict[int, list[int]] = {}
    for group, row in np.concatenate(list(found)).tolist():
        members.setdefault(group, []).append(row)
    by_group: dict[tuple[int, int], set[int]] = {}
    for group, tag, value in zip(
        groups.tolist(), answers.tags.tolist(), answers.values.tolist(), strict=True
    ):
        by_group.setdefault((group, tag), set()).add(value)
    lines = [
        (row, tag, min(values))
        for (group, tag), values in by_group.items()
        if len(values) == 1 and len(members[group]) > 1
        for row in members[group]
    ]
    rows, tags, values = np.array(lines, int).reshape(-1, 3).T
    copies = Answers.of(rows, tags, values, Drawn.BY_HAND, source=-1)
    return Answers.join([answers, copies[answers.find(rows, tags) < 0]])


def with_known_draws(answers: Answers, checked: Pairs, sample: Pairs) -> Answers:
    """Settle, for each source that does not say how it was drawn, whether it may teach.

    Both tables have the unaided judge's probabilities.
    """
    drawn = answers.drawn.copy()
    for source in np.unique(answers.sources[drawn == Drawn.UNKNOWN]):
        of_source = (answers.sources == source) & (answers.drawn == Drawn.UNKNOWN)
        own = answers[of_source]
        is_fair = _looks_random(own.entered_in(checked), sample, own.rows[own.tags == OTHER_TAGS])
        drawn[of_source] = Drawn.BLINDLY if is_fair else Drawn.BY_HAND
    return replace(answers, drawn=drawn)


def _looks_random(checked: Pairs, sample: Pairs, whole_rows: Array) -> bool:
    """Whether the answers go both ways, and are spread over the tags and the scores as all are."""
    is_answered = checked.answer != 0
    is_corrected = is_answered & ((checked.answer > 0) != checked.given)
    answered = is_answered & checked.given
    if len(whole_rows):
        is_corrected = checked.row_sums(is_corrected)[checked.index.searchsorted(whole_rows)] > 0
    else:
        is_corrected = is_corrected[answered]
    if not answered.any() or is_corrected.all() or not is_corrected.any():
        return False
    everyone = sample.probability[sample.given]
    edges = np.quantile(everyone, _FIFTHS)
    groupings = [
        (edges.searchsorted(checked.probability[answered]), edges.searchsorted(everyone)),
        (checked.tags[answered], sample.tags[sample.given]),
    ]
    # The tags of one row vary together, so a row counts once.
    n_rows = len(np.unique(checked.rows[answered]))
    return all(_p_value(found, usual, n_rows) > _FALSE_ALARMS for found, usual in groupings)


def _p_value(found: Array, usual: Array, size: int) -> float:
    """The G-test that the groups `found` have the shares of the `usual` ones."""
    n_groups = max(found.max(), usual.max(initial=0)) + 1
    counts = np.bincount(found, minlength=n_groups) * size / len(found)
    expected = (np.bincount(usual, minlength=n_groups) + 0.5) * size / (len(usual) + n_groups / 2)
    seen = counts > 0
    statistic = 2 * counts[seen] @ np.log(counts[seen] / expected[seen])
    # Groups too small to be seen add less than one degree of freedom each.
    freedom = np.minimum(2 * expected * np.log1p(1 / expected), 1.2).sum()
    return float(chdtrc(freedom, max(statistic, 0)))


def _copies(groups: Array, part: Pairs) -> Array:
    """The group and the position of each row that is in one of the `groups`."""
    assert part.copy_of is not None
    return np.column_stack([part.copy_of, part.index])[np.isin(part.copy_of, groups)]
