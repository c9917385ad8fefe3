"""Which tag is a kind of which, and what that means for probabilities and for sets of tags."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._state import storable
from tagsift.judge.answers import Answers
from tagsift.judge.pairs import Pairs

# The share of the children's uses that must follow one convention. Between the two, none holds.
_CLEAR_MAJORITY = 2 / 3
# How much a probability counts where it contradicts another, beside 1 for a scored pair's.
_WEIGHT_OF_ANSWER, _WEIGHT_UNSCORED = 1e9, 1e-9


@storable("tag_tree")
@dataclass(frozen=True)
class Tree:
    """The tags' parents. A row either lists all its tags' ancestors, or none of them."""

    parents: Array  # -1 for a tag that has none
    lists_parents: bool

    @classmethod
    def recognise(cls, parents: Array, given: Matrix) -> "Tree | None":
        """From the tags of some rows. None if no tag has a parent, or the rows do it both ways."""
        if not (parents >= 0).any():
            return None
        rows, tags = given.nonzero()
        # A parent that no row has is only a heading, so its children belong to the one above.
        is_heading = np.append(np.bincount(tags, minlength=len(parents)) == 0, False)
        while is_heading[parents].any():
            parents = np.where(is_heading[parents], parents[parents], parents)
        has_parent = (_find(rows, tags, rows, parents[tags]) >= 0)[parents[tags] >= 0]
        share = has_parent.sum() / max(len(has_parent), 1)
        is_clear = max(share, 1 - share) >= _CLEAR_MAJORITY and (parents >= 0).any()
        return cls(parents, bool(share > 0.5)) if is_clear else None

    def with_ancestors(self, pairs: Pairs) -> Pairs:
        """The table with every pair that a cleaned row may need as a parent."""
        if not self.lists_parents:
            return pairs
        below, ancestors = self._ancestors(pairs.tags)
        return pairs.including(pairs.rows[below], ancestors)

    def completed(self, answers: Answers) -> Answers:
        """Whoever lists a row's true tags may leave out their parents, which are true too."""
        is_listed = (answers.values > 0) & np.isin(answers.rows, answers.whole_rows.rows)
        below, ancestors = self._ancestors(answers.tags[is_listed & self.lists_parents])
        implied = answers[np.flatnonzero(is_listed)[below]]
        implied = replace(implied, tags=ancestors)
        joined = Answers.join([answers, implied])
        return joined[np.sort(np.unique([joined.rows, joined.tags], True, axis=1)[1])]

    def above(self, pairs: Pairs, marked: Array) -> Array:
        """Marks the ancestors of the `marked` pairs, in their rows."""
        below, above = self._links(pairs.rows, pairs.tags)
        return np.bincount(above, marked[below], len(pairs)) > 0

    def below(self, pairs: Pairs, marked: Array) -> Array:
        """Marks the descendants of the `marked` pairs, in their rows."""
        below, above = self._links(pairs.rows, pairs.tags)
        return np.bincount(below, marked[above], len(pairs)) > 0

    def consistent(self, pairs: Pairs, probability: Array) -> Array:
        """Where a tag is likelier than its ancestor, the two meet at their weighted mean.

        Where rows list no parents, a given tag only gains from its descendants.
        """
        below, above = self._links(pairs.rows, pairs.tags)
        is_open, raised = pairs.answer == 0, probability.copy()
        if not self.lists_parents:
            np.maximum.at(raised, above, probability[below])
            return np.where(is_open & pairs.given, raised, probability)
        weights = np.where(is_open, pairs.is_scored + _WEIGHT_UNSCORED, _WEIGHT_OF_ANSWER)
        # A parent that is missing beside its child was forgotten, which says nothing against it.
        is_forgotten = pairs.given[below] & ~pairs.given[above] & is_open[above]
        pull = weights[below] / (weights[below] + weights[above] * ~is_forgotten)
        np.maximum.at(raised, above, raised[above] + pull * (raised[below] - raised[above]))
        np.minimum.at(raised, below, raised[above])
        return np.where(is_open, raised, probability)

    def respected(self, chosen: sparse.csr_array, most: int | None = None) -> sparse.csr_array:
        """Mend predicted tags, which are the stored entries of a matrix of scores.

        An ancestor joins with the score of its best descendant; or, where rows list no parents,
        the likelier of the two stays. Each row then keeps its `most` best.
        """
        cells = chosen.tocoo()
        rows, tags, scores = cells.row, cells.col, cells.data
        if self.lists_parents:
            below, ancestors = self._ancestors(tags)
            rows, scores = np.append(rows, rows[below]), np.append(scores, scores[below])
            tags = np.append(tags, ancestors)
            best_first = np.argsort(-scores, kind="stable")
            at = best_first[np.unique(_keys(rows, tags)[best_first], return_index=True)[1]]
        else:
            below, above = self._links(rows, tags)
            losers = np.where(scores[below] < scores[above], below, above)
            at = np.delete(np.arange(len(rows)), losers)
        # Of equal scores the ancestor's comes first, so that no cut parts it from its child.
        at = at[np.lexsort((np.diff(self._lineage.indptr)[tags[at]], -scores[at], rows[at]))]
        at = at[np.arange(len(at)) - rows[at].searchsorted(rows[at]) < (most or np.inf)]
        return sparse.csr_array((scores[at], (rows[at], tags[at])), chosen.shape)

    def _links(self, rows: Array, tags: Array) -> tuple[Array, Array]:
        """The positions of each two pairs of a row that are a descendant and its ancestor."""
        below, ancestors = self._ancestors(tags)
        above = _find(rows, tags, rows[below], ancestors)
        return below[above >= 0], above[above >= 0]

    def _ancestors(self, tags: Array) -> tuple[Array, Array]:
        """For every ancestor of each of the `tags`: the tag's position, and the ancestor."""
        return self._lineage[tags].nonzero()

    @cached_property
    def _lineage(self) -> sparse.csr_array:
        """[a, b] is true where b is an ancestor of a."""
        children, n_tags = np.flatnonzero(self.parents >= 0), len(self.parents)
        cells = np.ones(len(children), bool), (children, self.parents[children])
        lineage = sparse.csr_array(cells, (n_tags, n_tags))
        while (longer := lineage + lineage @ lineage).nnz > lineage.nnz:
            lineage = longer
        return lineage


def _find(rows: Array, tags: Array, wanted_rows: Array, wanted_tags: Array) -> Array:
    """The position of each wanted pair among the (`rows`, `tags`), or -1."""
    own, wanted = _keys(rows, tags), _keys(wanted_rows, wanted_tags)
    order = np.argsort(own, kind="stable")
    at = np.append(order, -1)[own.searchsorted(wanted, sorter=order)]
    return np.where(own[at] == wanted, at, -1)


def _keys(rows: Array, tags: Array) -> Array:
    return (rows.astype(np.int64) << 32) + tags
