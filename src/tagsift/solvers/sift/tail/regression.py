"""Scores of the tail's tags from three views of a row, each a sum over rows less the row's own.

The views are kernel ridge on its leading components, an index of the words of wide sparse data,
and an index of the row's other tags.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from tagsift._arrays import Array, Matrix, dense, values_at
from tagsift._state import storable
from tagsift._sums import AddsUp
from tagsift.solvers.sift.tail import loops
from tagsift.solvers.sift.tail.index import Index, KeySums, fit_index

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Views:
    """Some rows. The products of their `components` are the kernel ridge's hat matrix."""

    components: Array
    words: sparse.csr_array | None
    other_tags: sparse.csr_array | None = None
    # Of rows that were trained on: what their groups of near-copies taught about the tail's tags,
    # whether the indexes count them, and whether each is such a row.
    group_targets: sparse.csr_array | None = None
    indexed: Array | None = None
    trained: Array | None = None

    def __getitem__(self, rows: slice | Array) -> Self:
        present = {name: part for name, part in vars(self).items() if part is not None}
        return replace(self, **{name: part[rows] for name, part in present.items()})

    def beside(self, candidates: Matrix) -> Self:
        """With the view of the rows' other tags."""
        return replace(self, other_tags=sparse.csr_array(candidates, dtype=np.float32))


@dataclass(frozen=True, kw_only=True)
class TrainingViews(Views):
    """Rows to learn from, with their own targets for the tail's tags."""

    targets: sparse.csr_array
    weights: Array


@dataclass(frozen=True)
class TailSums(AddsUp):
    """All that the regression needs to know of the training rows."""

    n_rows: float
    targets: Array
    cross: Array  # (n_tags, n_components)
    words: KeySums | None
    other_tags: KeySums | None

    @classmethod
    def of(cls, rows: TrainingViews) -> "TailSums":
        def key_sums(keys: sparse.csr_array | None) -> KeySums | None:
            if keys is None:
                return None
            counted = rows.indexed
            return KeySums.of(keys[counted], rows.targets[counted], rows.weights[counted])

        weighted = sparse.diags_array(rows.weights) @ rows.targets
        uses, cross = weighted.sum(axis=0, dtype=float), weighted.T @ rows.components
        n_rows = float(rows.weights.sum(dtype=float))
        return cls(n_rows, uses, cross, key_sums(rows.words), key_sums(rows.other_tags))


@storable("sift_tail_regression")
@dataclass(frozen=True)
class TailRegression:
    """Each view's score is a departure from the tag's mean."""

    tags: Array  # the tail's, among all
    mean: Array
    weights: Array  # (n_tags, n_components)
    words: Index | None
    other_tags: Index | None

    def at(self, views: Views, rows: Array, tags: Array) -> Array:
        """(n_views, n_cells). A training row's scores owe nothing to its own targets.

        Its near-copies are taken out too, as if they had the very same features.
        """
        rows, tags = rows.astype(np.int32), tags.astype(np.int32)
        components = np.ascontiguousarray(views.components)
        scores = [loops().dense_products(components, self.weights, rows, tags)]
        own = np.zeros(len(rows), np.float32)
        if views.group_targets is not None and views.indexed is not None:
            own = values_at(views.group_targets, rows, tags)
            leverage = (views.trained * np.einsum("ij,ij->i", components, components))[rows]
            scores[0] = (scores[0] - leverage * (own - self.mean[tags])) / (1 - leverage).clip(0.01)
            own = own * views.indexed[rows]
        if self.words is not None:
            scores.append(self.words.at(views.words, rows, tags, own))
        if self.other_tags is not None and views.other_tags is not None:
            # A sum would give the tag away wherever rows have a fixed number of candidates.
            n_others = views.other_tags.sum(axis=1)[rows] - values_at(
                views.other_tags, rows, self.tags[tags]
            )
            scores.append(self.other_tags.at(views.other_tags, rows, tags, own) / n_others.clip(1))
        return np.stack(scores)

    def everywhere(self, views: Views) -> Array:
        """(n_views, n_rows, n_tags), for new rows."""
        scores = [views.components.astype(float) @ self.weights.T]
        if self.words is not None:
            scores.append(dense(views.words @ self.words.weights))
        return np.stack(scores)

    def shortlisted(self, views: Views, k: int) -> tuple[Array, Array]:
        """The rows and the tags of the cells of `shortlist`."""
        best = self.shortlist(views, k)
        return np.nonzero(best >= 0)[0], best[best >= 0]

    def shortlist(self, views: Views, k: int) -> Array:
        """For each row, the `k` tags that one cheap view scores highest; -1 where it runs out."""
        n_rows, n_tags = len(views.components), len(self.mean)
        if n_tags <= k:
            return np.tile(np.arange(n_tags), (n_rows, 1))
        if self.words is not None:
            return self.words.best(views.words, k)
        blocks = gen_batches(n_rows, _CELLS_AT_ONCE // n_tags + 1)
        scores = (views.components[block] @ self.weights.T + self.mean for block in blocks)
        return np.vstack([loops().best_columns(block, k) for block in scores])


def fit_tail_regression(sums: TailSums, tags: Array, is_noisy: bool = False) -> TailRegression:
    return TailRegression(
        tags,
        (sums.targets / sums.n_rows).astype(np.float32),
        np.ascontiguousarray(sums.cross, np.float32),
        fit_index(sums.words) if sums.words else None,
        fit_index(sums.other_tags, tags, is_noisy) if sums.other_tags else None,
    )
