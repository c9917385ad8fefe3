"""A view of the noise: a Bayesian logistic regression of "this pair is true".

    log odds = base + weights . terms + the tag's own weights . (1, the row's position)
               + for a tag that was not given, an offset for each tag that was

The last line learns which tag is mistaken for which.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.judge.pairs import Pairs
from tagsift.judge.regression import CAREFUL, Posterior, Rates, fit_logistic

# Prior deviations of a tag's offset, its weights on the position, and a mix-up's offset.
_TAG_DEVIATION, _POSITION_DEVIATION, _MIX_UP_DEVIATION = 0.8, 1.2, 1.2


@dataclass(frozen=True)
class Terms:
    """Some pairs as the regression sees them. `values` has a column for each of the `names`."""

    pairs: Pairs
    names: list[str]
    values: Array

    def times(self, by_name: dict[str, float]) -> Array:
        """A name with no weight adds nothing."""
        return self.values @ self.in_order(by_name)

    def in_order(self, by_name: dict[str, float]) -> Array:
        return np.array([by_name.get(name, 0) for name in self.names], self.values.dtype)


@storable("judge_view")
@dataclass(frozen=True)
class View:
    """The weights of one view, and how far answers may move them."""

    log_belief: float  # in this view, up to a constant
    trust: float  # in the scorer's log odds
    correlation: float  # n labellers of a row count as n ** (1 - correlation) independent ones
    weights: dict[str, float]
    deviations: dict[str, float]
    leeway: float  # multiplies the deviations of the tags' own weights
    checked_tags: Array = field(default_factory=lambda: np.empty(0, int))
    tag_weights: Array = field(default_factory=lambda: np.empty((0, 1)))
    mix_ups: sparse.csr_array | None = None  # [given tag, other tag]

    def log_odds(self, terms: Terms, base: Array) -> Array:
        return base + terms.times(self.weights) + self.learnt_offsets(terms.pairs)

    def learnt_offsets(self, pairs: Pairs) -> Array:
        """What answers taught about particular tags."""
        offsets = np.zeros(len(pairs), np.float32)
        if len(self.checked_tags):
            at = np.flatnonzero(np.isin(pairs.tags, self.checked_tags))
            own = self.tag_weights[self.checked_tags.searchsorted(pairs.tags[at])]
            offsets[at] = own[:, 0] + np.vecdot(own[:, 1:], pairs.positions[pairs.rows[at]])
        if self.mix_ups is not None:
            offsets += ~pairs.given * pairs.at(_given_tags(pairs) @ self.mix_ups)
        return offsets

    def shifted(self, shifts: dict[str, float], log_evidence: float = 0) -> "View":
        moved = {name: self.weights.get(name, 0) + shift for name, shift in shifts.items()}
        return replace(
            self, weights=self.weights | moved, log_belief=self.log_belief + log_evidence
        )

    def taught(
        self, terms: Terms, base: Array, targets: Array, weight: float, rates: Rates = CAREFUL
    ) -> "View":
        """The view with the most probable weights. A pair whose target is NaN has no answer."""
        design, posterior = self.posterior(terms, base, targets, weight, rates)
        own, mix_ups, common = np.split(posterior.weights * design.deviations, design.splits)
        shape = terms.pairs.n_tags, terms.pairs.n_tags
        moved = self.shifted(
            dict(zip(terms.names, common.tolist(), strict=True)), posterior.log_evidence
        )
        tags, own = np.union1d(self.checked_tags, design.tags), own.reshape(len(design.tags), -1)
        tag_weights = np.zeros((len(tags), own.shape[1]), np.float32)
        tag_weights[tags.searchsorted(self.checked_tags)] = self.tag_weights
        tag_weights[tags.searchsorted(design.tags)] += own
        learnt = sparse.csr_array((mix_ups, np.divmod(design.mix_ups, shape[1])), shape)
        learnt = learnt if self.mix_ups is None else learnt + self.mix_ups
        return replace(moved, checked_tags=tags, tag_weights=tag_weights, mix_ups=learnt)

    def posterior(
        self, terms: Terms, base: Array, targets: Array, weight: float, rates: Rates = CAREFUL
    ) -> tuple["Design", Posterior]:
        """The answers are modelled given the evidence, so pairs may be chosen by any of that."""
        answered = np.flatnonzero(~np.isnan(targets))
        design = Design.of(self, terms, answered)
        offset = self.log_odds(terms, base)[answered]
        return design, fit_logistic(design.matrix, offset, targets[answered], weight, rates)


@dataclass(frozen=True)
class Design:
    """Columns for each tag's own weights, the mix-ups and the terms, times their `deviations`."""

    matrix: sparse.csr_array
    deviations: Array
    splits: Array  # where the second and the third kind of column begin
    tags: Array
    mix_ups: Array  # the given tag times the number of tags, plus the other tag

    @classmethod
    def of(cls, view: View, terms: Terms, chosen: Array) -> "Design":
        pairs, n_pairs = terms.pairs, len(chosen)
        rows, tags = pairs.rows[chosen], pairs.tags[chosen]

        distinct_tags, blocks = np.unique(tags, return_inverse=True)
        local = np.column_stack([np.ones(n_pairs), pairs.positions[rows]])
        own = sparse.bsr_array((local[:, None], blocks, np.arange(n_pairs + 1)))

        beside = sparse.coo_array(_given_tags(pairs)[rows] * ~pairs.given[chosen, None])
        beside.eliminate_zeros()
        keys = beside.col.astype(np.int64) * pairs.n_tags + tags[beside.row]
        distinct_keys, columns = np.unique(keys, return_inverse=True)
        mix_ups = sparse.coo_array(
            (beside.data, (beside.row, columns)), (n_pairs, len(distinct_keys))
        )

        of_a_tag = np.r_[_TAG_DEVIATION, np.full(local.shape[1] - 1, _POSITION_DEVIATION)]
        deviations = np.r_[
            view.leeway * np.tile(of_a_tag, len(distinct_tags)),
            view.leeway * np.full(len(distinct_keys), _MIX_UP_DEVIATION),
            terms.in_order(view.deviations),
        ]
        matrix = sparse.hstack([own, mix_ups, sparse.coo_array(terms.values[chosen])], "csr")
        splits = np.cumsum([own.shape[1], mix_ups.shape[1]])
        scaled = matrix @ sparse.diags_array(deviations)
        return cls(scaled, deviations, splits, distinct_tags, distinct_keys)


def _given_tags(pairs: Pairs) -> sparse.csr_array:
    """Each row's given tags, as a vector of length 1."""
    return pairs.matrix(pairs.given / np.sqrt(pairs.row_sums(pairs.given).clip(1))[pairs.rows])
