"""How many rows have each kind of mistake.

A confusion is a wrong given tag beside what the row should have: each true tag that it lacks; if
it lacks none, each of its true tags; and if it has none, no tag. A true tag that is missing from a
row with no wrong tag is a confusion of no tag with that one. "No tag" comes after the last tag.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, values_at
from tagsift.judge import Drawn, Judge, Judgement, Pairs, Verdict
from tagsift.judge.judgement import without_answers

# Smaller chances are left out, so that the table of confusions stays sparse.
_LEAST_CHANCE = 0.005
# How many sightings on random rows weigh as much as the judge's count, of a whole column and of
# one confusion; and how many are allowed for where it expects none.
_PRIOR_OF_COLUMN, _PRIOR_OF_COUNT, _UNFORESEEN = 3.0, 4.0, 0.3
_FEWEST_ROWS, _MOST_ROWS = 3, 60
_PLAUSIBLE = 0.15  # the least chance of a row that stands for a confusion


@dataclass(frozen=True)
class Confusions:
    """A row's chance of confusing `a` with `b` is ``left[a] * right[b]``, summed over `factors`."""

    factors: list[tuple[sparse.csr_array, sparse.csr_array]]  # each (n_rows, n_tags + 1)

    @classmethod
    def of(cls, pairs: Pairs, judge: Judge | None = None) -> "Confusions":
        """A row's tags count as independent, unless they compete. With no `judge`, all is known."""
        true, given, never = pairs.probability, pairs.given, np.zeros(len(pairs.index))
        if judge and not judge.n_checks:
            # Untested small chances add up to phantoms, so only the doubted pairs count.
            true = np.where(pairs.verdict == given * Verdict.KEEP, given, true)

        def matrix(of_tags: Array, of_no_tag: Array = never) -> sparse.csr_array:
            tags = pairs.matrix(of_tags * (of_tags >= _LEAST_CHANCE))
            return sparse.hstack([tags, sparse.csr_array(of_no_tag[:, None])], "csr")

        def all_of(chances: Array, among: Array) -> Array:
            product = np.exp(pairs.row_sums(np.log(chances.clip(1e-12)) * among))
            return product * (product >= _LEAST_CHANCE)

        lacking, wrong = matrix(true * ~given), (1 - true) * given
        if judge and judge.one_label:
            left = matrix(given * 1.0, (pairs.row_sums(given) == 0) * 1.0)
            return cls([(left, matrix(true * ~given, (pairs.row_sums(true) < 0.5) * 1.0))])
        lacks_none = all_of(1 - true, ~given)
        # Until whole rows show how many tags are missing, suggestions are no more than the
        # labeller's own habits. So only the tags that were added count as missing.
        is_counted = judge is None or judge.knows_recall or pairs.kept
        return cls(
            [
                (matrix(wrong), lacking),
                (matrix(0 * true, all_of(true, given)), matrix(true * ~given * is_counted)),
                (matrix(wrong * lacks_none[pairs.rows]), matrix(true * given)),
                (matrix(given * 1.0), matrix(0 * true, lacks_none * all_of(wrong, given))),
            ]
        )

    def counts(self) -> sparse.csr_array:
        """The expected number of rows with each confusion, [tag, what it should be]."""
        first, *others = (sparse.csr_array(left.T @ right) for left, right in self.factors)
        counts = sum(others, first)
        return sparse.csr_array(counts - sparse.diags_array(counts.diagonal()))

    def chances(self, tags: Array, should_be: Array) -> sparse.csc_array:
        """Each row's chance of some confusions, which are the columns."""
        first, *others = (left[:, tags] * right[:, should_be] for left, right in self.factors)
        return sparse.csc_array(sum(others, first))


@dataclass(frozen=True)
class Confusion:
    tag: int
    should_be: int
    rows: float  # about how many have it
    likeliest: Array  # the positions of some of them, the surest first


def largest_confusions(judgement: Judgement, limit: int) -> list[Confusion]:
    """Those that at least three particular rows may have, the largest first."""
    of_parts = judgement.pairs.map(partial(Confusions.of, judge=judgement.judge))
    expected = of_parts.map(Confusions.counts).sum("Counting the mistakes")
    counts = sparse.coo_array(_corrected(expected, judgement))
    largest = np.argsort(-counts.data, kind="stable")[: 3 * limit]
    largest = largest[counts.data[largest] >= _FEWEST_ROWS - 0.5]
    tags, should_be = counts.row[largest], counts.col[largest]
    found = of_parts.map(partial(_likeliest, tags, should_be), judgement.pairs)
    by_confusion = zip(*found.collect("Finding examples of the mistakes"), strict=True)
    confusions = []
    for tag, other, count, pieces in zip(
        tags.tolist(), should_be.tolist(), counts.data[largest].tolist(), by_confusion, strict=True
    ):
        index, chances = np.hstack(pieces)
        if len(index) >= _FEWEST_ROWS:
            surest = np.argsort(-chances, kind="stable")[: min(round(count), _MOST_ROWS)]
            confusions.append(Confusion(tag, other, count, index[surest].astype(int)))
    return confusions[:limit]


def _corrected(expected: sparse.csr_array, judgement: Judgement) -> sparse.csr_array:
    """Correct the judge's counts by its errors on the random rows, which it did not see.

    First each column is scaled, since a tag that is often overlooked is so beside many others.
    Then each count moves by its own error, the further the more sightings were to be expected.
    """
    checked = judgement.checked
    whole, random = (checked.row_drawn >= least for least in (Drawn.BY_HAND, Drawn.AT_RANDOM))
    if not random.any():
        return expected
    answered = replace(checked, probability=(checked.answer > 0) * 1.0)
    known, seen = (
        Confusions.of(answered.take(np.flatnonzero(r))).counts() for r in (whole, random)
    )
    sample = without_answers(checked.take(np.flatnonzero(random)), judgement.judge, judgement.rules)
    foreseen = Confusions.of(sample, judgement.judge).counts()
    scale = (_PRIOR_OF_COLUMN + seen.sum(axis=0)) / (_PRIOR_OF_COLUMN + foreseen.sum(axis=0))
    unseen = (expected - known).maximum(0) @ sparse.diags_array(scale)
    foreseen = foreseen @ sparse.diags_array(scale)
    errors = sparse.coo_array(seen - foreseen)
    sightings = values_at(foreseen, errors.row, errors.col) + _UNFORESEEN
    errors.data *= sightings / (sightings + _PRIOR_OF_COUNT)
    rows_a_check = (judgement.census.n_rows - whole.sum()) / random.sum()
    return known + (unseen + rows_a_check * errors).maximum(0)


def _likeliest(tags: Array, should_be: Array, confusions: Confusions, pairs: Pairs) -> list[Array]:
    """For each confusion, the positions of the part's likeliest rows, above their chances."""
    chances, found = confusions.chances(tags, should_be), []
    chances.sort_indices()
    for start, end in pairwise(chances.indptr):
        at = start + np.argsort(-chances.data[start:end], kind="stable")[:_MOST_ROWS]
        at = at[chances.data[at] >= _PLAUSIBLE]
        found.append(np.array([pairs.index[chances.indices[at]], chances.data[at]]))
    return found
