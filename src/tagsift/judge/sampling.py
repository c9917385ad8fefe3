"""Which rows the judge is fitted on, and which answers it may learn from."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from tagsift._arrays import Array, Matrix
from tagsift._parts import Parts, in_random_share
from tagsift._sums import AddsUp
from tagsift.judge.answers import Answers, Drawn
from tagsift.judge.model import ENOUGH_CHECKS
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

    def n_classes(self, answers: Answers, is_given: Array) -> int:
        """The number of labels if rows have one each, unless people found otherwise; or else 0.

        `is_given` marks the answers that are about given tags.
        """
        _, with_one, with_more = self.rows_by_tags
        n_labels = int((self.uses > 0).sum())
        has_one_label = not with_more and with_one >= _NEARLY_ALL * self.n_rows and n_labels > 1
        return n_labels if has_one_label and not self._is_contradicted(answers, is_given) else 0

    def _is_contradicted(self, answers: Answers, is_given: Array) -> bool:
        """Whether the answers show that more than a few rows have no true tag, or several."""
        rows, n_true = np.unique(answers.rows[answers.values > 0], return_counts=True)
        whole = answers.whole_rows
        counted = whole.rows[whole.drawn >= Drawn.BLINDLY]
        is_sample = len(counted) > 0
        if len(counted) < ENOUGH_CHECKS:
            counted = np.union1d(whole.rows, rows[n_true > 1])
        with_one = np.intersect1d(counted, rows[n_true == 1])
        # A list of nothing but corrections says nothing about the rows that it leaves out.
        is_sample |= bool(np.isin(with_one, answers.rows[is_given & (answers.values > 0)]).any())
        n_rows = len(counted) if is_sample else self.n_rows
        return len(counted) - len(with_one) > 2 + (1 - _NEARLY_ALL) * n_rows


def about_given(answers: Answers, checked: Pairs) -> Array:
    """Marks the answers that settle a given tag of the `checked` rows."""
    given = checked.where(checked.given)
    return np.isin(np.arange(len(answers)), answers.find(given.index[given.rows], given.tags))


def random_rows(pairs: Parts[Pairs], n_rows: int) -> Pairs:
    def draw(part: Pairs) -> Pairs:
        is_drawn = in_random_share(part.index, _SAMPLE_ROWS / n_rows)
        return part if is_drawn.all() else part.take(np.flatnonzero(is_drawn))

    return Pairs.join(pairs.map(draw).collect("Drawing the judge's sample"))


def rows_at(pairs: Parts[Pairs], index: Array) -> Pairs:
    """The table of the rows at these positions."""
    found = pairs.map(lambda part: part.take(np.flatnonzero(np.isin(part.index, index))))
    return Pairs.join(found.collect("Finding the checked rows"))


def extended_to_copies(answers: Answers, checked: Pairs, pairs: Parts[Pairs]) -> Answers:
    """An answer holds for the exact copies of its row, unless the answers on those disagree."""
    assert checked.copy_of is not None
    groups = checked.copy_of[checked.index.searchsorted(answers.rows)]
    found = pairs.map(partial(_copies, groups)).collect("Finding copies of the checked rows")
    cells = np.concatenate(list(found))
    members = sparse.csr_array((np.ones(len(cells), bool), tuple(cells.T)))
    said = np.unique(np.column_stack([groups, answers.tags, answers.values]), axis=0)
    lines, rows = members[said[:, 0]].nonzero()
    groups, tags, values = said[lines].T
    own = answers.at(rows, tags)
    copies = Answers.of(rows, tags, values, Drawn.BY_HAND, source=-1)
    return Answers.join([answers, copies[(own == 0) & ~np.isin(groups, groups[own == -values])]])


def with_known_draws(answers: Answers, checked: Pairs, sample: Pairs) -> Answers:
    """Settle, for each source that does not say how it was drawn, whether it may teach.

    Both tables have the unaided judge's probabilities.
    """
    drawn, is_unknown = answers.drawn.copy(), answers.drawn == Drawn.UNKNOWN
    # People name the tags that a row lacks, and pass over those that it rightly lacks.
    may_teach = about_given(answers, checked) | np.isin(answers.rows, answers.whole_rows.rows)
    drawn[is_unknown] = Drawn.BY_HAND
    is_alone = len(np.unique(answers.sources[answers.sources >= 0])) == 1
    for source in np.unique(answers.sources[is_unknown]):
        of_source = (answers.sources == source) & is_unknown & may_teach
        if _looks_random(answers[of_source].entered_in(checked), sample, is_alone):
            drawn[of_source] = Drawn.BLINDLY
    return replace(answers, drawn=drawn)


def _looks_random(checked: Pairs, sample: Pairs, is_alone: bool) -> bool:
    """Whether the answers go both ways, and are spread over the tags and the scores as all are.

    Answers that only confirm may be random too, if neither the judge nor other answers say that
    mistakes are common. Answers that only correct are never taken to be.
    """
    answered, is_whole = (checked.answer != 0) & checked.given, checked.row_drawn > 0
    is_corrected = (checked.answer != 0) & ((checked.answer > 0) != checked.given)
    if is_whole.any():
        is_corrected = checked.row_sums(is_corrected)[is_whole] > 0
    else:
        is_corrected = is_corrected[answered]
    if not answered.any() or is_corrected.all():
        return False
    chance_of_no_mistake = checked.probability[answered].prod(dtype=float)
    if not is_corrected.any() and not (is_alone and chance_of_no_mistake > _FALSE_ALARMS):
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
